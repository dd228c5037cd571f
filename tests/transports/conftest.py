import pytest
from support.endpoints import make_identity
from support.outbox import Outbox


@pytest.fixture
def outbox(tmp_path):
    (tmp_path / "workspace").mkdir()
    outbox = Outbox(tmp_path / "workspace")
    yield outbox
    outbox.ledger.close()


@pytest.fixture(scope="session")
def identities(tmp_path_factory):
    folder = tmp_path_factory.mktemp("identities")
    return {name: make_identity(folder, name) for name in ("us", "partner", "stranger")}
