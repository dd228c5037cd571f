import os
import subprocess
import sys

import pytest
from support.sources import refusal

from edibatch.data.sources import RequestedColumns, files, loading

NESTED = {"orders": {"types": {"id": "integer"}}, "lines": {"within": "orders", "array": "lines"}, "units": "units.csv"}


def test_settings_and_the_catalog_need_no_heavy_library():
    script = "import sys, edibatch.data.sources; print({'duckdb', 'sqlalchemy', 'openpyxl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_an_awaited_source_is_known_but_not_available(sources):
    catalog = sources.catalog(NESTED, awaited=["orders", "returns"])
    assert set(catalog.names) == {"orders", "lines", "units", "returns"}
    assert [name for name in catalog.names if catalog.available(name)] == ["units"]
    assert (catalog.feeds("orders"), catalog.parent("lines")) == ({"orders", "lines"}, "orders")
    table = catalog.describe(sources.connection, {"orders": RequestedColumns(["id"], ["note"])})["orders"]
    assert (table.rows, table.column("id").type, table.column("note").type) == (0, "integer", "unknown")
    assert "inbox" in refusal(sources.load_all, catalog, orders="id").remedy


def test_a_dropped_file_stands_for_its_source_and_those_within_it(sources):
    path = sources.write("in/drop.json", '[{"id": 1, "lines": [{"sku": "A"}]}]')
    catalog = sources.catalog(NESTED, awaited=["orders"], files={"orders": path})
    lines = sources.load_all(catalog, lines="id sku")["lines"]
    assert (lines.select("id", "sku"), lines.table.label) == ([("1", "A")], "in/drop.json")
    assert catalog.available("lines")
    assert catalog.paths(["orders", "lines", "units"]) == [path, sources.root / "units.csv"]


@pytest.mark.parametrize("file", ["absent.csv", "absent-*.csv", "."])
def test_a_missing_file_names_its_setting(sources, file):
    problem = refusal(sources.load, file, "id", places={"rows": "edibatch.yaml:2"})
    assert (problem.code, problem.place, problem.source) == ("missing-file", "edibatch.yaml:2", file)


def test_the_stamp_follows_content_and_settings_but_not_times(sources):
    def stamp(settings="*.csv"):
        return sources.catalog({"rows": settings}).stamp(["rows"])

    path = sources.write("a.csv", "id\n1\n")
    first, times = stamp(), path.stat()
    os.utime(path, (0, 0))
    assert stamp() == first
    assert stamp({"file": "*.csv", "skip": "1"}) != first
    path.write_text("id\n2\n")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    second = stamp()
    sources.write("b.csv", "id\n")
    assert len({first, second, stamp(), None}) == 4


def test_there_is_no_stamp_where_only_loading_can_tell(sources):
    settings = {"query": {"database": "sqlite:///a.db", "query": "select 1"}, "absent": "absent.csv"}
    catalog = sources.catalog(settings, tables={"frame": []})
    assert [catalog.stamp([name]) for name in catalog.names] == [None] * 3


@pytest.mark.parametrize(("age", "hashes"), [(0, 2), (60, 1)])
def test_only_a_file_that_has_been_still_is_spared_hashing(sources, monkeypatch, age, hashes):
    path, hashed = sources.write("a.csv", "id\n1\n"), []
    monkeypatch.setattr(files.time, "time_ns", lambda: path.stat().st_mtime_ns + age * 10**9)
    monkeypatch.setattr(files, "_digest", lambda path: hashed.append(path) or "digest")
    for _ in range(2):
        sources.catalog({"rows": "a.csv"}).stamp(["rows"])
    assert len(hashed) == hashes


@pytest.fixture
def exporter(sources, monkeypatch):
    """A list of steps, one of which runs after each file is read."""
    steps, load = [], loading.load_delimited

    def load_then_step(*arguments):
        try:
            load(*arguments)
        finally:
            if steps:
                steps.pop(0)()

    monkeypatch.setattr(loading, "load_delimited", load_then_step)
    monkeypatch.setattr("edibatch.data.sources.catalog._PAUSE_SECONDS", 0)
    return steps


def test_when_one_file_changes_meanwhile_all_are_read_again(sources, exporter):
    def export(content):
        sources.write("orders.csv", content)
        sources.write("lines.csv", content)

    export("id\n1\n")
    exporter.append(lambda: export("id\n1\n2\n"))
    loaded = sources.load_all(sources.catalog({"orders": "orders.csv", "lines": "lines.csv"}), orders="id", lines="id")
    assert loaded["orders"].values("id") == loaded["lines"].values("id") == ["1", "2"]


def test_a_half_written_row_is_not_blamed(sources, exporter):
    exporter.append(lambda: sources.write("rows.csv", "id,name\n1,a\n"))
    assert sources.read("id,name\n1", "name").values("name") == ["a"]


def test_a_file_that_never_rests_is_refused_and_leaves_no_tables(sources, exporter):
    before = sources.connection.sql("show tables").fetchall()
    exporter += [lambda count=count: sources.write("rows.csv", "id\n" + "1\n" * count) for count in range(1, 9)]
    problem = refusal(sources.read, "id\n", "id")
    assert (problem.code, problem.place) == ("file-changing", "rows.csv")
    assert sources.connection.sql("show tables").fetchall() == before
