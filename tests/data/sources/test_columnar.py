from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy
import pandas
import polars
import pyarrow
import pytest
from pyarrow import parquet
from support.sources import refusal

from edibatch.data.sources import BLOCK, ROW, RequestedColumns

SHIPPED = datetime(2027, 1, 4, 23, 30, tzinfo=ZoneInfo("America/Chicago"))
RECORDS = [
    {
        "Id": 1,
        "zip": "01040",
        "price": Decimal("0.50"),
        "weight": 60.0,
        "day": date(2027, 1, 4),
        "at": SHIPPED,
        "rush": True,
    },
    {"Id": 2, "zip": "", "price": None, "weight": 1e-7, "day": None, "at": None, "rush": False},
]
COLUMNS = "id zip price weight day at rush"
PLAIN = [
    ("1", "01040", "0.50", "60", "2027-01-04", "2027-01-04T23:30:00-06:00", "true"),
    ("2", None, None, "0.0000001", None, None, "false"),
]
TYPES = ["integer", "text", "decimal", "decimal", "date", "timestamp", "boolean"]
TABLES = {
    "dicts": lambda: RECORDS,
    "generator": lambda: iter(RECORDS),
    "arrow": lambda: pyarrow.Table.from_pylist(RECORDS),
    "arrow batch": lambda: pyarrow.RecordBatch.from_pylist(RECORDS),
    "arrow stream": lambda: pyarrow.Table.from_pylist(RECORDS).to_reader(),
    "polars": lambda: polars.DataFrame(RECORDS),
    "lazy polars": lambda: polars.LazyFrame(RECORDS),
    "pandas": lambda: pandas.DataFrame(RECORDS, index=[7, 7]),
}


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_same_values_each_time(sources, kind):
    catalog = sources.catalog({"rows": "replaced.csv"}, tables={"rows": TABLES[kind]()})
    for _ in range(2):
        loaded = sources.load_all(catalog, rows=COLUMNS)["rows"]
        assert loaded.select(*COLUMNS.split()) == PLAIN
        assert [loaded.table.column(name).type for name in COLUMNS.split()] == TYPES
        assert (loaded.values(ROW), loaded.table.label) == ([1, 2], "rows")


def test_parquet_shows_an_instant_in_the_workspaces_zone(sources):
    parquet.write_table(pyarrow.Table.from_pylist(RECORDS), sources.root / "rows.parquet")
    zone = sources.connection.sql("select current_setting('TimeZone')").fetchall()
    assert sources.load("rows.parquet", COLUMNS, timezone="America/Chicago").select(*COLUMNS.split()) == PLAIN
    assert sources.connection.sql("select current_setting('TimeZone')").fetchall() == zone


def test_a_late_decimal_with_more_places_is_not_rounded(sources):
    frame = pandas.DataFrame({"price": [Decimal("1.5")] * 5001 + [Decimal("1.005"), Decimal(2)]})
    assert sources.load({}, "price", tables={"rows": frame}).values("price")[-3:] == ["1.5", "1.005", "2"]
    assert frame["price"][0] == Decimal("1.5")


@pytest.mark.parametrize(
    ("values", "plain"),
    [
        ([60.0, 0.1, None, 7], ["60", "0.1", None, "7"]),
        ([-0.0, -0.5], ["0", "-0.5"]),
        ([1e22, 1.0], ["10000000000000000000000", "1"]),
        ([Decimal("2.0"), 7], ["2.0", "7"]),
        ([Decimal("2.0"), 2.0], ["2.0", "2"]),
        ([Decimal("0E-8"), Decimal("-0.00")], ["0.00000000", "0.00"]),
    ],
)
def test_pythons_numbers_are_written_plainly(sources, values, plain):
    assert sources.load({}, "a", tables={"rows": [{"a": value} for value in values]}).values("a") == plain


def test_dicts_that_came_from_pandas(sources):
    values = [pandas.NA, pandas.NaT, numpy.int64(7), numpy.float32(0.1), pandas.Timestamp("2027-01-04 09:05")]
    loaded = sources.load({}, "a", tables={"rows": [{"a": value} for value in [*values, numpy.array([1, 2])]]})
    assert loaded.values("a") == [None, None, "7", "0.1", "2027-01-04T09:05:00", None]
    assert loaded.bad_cells("a") == [None] * 5 + ["[...]"]


def test_what_is_no_value_is_set_aside(sources):
    table = pyarrow.table({"weight": [1.5, float("inf")], "tags": [None, [1]], "none": [None, None]})
    loaded = sources.load({}, "weight tags none", tables={"rows": table})
    assert loaded.select("weight", "tags", "none") == [("1.5", None, None), (None, None, None)]
    assert (loaded.bad_cells("weight"), loaded.bad_cells("tags")) == ([None, "inf"], [None, "[1]"])


def test_declared_types_apply_to_tables_too(sources):
    table = pyarrow.table({"day": [20270104], "qty": ["1,5"], "price": [1.234]})
    settings = {"decimal": ",", "types": {"day": "date", "qty": "decimal", "price": "decimal"}}
    loaded = sources.load(settings, "day qty price", tables={"rows": table})
    assert loaded.select("day", "qty", "price") == [("2027-01-04", "1.5", "1.234")]


def test_a_row_of_nulls_ends_a_block(sources):
    table = pyarrow.table({"id": [1, None, 2, 3]})
    loaded = sources.load({}, RequestedColumns(["id"], blocks=True), tables={"rows": table})
    assert loaded.select("id", BLOCK, ROW) == [("1", 1, 1), ("2", 2, 3), ("3", 2, 4)]


def test_dicts_may_nest(sources):
    catalog = sources.catalog(
        {"lines": {"within": "orders", "array": "lines"}}, tables={"orders": [{"po": "A", "lines": [{"qty": 2}]}]}
    )
    assert sources.load_all(catalog, lines="po qty")["lines"].select("po", "qty") == [("A", "2")]


@pytest.mark.parametrize("table", ["orders.csv", {"id": [1]}, 5, None])
def test_what_is_no_table_is_refused(sources, table):
    assert "is not a table" in refusal(sources.load, {}, "id", tables={"rows": table}).message


def test_a_damaged_parquet_file_is_refused(sources):
    assert refusal(sources.read, b"PAR1 and then nothing", "id", file="rows.parquet").code == "unreadable"
