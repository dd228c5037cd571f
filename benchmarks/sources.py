"""Times the loading of the same orders and lines from every kind of source: `sources.py [KIND...] [--orders N...]`.

Each figure is this process's least CPU time of a few loads, as a multiple of a clean CSV's, timed by turns with it.
It needs the `dev` extra, and for PostgreSQL the server's programs.
"""

import argparse
import csv
import gc
import json
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import parse
from xml.sax.saxutils import escape

import openpyxl
import pandas
import polars
import psycopg
import pyarrow
import pyarrow.parquet
from workloads import LINE_COLUMNS, ORDER_COLUMNS, Workload

from edibatch.data.expression.connection import connected
from edibatch.data.sources import Catalog, RequestedColumns, SourceSettings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.databases import postgresql

COLUMNS = {"orders": ORDER_COLUMNS, "lines": LINE_COLUMNS}
TYPES = {"order_id": "integer", "line_no": "integer", "qty": "integer", "price": "decimal", "po_date": "date"}
PARSERS = {"integer": int, "decimal": Decimal, "date": date.fromisoformat}
FILES_OF_A_PATTERN = 100
KINDS = {}
"""Each takes a source's name, its rows and a path without a suffix, and gives its settings or a table."""


def kind(function):
    KINDS[function.__name__.replace("_", "-")] = function
    return function


def save_csv(path, rows, encoding="utf-8", **dialect):
    with path.with_suffix(".csv").open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return SourceSettings(file=file.name)


def typed(rows, **parsers):
    """As dicts of numbers, dates and text."""
    header, parsers = rows[0], PARSERS | parsers
    columns = [parsers.get(TYPES.get(name), str) for name in header]
    return [{name: parse(cell) for name, parse, cell in zip(header, columns, row, strict=True)} for row in rows[1:]]


def as_json(rows):
    return typed(rows, decimal=float, date=str)


@kind
def clean(name, rows, path):
    return save_csv(path, rows)


@kind
def one_empty_row(name, rows, path):
    middle = len(rows) // 2
    return save_csv(path, [*rows[:middle], [], *rows[middle:]])


@kind
def empty_rows(name, rows, path):
    """One after every fifth row, by turns a bare line and a line of commas."""
    gaps = {5: [[]], 0: [[""] * len(rows[0])]}
    return save_csv(path, [each for index, row in enumerate(rows, 1) for each in (row, *gaps.get(index % 10, ()))])


@kind
def footer(name, rows, path):
    total = ["Total", "", len(rows) - 1, *[""] * (len(rows[0]) - 3)]
    return save_csv(path, [["Orders by number"], [], *rows, [], total]).model_copy(update={"footer": 1})


@kind
def cells_of_two_lines(name, rows, path):
    """In one row of a hundred."""
    return save_csv(path, [[*row[:-1], row[-1] + "\nfragile" * (index % 100 == 1)] for index, row in enumerate(rows)])


@kind
def utf_16(name, rows, path):
    return save_csv(path, rows, "utf-16", delimiter="\t")


@kind
def decimal_commas(name, rows, path):
    settings = save_csv(path, [[cell.replace(".", ",") for cell in row] for row in rows], delimiter=";")
    return settings.model_copy(update={"decimal": ","})


@kind
def padded(name, rows, path):
    return save_csv(path, [[first, *(f" {cell}" for cell in others)] for first, *others in rows])


@kind
def quoted(name, rows, path):
    return save_csv(path, rows, quoting=csv.QUOTE_ALL)


@kind
def typed_columns(name, rows, path):
    types = {column: TYPES[column] for column in rows[0] if column in TYPES}
    return save_csv(path, rows).model_copy(update={"types": types})


