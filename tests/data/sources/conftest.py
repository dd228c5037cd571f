import pytest
from support.databases import mariadb, postgresql
from support.sources import Loader

from edibatch.data.expression.connection import connected


@pytest.fixture(scope="session")
def instance():
    with connected() as connection:
        yield connection


@pytest.fixture
def sources(tmp_path, instance):
    with instance.cursor() as connection:
        yield Loader(tmp_path, connection)


@pytest.fixture(scope="session")
def postgresql_server():
    with postgresql() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with mariadb() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'erp.db'}"
    return request.getfixturevalue(f"{request.param}_server").new_database()
