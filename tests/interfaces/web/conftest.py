import pytest
from support.serving import connect, served


@pytest.fixture
def client(local_shop):
    """A program with the token. No passes run beside it."""
    with served(local_shop.workspace) as made:
        yield made


@pytest.fixture
def person(client):
    """A browser that has not logged in."""
    with connect(client.base_url) as made:
        yield made
