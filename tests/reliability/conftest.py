import pytest
from sqlalchemy import create_engine


@pytest.fixture
def reused_engines(monkeypatch):
    """A store that is opened again gets its engine back, without connections but with its SQL compiled."""
    engines = {}

    def reusing(url, **options):
        if url not in engines:
            engines[url] = create_engine(url, **options)
        return engines[url]

    monkeypatch.setattr("edibatch.ledger.store.create_engine", reusing)
