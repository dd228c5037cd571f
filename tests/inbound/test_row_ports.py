"""Rows leave by ports, once and in order."""

import csv
import io
import json
from decimal import Decimal

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st
from support.databases import execute, free_port, mariadb
from support.supplier import order

from edibatch.core.problems import ConfigError, UsageError
from edibatch.data.extraction.rows import RowTable, TableShape
from edibatch.data.sources.database import parse_url
from edibatch.inbound.formats import as_csv


def test_files_are_numbered_and_children_come_first(local_supplier):
    local_supplier.receive("P1")
    outcome = local_supplier.receive("P2", "P3")
    assert [each.name for each in outcome.delivered if each.port == "erp"] == ["lines-2.csv", "orders-2.csv"]
    assert local_supplier.taken() == ["P1", "P2", "P3"]


def test_json_lines_have_one_object_for_each_document_and_keep_every_digit(local_supplier):
    local_supplier.erp["format"] = "jsonl"
    local_supplier.receive(order("P1", "PO1*1*2*EA*1234567890.1234567", 'PO1*2*1*EA***VP*"A"'))
    (line,) = (local_supplier.root / "erp/orders-1.jsonl").read_text().splitlines()
    document = json.loads(line, parse_float=Decimal)
    ids = {"document_id": 1, "partner": "acme"}
    assert document == {
        **ids,
        "row_id": 1,
        "parent_row_id": None,
        "po": "P1",
        "ordered": "2027-01-04",
        "lines": [
            {
                **ids,
                "row_id": 2,
                "parent_row_id": 1,
                "line": "1",
                "qty": 2,
                "price": Decimal("1234567890.1234567"),
                "sku": None,
            },
            {**ids, "row_id": 3, "parent_row_id": 1, "line": "2", "qty": 1, "price": None, "sku": '"A"'},
        ],
    }


@pytest.mark.parametrize(("format", "lead"), [("csv", "'"), ("csv-verbatim", "")])
def test_a_partners_formula_stays_text_in_csv(local_supplier, format, lead):
    local_supplier.erp["format"] = format
    skus = ["=A1", "@SUM(A1)", "-10% off", '+1 (555) 1, "x"']
    local_supplier.receive(order("P1", *(f"PO1*1*-2*EA*1**VP*{sku}" for sku in skus)))
    assert [(row["qty"], row["sku"]) for row in local_supplier.table("lines")] == [
        ("-2", text) for text in (lead + skus[0], lead + skus[1], *skus[2:])
    ]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.tuples(*[st.text('a ,"\r\n=(|é', max_size=4)] * 3), max_size=5))
def test_a_csv_reader_gets_the_cells_back(rows):
    cells = {name: [row[at] for row in rows] for at, name in enumerate(["a", "b,", 'c"'])}
    table = RowTable.of_cells(TableShape("t", {}), [len(rows)], cells)
    assert list(map(tuple, csv.reader(io.StringIO(as_csv(table), newline="")))) == [tuple(cells), *rows]


def test_waiting_rows_keep_their_columns_when_the_map_has_been_reordered(local_supplier):
    supplier = local_supplier
    port = supplier.settings["ports"].pop("erp")
    supplier.inbound["segments"][0] = "BEG*{one}*{other}*{po}"
    supplier.receive("P1")
    supplier.inbound["segments"][0] = "BEG*{other}*{one}*{po}"
    supplier.receive("P2")
    supplier.settings["ports"]["erp"] = port
    supplier.run()
    assert [(row["one"], row["other"]) for row in supplier.table()] == [("00", "SA"), ("SA", "00")]


def test_rows_wait_for_a_port_and_a_renamed_port_gets_nothing_twice(supplier):
    port = supplier.settings["ports"].pop("erp")
    supplier.receive("P1")
    assert [each.state for each in supplier.workspace.documents()] == ["received"]
    supplier.settings["ports"]["erp"] = port
    supplier.run()
    supplier.settings["ports"]["renamed"] = supplier.settings["ports"].pop("erp")
    supplier.receive("P2")
    assert supplier.taken() == ["P1", "P2"]


def test_a_delivery_that_waits_follows_its_renamed_port(local_supplier):
    supplier = local_supplier
    blocker = supplier.write("erp", "not a folder")
    assert supplier.receive("P1").exit_status == 1
    blocker.unlink()
    supplier.settings["ports"]["renamed"] = supplier.settings["ports"].pop("erp")
    assert (supplier.run().exit_status, supplier.taken()) == (0, ["P1"])


def test_a_filter_chooses_partners_and_test_documents_need_a_test_port(local_supplier):
    supplier = local_supplier
    supplier.add_partner("bolt")
    supplier.erp["filter"] = "partner = 'acme'"
    supplier.receive("P1", sender="BOLT")
    supplier.receive("P2", isa15="T")
    supplier.receive("P3")
    assert supplier.taken() == ["P3"]
    status = supplier.workspace.status()
    assert [each.message for each in status.attention] == ["no port takes the rows of 1 document from partner bolt"]
    assert [each.message for each in status.warnings] == ["no port takes the rows of 1 test document from partner acme"]


