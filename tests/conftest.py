import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.databases import postgresql
from support.scratch import in_memory
from support.workspaces import Shop

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

pytest_plugins = ["support.skips"]

if memory := in_memory():
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", memory)


@pytest.fixture(scope="session")
def shared():
    """The folder of cases and public files beside the checkout. Tests that need it are skipped without it."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is not there")
    return folder


@pytest.fixture(scope="session")
def postgresql_server():
    with postgresql() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    """A value for `store:`, or None for the embedded ledger."""
    return None if request.param == "sqlite" else request.getfixturevalue("postgresql_server").new_database()


@pytest.fixture
def shop(tmp_path, store):
    """A small workspace, once on each store."""
    with Shop(tmp_path, store) as made:
        yield made


@pytest.fixture
def local_shop(tmp_path):
    """The same on SQLite alone, for what has nothing to do with the ledger."""
    with Shop(tmp_path) as made:
        yield made
