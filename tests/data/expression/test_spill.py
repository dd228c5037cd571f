import pytest

from edibatch.data.expression import spill
from edibatch.data.expression.connection import connected, temporary_folder

ROWS = "SELECT CAST(39999 - range AS VARCHAR) AS text FROM range(40000)"


@pytest.mark.parametrize(("size", "files"), [(0, 0), (spill.MOST_IN_MEMORY + 1, 1)])
def test_rows_keep_their_order_in_memory_and_in_a_file_and_are_forgotten(size, files):
    with connected() as connection:
        folder = temporary_folder(connection)
        for _ in range(2):
            assert spill.materialize(connection, "kept", ROWS, size, 400_000) == 40000
            assert len(list(folder.glob("*.parquet"))) == files
            assert connection.execute("SELECT bool_and(rowid + text::INT = 39999) FROM kept").fetchall() == [(True,)]
            spill.drop_materialized(connection, "kept")
            assert not list(folder.glob("*.parquet"))
        spill.materialize(connection, "kept", ROWS, size, 400_000)
    assert not folder.exists()


@pytest.mark.parametrize("count", [1000, 10**9], ids=["expected", "unexpected"])
def test_rows_too_wide_for_a_file_are_spilled_instead(count):
    with connected() as connection:
        connection.execute("SET memory_limit = '100MiB'; SET threads = 1")
        wide = "SELECT repeat(lpad(range::VARCHAR, 5, '0'), 1000) AS text FROM range(20000)"
        assert spill.materialize(connection, "kept", wide, spill.MOST_IN_MEMORY + 1, count) == 20000
        assert not list(temporary_folder(connection).glob("*.parquet"))
        assert connection.execute("SELECT sum(strlen(text)) FROM kept").fetchall() == [(10**8,)]