def test_resend_gives_rows_again_to_all_ports_or_one(supplier):
    supplier.settings["ports"]["copy"] = {"map": "customer-order", "to": "copy"}
    supplier.receive("P1", "P2", number=7)
    supplier.workspace.resend(keys="P2", rows=True, port="copy")
    supplier.workspace.resend(7, rows=True)
    assert (supplier.taken(), supplier.taken("copy")) == (["P1", "P2"] * 2, ["P1", "P2", "P2", "P1", "P2"])
    assert supplier.workspace.received("orders")["po"].to_pylist() == ["P1", "P2"]
    with pytest.raises(UsageError, match="port out does not take"):
        supplier.workspace.resend(keys="P1", rows=True, port="out")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"map": "order"}, "no inbound map named order"),
        ({"name": "{control_number}.csv"}, "takes no `name`"),
        ({"to": "sqlite:///erp.db", "tables": {"line": "x"}}, "Did you mean lines"),
        ({"to": "sqlite:///erp.db", "map": ""}, "needs `map`"),
    ],
)
def test_mistakes_in_a_port(local_supplier, keys, said):
    local_supplier.erp.update(keys)
    with pytest.raises(ConfigError, match=said):
        local_supplier.run()


@pytest.fixture(scope="module")
def mariadb_server():
    with mariadb() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def erp(request, local_supplier):
    """The URL of an empty database, to which the port goes."""
    is_file = request.param == "sqlite"
    url = (
        f"sqlite:///{local_supplier.root}/erp.db"
        if is_file
        else request.getfixturevalue(f"{request.param}_server").new_database()
    )
    local_supplier.erp["to"] = url
    return url


def rows(url, query):
    engine = sa.create_engine(parse_url(url), poolclass=sa.NullPool)
    with engine.connect() as connection:
        return [tuple(row) for row in connection.exec_driver_sql(query)]


def test_a_database_gets_each_document_once_even_if_it_deletes_them(local_supplier, erp):
    supplier = local_supplier
    supplier.erp.update(create=True, tables={"orders": "edi_order"})
    backup = supplier.workspace.backup(supplier.root / "backup.db").to
    assert supplier.receive("P1", "P2", number=7).exit_status == 0
    assert [(po, str(day)) for po, day in rows(erp, "select po, ordered from edi_order")] == [
        ("P1", "2027-01-04"),
        ("P2", "2027-01-04"),
    ]
    lines = "select document_id, parent_row_id, price from " + (
        "`lines`" if erp.startswith(("mysql", "mariadb")) else "lines"
    )
    assert rows(erp, lines) == [(1, 1, 3.5), (2, 1, 3.5)]

    execute(erp, "delete from edi_order")
    supplier.lose_ledger()
    supplier.workspace.restore(backup)
    supplier.receive("P1", "P2", number=7)
    supplier.workspace.start("erp")
    assert rows(erp, "select po from edi_order") == []
    supplier.workspace.resend(keys="P2", rows=True)
    assert rows(erp, "select po from edi_order") == [("P2",)]


def test_a_row_that_a_table_refuses_suspends_its_document_alone(local_supplier, erp):
    supplier = local_supplier
    supplier.erp["tables"] = {"lines": "items"}
    supplier.settings["ports"]["copy"] = {"map": "customer-order", "to": "copy"}
    items = "create table items (document_id bigint, line text, qty numeric(9, 2) {}, price numeric(9, 2), sku text)"
    execute(erp, "create table orders (po text, ordered date)", items.format("check (qty < 100)"))
    outcome = supplier.receive("P1", order("P2", "PO1*1*1*EA", "PO1*2*500*EA"), "P3")
    assert (outcome.exit_status, supplier.codes()) == (1, {"P2": ["row-refused"]})
    assert (rows(erp, "select po from orders"), rows(erp, "select count(*) from items")) == ([("P1",), ("P3",)], [(2,)])
    assert supplier.run().delivered == []

    execute(erp, "drop table items", items.format(""))
    supplier.workspace.resume("P2")
    assert supplier.run().exit_status == 0
    assert (rows(erp, "select po from orders")[2:], supplier.taken("copy")) == ([("P2",)], ["P1", "P2", "P3"])


def test_a_database_that_is_not_ready_holds_its_rows_in_order(local_supplier, erp):
    supplier = local_supplier
    execute(erp, "create table orders (po text)")
    supplier.erp["tables"] = {"lines": "items"}
    supplier.receive("P1")
    assert "missing-column" in [each.code for each in supplier.receive("P2").attention]
    execute(erp, "alter table orders add ordered date")
    assert "missing-table" in [each.code for each in supplier.run().attention]
    supplier.erp["create"] = True
    assert supplier.run().exit_status == 0
    assert rows(erp, "select po from orders") == [("P1",), ("P2",)]


def test_a_database_that_is_down_is_named_without_its_password(local_supplier):
    local_supplier.erp["to"] = f"postgresql://erp:secret@127.0.0.1:{free_port()}/erp"
    problems = local_supplier.receive("P1").attention
    assert ({each.code for each in problems}, "secret" in str(problems)) == ({"unreachable"}, False)
    assert len(local_supplier.replies()) == 1