@kind
def pattern(name, rows, path):
    size = -(-(len(rows) - 1) // FILES_OF_A_PATTERN)
    for start in range(1, len(rows), size):
        save_csv(path.with_name(f"{name}-{start}"), [rows[0], *rows[start : start + size]])
    return SourceSettings(file=f"{path}-*.csv")


@kind
def no_header(name, rows, path):
    return save_csv(path, rows[1:]).model_copy(update={"columns": tuple(rows[0])})


@kind
def fixed_width(name, rows, path):
    path.write_text("".join("".join(cell.ljust(24) for cell in row) + "\n" for row in rows[1:]))
    positions = {column: f"{24 * index + 1}-{24 * index + 24}" for index, column in enumerate(rows[0])}
    return SourceSettings(file=str(path), columns=positions)


@kind
def excel(name, rows, path):
    if not (path := path.with_suffix(".xlsx")).exists():
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [rows[0], *(list(record.values()) for record in typed(rows))]:
            sheet.append(row)
        book.save(path)
    return SourceSettings(file=str(path))


@kind
def json_array(name, rows, path):
    path.write_text(json.dumps(as_json(rows)))
    return SourceSettings(file=str(path), format="json")


@kind
def json_lines(name, rows, path):
    path.write_text("".join(json.dumps(record) + "\n" for record in as_json(rows)))
    return SourceSettings(file=str(path), format="jsonl")


@kind
def nested_json(name, rows, path):
    if name == "orders":
        return json_array(name, rows, path)
    lines = defaultdict(list)
    for line in as_json(rows):
        lines[line.pop("order_id")].append(line)
    orders = json.loads((path := path.with_name("orders")).read_text())
    path.write_text(json.dumps([{**order, "lines": lines[order["order_id"]]} for order in orders]))
    return SourceSettings(within="orders", array="lines")


def as_xml(tag, record, inner=""):
    return f"<{tag}>{''.join(f'<{name}>{escape(text)}</{name}>' for name, text in record.items())}{inner}</{tag}>\n"


@kind
def xml(name, rows, path):
    path.write_text(f"<rows>{''.join(as_xml('row', dict(zip(rows[0], row, strict=True))) for row in rows[1:])}</rows>")
    return SourceSettings(file=str(path), format="xml", array="row")


@kind
def nested_xml(name, rows, path):
    if name == "orders":
        return xml(name, rows, path)
    lines = defaultdict(str)
    for row in rows[1:]:
        line = dict(zip(rows[0], row, strict=True))
        lines[line["order_id"]] += as_xml("line", {key: text for key, text in line.items() if key != "order_id"})
    path = path.with_name("orders")
    orders = [{child.tag: child.text or "" for child in row} for row in parse(path).getroot()]
    path.write_text(f"<rows>{''.join(as_xml('row', order, lines[order['order_id']]) for order in orders)}</rows>")
    return SourceSettings(within="orders", array="line")


@kind
def parquet(name, rows, path):
    pyarrow.parquet.write_table(arrow(name, rows, path), path)
    return SourceSettings(file=str(path), format="parquet")


def create_table(name, header):
    columns = ", ".join(f"{column} {TYPES.get(column, 'text')}" for column in header)
    return f"create table {name} ({columns})"


@kind
def sqlite(name, rows, path):
    with closing(sqlite3.connect(path := path.with_name("shop.db"))) as database, database:
        database.executescript(f"drop table if exists {name}; {create_table(name, rows[0])}")
        database.executemany(f"insert into {name} values ({', '.join('?' * len(rows[0]))})", rows[1:])
    return SourceSettings(database=f"sqlite:///{path}", query=f"select * from {name}")


@cache
def postgresql_url():
    return stack.enter_context(postgresql()).new_database().replace("+psycopg", "")


@kind
def postgres(name, rows, path):
    with psycopg.connect(postgresql_url()) as database:
        database.execute(f"drop table if exists {name}; {create_table(name, rows[0])}")
        with database.cursor().copy(f"copy {name} from stdin") as copy:
            for row in rows[1:]:
                copy.write_row(row)
    return SourceSettings(database=postgresql_url(), query=f"select * from {name}")


@kind
def arrow(name, rows, path):
    return pyarrow.Table.from_pylist(typed(rows))


@kind
def polars_frame(name, rows, path):
    return polars.from_arrow(arrow(name, rows, path))


@kind
def pandas_frame(name, rows, path):
    frame = pandas.DataFrame(as_json(rows))
    return frame.astype({column: "datetime64[s]" for column in frame if TYPES.get(column) == "date"})


@kind
def dicts(name, rows, path):
    return typed(rows)


@cache
def rows_of(orders):
    with tempfile.TemporaryDirectory() as folder:
        Workload(orders).write(Path(folder))
        return {name: list(csv.reader(Path(folder, f"{name}.csv").read_text().splitlines())) for name in COLUMNS}


def catalog_of(name, orders):
    (folder := scratch / f"{name}-{orders}").mkdir(parents=True, exist_ok=True)
    made = {source: KINDS[name](source, rows, folder / source) for source, rows in rows_of(orders).items()}
    settings = {source: each for source, each in made.items() if isinstance(each, SourceSettings)}
    return Catalog(folder, settings, tables={source: made[source] for source in made.keys() - settings.keys()})


def seconds_to_load(catalog, orders):
    with connected() as connection:
        start = time.process_time()
        tables = catalog.load(connection, {name: RequestedColumns(columns) for name, columns in COLUMNS.items()})
        seconds = time.process_time() - start
    if any(tables[name].rows != len(rows) - 1 for name, rows in rows_of(orders).items()):
        sys.exit("rows were lost or added")
    return seconds


def multiple(name, orders):
    catalogs = catalog_of(name, orders), catalog_of("clean", orders)
    gc.freeze()  # Or a reader would pay for each collection that goes through the rows that this script keeps.
    turns = [[seconds_to_load(catalog, orders) for catalog in catalogs] for _ in range(options.repeat)]
    seconds, yardstick = map(min, zip(*turns, strict=True))
    return f"{seconds / yardstick:.1f} ({seconds * 1000:,.0f} ms)"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--orders", nargs="+", type=int, default=[1, 1000, 100_000])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the files, so that workbooks are written only once")
    options = parser.parse_args()
    if unknown := set(options.kinds) - KINDS.keys():
        parser.error(f"no such kind: {', '.join(unknown)}")
    with ExitStack() as stack:
        scratch = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).absolute()
        print(f"| source | {' | '.join(f'{orders:,}' for orders in options.orders)} |")
        for name in options.kinds or KINDS:
            print(f"| {name} | {' | '.join(multiple(name, orders) for orders in options.orders)} |", flush=True)
