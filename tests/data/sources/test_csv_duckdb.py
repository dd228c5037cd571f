"""DuckDB's reading of delimited text, held against the reading row by row."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edibatch.core.problems import InputError
from edibatch.data.expression import spill
from edibatch.data.sources import FILE, ROW, csv_prescan, delimited, flat_files

CELLS = ["1", "é", "%d", "", " ", " x ", '"a,b"', '"a\nb"', '"\r\n,,\r\n"', '""', '""""', '12" pipe', "id", "Total"]
FAULTS = ['"open', '"a"b', ' "a"', '"a" "b"', "\r", "\x01", "\ufeff", ","]
LINES = ["", " ", ",,", '"","",""', "\x1a", "id,a,b", "(3 rows)"]


@pytest.fixture
def only_duckdb(monkeypatch):
    """And in blocks of a few rows."""
    monkeypatch.setattr(csv_prescan, "_BLOCK_BYTES", 64)
    monkeypatch.delattr(delimited, "_rows")
    monkeypatch.delattr(flat_files, "_read")


def outcome(sources, **source):
    try:
        return sources.load({"file": "rows.csv", **source}, "a b").select("a", "b", ROW)
    except InputError as error:
        return error.problems


@settings(
    max_examples=200, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    lines=st.lists(
        st.lists(st.sampled_from(CELLS * 8 + FAULTS), min_size=3, max_size=3).map(",".join) | st.sampled_from(LINES),
        max_size=7,
    ),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    block=st.sampled_from([3, 20, 1000]),
    source=st.sampled_from([{}, {"footer": 1}, {"footer": 2}, {"columns": ["id", "a", "b"], "delimiter": ","}]),
)
def test_both_ways_give_the_same_rows_or_the_same_fault(sources, lines, ending, block, source):
    sources.write("rows.csv", ending.join(["id,a,b", *lines]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_prescan, "_BLOCK_BYTES", block)
        in_bulk = outcome(sources, **source)
        for reader in (delimited, flat_files):
            patch.setattr(reader, "load_plain", lambda *_: False)
        assert in_bulk == outcome(sources, **source)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("note", ["x", "", '12" pipe', '"a, b "', "é"])
def test_a_plain_file_is_left_to_duckdb_and_every_row_has_its_number(sources, only_duckdb, note, ending):
    lines = ["Orders", "id,note", *(f"{number},{note}" for number in range(3, 103)), ",", "", ""]
    loaded = sources.read(ending.join(lines), "id note")
    assert loaded.select("id", ROW) == [(str(number), number) for number in range(3, 103)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_empty_rows_and_a_footer_are_left_to_duckdb(sources, only_duckdb, ending):
    gaps = {3: "", 4: ",", 50: "", 101: " , "}
    lines = ["Orders", "id,note", *(gaps.get(number, f"{number},x") for number in range(3, 103))]
    loaded = sources.read(ending.join([*lines, "", '"Total",1,2', '"",', "(96 rows)", ""]), "id note", footer=2)
    assert loaded.select("id", ROW) == [(str(number), number) for number in range(3, 103) if number not in gaps]


@pytest.mark.parametrize("content", ["id\r\n2\r\n3\n", "id\n2\r\n3", "id\r2\r3\r"])
def test_any_line_ends_are_left_to_duckdb(sources, only_duckdb, content):
    assert sources.read(content, "id").select("id", ROW) == [("2", 2), ("3", 3)]


def test_padded_files_and_those_without_a_header_are_left_to_duckdb(sources, only_duckdb):
    assert sources.read("id, a\n1, x\n2  ,   y \n", "id a").select("id", "a") == [("1", "x"), ("2", "y")]
    loaded = sources.read("1;a\nTotal;\n", "id", columns=["id", "a"])
    assert loaded.select("id", ROW) == [("1", 1), ("Total", 2)]


@pytest.mark.parametrize("odd_line", ["", "\n", ",\r\n", "3,z\r\n"])
@pytest.mark.parametrize("file", ["1.csv", "*.csv"])
def test_rows_that_are_kept_in_a_file_have_their_numbers_too(sources, monkeypatch, odd_line, file):
    monkeypatch.setattr(spill, "MOST_IN_MEMORY", 100)
    last = 4 if odd_line else 3
    for name in ("1.csv", "2.csv"):
        sources.write(name, f"id,note\n2,{'x' * 100}\n{odd_line}{last},y\n")
    loaded = sources.load(file, "id")
    lines = [2, 3, 4] if "z" in odd_line else [2, last]
    assert loaded.select("id", ROW) == [(str(line), line) for line in lines] * (2 if "*" in file else 1)
    sources.catalog({}).drop(sources.connection, [loaded.table])


def test_files_that_are_alike_are_read_as_one(sources, only_duckdb):
    sources.write("1.csv", "id,a\n1,x\n2,y")
    sources.write("2.csv", "id,a\n")
    sources.write("o'3.csv", "id,a\n3,z\n,\n")
    rows = sources.load("*.csv", "id").select("id", FILE, ROW)
    assert rows == [("1", "1.csv", 2), ("2", "1.csv", 3), ("3", "o'3.csv", 2)]
