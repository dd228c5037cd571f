import pytest
from support.endpoints import make_identity
from support.outbox import Outbox
from support.pyas2_partner import pyas2lib_partner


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


@pytest.fixture(params=["sftp", "ftps"])
def mailbox(request, tmp_path_factory, identities):
    """A file server of each kind."""
    from support.file_servers import ftp_server, sftp_server

    root = tmp_path_factory.mktemp("server")
    with sftp_server(root) if request.param == "sftp" else ftp_server(root, identities["partner"]) as server:
        yield server


@pytest.fixture(scope="session")
def pyas2(identities):
    with pyas2lib_partner(identities["partner"], identities["us"]) as partner:
        yield partner
