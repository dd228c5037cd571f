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
def only_in_bulk(monkeypatch):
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
    max_examples=120, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    lines=st.lists(
        st.lists(st.sampled_from(CELLS * 8 + FAULTS), min_size=3, max_size=3).map(",".join) | st.sampled_from(LINES),
        max_size=7,
    ),
    ending=st.sampled_from(["\n", "\r\n"]),
    block=st.sampled_from([3, 20, 1000]),
    source=st.sampled_from([{}, {"footer": 0}, {"footer": 2}, {"columns": ["id", "a", "b"], "delimiter": ","}]),
)
def test_both_ways_give_the_same_rows_or_the_same_fault(sources, lines, ending, block, source):
    sources.write("rows.csv", ending.join(["id,a,b", *lines]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_prescan, "_BLOCK_BYTES", block)
        in_bulk = outcome(sources, **source)
        for reader in (delimited, flat_files):
            patch.setattr(reader, "load_in_bulk", lambda *_: False)
        assert in_bulk == outcome(sources, **source)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("stray", ["", " ", ",", "id,note", '{},"two\nlines"', '{},12" pipe', "{},total care"])
def test_a_stray_line_leaves_the_file_to_duckdb_and_every_row_its_number(sources, only_in_bulk, stray, ending):
    lines = ["Orders", "id,note"]
    for index in range(100):
        lines += (stray if index in (40, 41, 70) else "{},x").format(len(lines) + 1).split("\n")
    loaded = sources.read(ending.join([*lines, "", "Total,", ""]), "id")
    assert loaded.table.rows == (100 if "{}" in stray else 97)
    assert loaded.values("id") == list(map(str, loaded.values(ROW)))


def test_padded_files_and_those_without_a_header_are_read_in_bulk(sources, only_in_bulk):
    assert sources.read("id, a\n1, x\n2  ,   y \n", "id a").select("id", "a") == [("1", "x"), ("2", "y")]
    loaded = sources.read("id;a\n\nTotal;\n", "id", columns=["id", "a"])
    assert loaded.select("id", ROW) == [("id", 1), ("Total", 3)]


@pytest.mark.parametrize("stray", ["", "\n", ",\r\n", "Subtotal,\n", "3,z\r\n"])
@pytest.mark.parametrize("file", ["1.csv", "*.csv"])
def test_rows_that_are_kept_in_a_file_have_their_numbers_too(sources, monkeypatch, stray, file):
    monkeypatch.setattr(spill, "MOST_IN_MEMORY", 100)
    last = 4 if stray else 3
    for name in ("1.csv", "2.csv"):
        sources.write(name, f"id,note\n2,{'x' * 100}\n{stray}{last},y\n")
    loaded = sources.load(file, "id")
    lines = [2, 3, 4] if "z" in stray else [2, last]
    assert loaded.select("id", ROW) == [(str(line), line) for line in lines] * (2 if "*" in file else 1)
    sources.catalog({}).drop(sources.connection, [loaded.table])


def test_files_that_are_alike_are_read_as_one(sources, only_in_bulk):
    sources.write("1.csv", "id,a\n1,x\n\n2,y")
    sources.write("2.csv", "id,a\n")
    sources.write("o'3.csv", "Title\nid,a\n3,z\nTotal,\n")
    rows = sources.load("*.csv", "id").select("id", FILE, ROW)
    assert rows == [("1", "1.csv", 2), ("2", "1.csv", 4), ("3", "o'3.csv", 3)]
