import pytest
from support.outbox import Outbox


@pytest.fixture
def outbox(store, tmp_path):
    """With a port `out` to the folder `out`."""
    (tmp_path / "workspace").mkdir()
    outbox = Outbox(tmp_path / "workspace", store)
    outbox.port("out")
    yield outbox
    outbox.ledger.close()
