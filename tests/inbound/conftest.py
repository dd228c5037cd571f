import pytest
from support.supplier import Supplier


@pytest.fixture
def supplier(tmp_path, store):
    """Once on each store."""
    with Supplier(tmp_path, store) as made:
        yield made


@pytest.fixture
def local_supplier(tmp_path):
    with Supplier(tmp_path) as made:
        yield made
