import select
import socket
import struct
import threading
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import NullPool, create_engine, make_url
from sqlalchemy.dialects.mssql.pyodbc import MSDialect_pyodbc
from sqlalchemy.dialects.mysql.base import MySQLDialect
from support.databases import PASSWORD, execute, free_port
from support.sources import refusal

from edibatch.data.sources import BLOCK, RequestedColumns
from edibatch.data.sources.database import Snapshot, isolation_level, without_padding


def query(url, sql, **settings):
    return {"database": url, "query": sql, **settings}


def test_values_come_as_the_database_has_them(sources, url):
    execute(
        url,
        "create table t (id integer, zip varchar(9), weight double precision, note varchar(20))",
        "insert into t values (1, '01040', 60, 'Malmö \"5%\"\r\n:x'), (2, '', 1e-7, null), (null, null, 0.1, null)",
    )
    sql = "select * from t where coalesce(note, ':none') not like 'z%' order by weight desc; -- the lot"
    loaded = sources.load(query(url, sql), "ID zip weight note")
    assert loaded.select("id", "zip", "weight", "note") == [
        ("1", "01040", "60", 'Malmö "5%"\r\n:x'),
        (None, None, "0.1", None),
        ("2", None, "0.0000001", None),
    ]
    assert loaded.types == {"id": "integer", "zip": "text", "weight": "decimal", "note": "text"}
    assert (loaded.table.label, loaded.table.ordered) == ("rows", False)


def test_postgresql_types(sources, postgresql_server):
    cases = {
        "2.50::numeric(9, 2)": "2.50",
        "1234.5::money": "1234.50",
        "'AB'::char(5)": "AB",
        "1e22::float8": "10000000000000000000000",
        "0.1::float4": "0.1",
        "true": "true",
        "date '2027-01-04'": "2027-01-04",
        "timestamp '2027-01-04 23:30:00.25'": "2027-01-04T23:30:00.25",
        "timestamptz '2027-01-05 05:30+00'": "2027-01-04T23:30:00-06:00",
        "time '09:05'": "09:05:00",
        "array[1, 2]": "{1,2}",
        "'NaN'::numeric": None,
        "date 'infinity'": None,
    }
    names = [f"v{index}" for index in range(len(cases))]
    sql = "select " + ", ".join(f"{value} as {name}" for name, value in zip(names, cases, strict=True))
    url = postgresql_server.new_database().replace("postgresql+psycopg", "postgres")
    loaded = sources.load(query(url, sql), " ".join(names), timezone="America/Chicago")
    assert loaded.select(*names) == [tuple(cases.values())]
    assert [loaded.bad_cells(name) for name in names[-3:]] == [None, ["NaN"], ["infinity"]]


def test_a_query_that_fails_after_many_rows_gives_none(sources, postgresql_server):
    settings = query(postgresql_server.new_database(), "select 1 / (50000 - n) as id from generate_series(1, 60000) n")
    assert "division by zero" in refusal(sources.load, settings, "id").message


def test_mariadb_types(sources, mariadb_server):
    url = mariadb_server.new_database()
    execute(
        url,
        "create table t (a decimal(9, 2), b char(5), c date, d datetime(2), e time, f bigint unsigned)",
        "insert into t values (2.5, 'AB', '2027-01-04', '2027-01-04 23:30:00.25', '09:05', 18446744073709551615)",
    )
    loaded = sources.load(query(url.replace("mariadb+pymysql", "mysql"), "select * from t"), "a b c d e f")
    assert loaded.select(*"abcdef") == [
        ("2.50", "AB", "2027-01-04", "2027-01-04T23:30:00.25", "09:05:00", "18446744073709551615")
    ]


@pytest.mark.parametrize("scheme", ["mariadb", "mariadb+pymysql", "mysql"])
def test_either_url_reads_a_server_that_says_it_is_mysql(sources, mariadb_server, monkeypatch, scheme):
    url, parse = mariadb_server.new_database(), MySQLDialect._parse_server_version
    monkeypatch.setattr(MySQLDialect, "_parse_server_version", lambda dialect, version: parse(dialect, "5.7.10"))
    loaded = sources.load(query(url.replace("mariadb+pymysql", scheme), "select 'x' as a"), "a")
    assert loaded.select("a") == [("x",)]


def test_the_mysql_extra_brings_what_mysqls_default_login_needs():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["optional-dependencies"]["mysql"][0].startswith("pymysql[rsa]")


def test_sql_server_as_far_as_its_dialect_can_show_without_a_server(sources):
    dialect, converters = MSDialect_pyodbc(), {}
    assert {isolation_level("mssql", "snapshot"), isolation_level("mssql", "serializable")} <= set(
        dialect.get_isolation_level_values(None)
    )
    assert isolation_level("mssql", "snapshot") == "SNAPSHOT"
    dialect._setup_timestampoffset_type(SimpleNamespace(add_output_converter=converters.__setitem__))
    datetimeoffset = converters[-155](struct.pack("<6hI2h", 2027, 1, 4, 23, 30, 0, 0, -6, 0))
    rows = [dict(zip("ab", without_padding([datetimeoffset, " AB   "]), strict=True))]
    assert sources.load({}, "a b", tables={"rows": rows}).select("a", "b") == [("2027-01-04T23:30:00-06:00", " AB")]


def test_a_maps_queries_share_one_snapshot(sources, url, monkeypatch):
    execute(url, *(["pragma journal_mode = wal"] if url.startswith("sqlite") else []))
    execute(url, "create table orders (id integer)", "create table items (id integer)")
    execute(url, "insert into orders values (1)", "insert into items values (1)")
    read = Snapshot.read

    def read_then_write(*arguments):
        rows = read(*arguments)
        execute(url, "update orders set id = id + 1", "update items set id = id + 1")
        return rows

    monkeypatch.setattr(Snapshot, "read", read_then_write)
    catalog = sources.catalog({name: query(url, f"select * from {name}") for name in ("orders", "items")})
    for expected in ("1", "3"):
        loaded = sources.load_all(catalog, orders="id", items="id")
        assert loaded["orders"].values("id") == loaded["items"].values("id") == [expected]


def test_a_query_cannot_change_the_database(sources, url):
    execute(url, "create table t (id integer)", "insert into t values (1)")
    assert refusal(sources.load, query(url, "delete from t returning id"), "id").code == "query-failed"
    assert sources.load(query(url, "select * from t"), "id").values("id") == ["1"]


def test_many_rows_are_all_loaded_and_describe_takes_a_few(sources, url):
    digits = ", ".join(f"({digit})" for digit in range(20))
    execute(url, "create table t (n integer)", f"insert into t values {digits}")
    settings = query(url, "select a.n * 400 + b.n * 20 + c.n as id from t a, t b, t c order by 1")
    assert sources.load(settings, "id").values("id") == list(map(str, range(8000)))
    table = sources.catalog({"rows": settings}).describe(sources.connection, {"rows": RequestedColumns(["id"])})["rows"]
    assert (table.rows, table.column("id").type) == (100, "integer")


def test_a_row_of_nulls_ends_a_block(sources, url):
    execute(url, "create table t (id integer)", "insert into t values (1), (null), (2)")
    sql = "select * from t"
    assert sources.load(query(url, sql), RequestedColumns(["id"], blocks=True)).select("id", BLOCK) == [
        ("1", 1),
        ("2", 2),
    ]


def test_faults_in_a_query_name_the_source(sources, url):
    execute(url, "create table t (id integer)")
    problem = refusal(sources.load, query(url, "select * from absent"), "id", places={"rows": "edibatch.yaml:4"})
    assert (problem.code, problem.place) == ("query-failed", "edibatch.yaml:4")
    assert "absent" in problem.message
    assert refusal(sources.load, query(url, "select * from t"), "idd").remedy == "Did you mean id?"
    assert refusal(sources.load, query(url, "select id, id from t"), "id").code == "repeated-column"
    assert sources.load(query(url, "select * from t"), "id").values("id") == []


def test_a_sqlite_file_is_found_from_the_workspace_and_never_created(sources):
    settings = query("sqlite:///data/my shop.db", "select 1 as id")
    (sources.root / "data").mkdir()
    assert refusal(sources.load, settings, "id").code == "missing-file"
    assert not list((sources.root / "data").iterdir())
    execute(f"sqlite:///{sources.root}/data/my shop.db", "create table t (id)")
    assert sources.load(settings, "id").values("id") == ["1"]


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("postgresql://me:{password}@127.0.0.1:{port}/erp", "database-unreachable"),
        ("mariadb://me:{password}@127.0.0.1:{port}/erp", "database-unreachable"),
        ("postgresql://me:x@{password}@127.0.0.1:{port}/erp", "bad-database-url"),
        ("postgresql://me:{password}/erp", "bad-database-url"),
        ("Server=erp;Password={password}", "bad-database-url"),
        ("nosuch://me:{password}@127.0.0.1:{port}/erp", "bad-database-url"),
        ("postgresql+pg8000://me:{password}@127.0.0.1:{port}/erp", "missing-driver"),
    ],
)
def test_a_database_out_of_reach_is_named_without_its_password(sources, url, code):
    problem = refusal(sources.load, query(url.format(password=PASSWORD, port=free_port()), "select 1"), "id")
    assert problem.code == code
    assert PASSWORD not in problem.describe()


def test_a_password_that_the_server_repeats_is_hidden(sources, postgresql_server):
    problem = refusal(sources.load, query(f"{postgresql_server.base_url}/{PASSWORD}", "select 1"), "id")
    assert 'database "***" does not exist' in problem.message


def test_a_locked_table_ends_the_wait(sources, url):
    execute(url, "create table t (id integer)")
    locks = {"sqlite": "begin exclusive", "postgresql": "lock table t", "mariadb": "lock tables t write"}
    with create_engine(url, poolclass=NullPool).connect() as holder:
        holder.exec_driver_sql(locks[holder.dialect.name])
        assert refusal(sources.load, query(url, "select * from t", timeout="1s"), "id").code == "source-timeout"
    assert sources.load(query(url, "select * from t"), "id").values("id") == []


def test_a_query_that_never_ends_is_broken_off(sources):
    execute(url := f"sqlite:///{sources.root / 'erp.db'}", "create table t (id integer)")
    endless = "with recursive n(id) as (select 1 union all select id + 1 from n) select max(id) as id from n"
    problem = refusal(sources.load, query(url, endless, timeout="0.2s"), "id")
    assert (problem.code, "`timeout`" in problem.remedy) == ("source-timeout", True)


@pytest.mark.parametrize("server", ["postgresql_server", "mariadb_server"])
def test_a_server_that_falls_silent_is_given_up(sources, request, server):
    """The relay passes everything on, until it sees the query."""
    url = make_url(request.getfixturevalue(server).new_database())

    def relay(listener):
        with listener.accept()[0] as client, socket.create_connection((url.host, url.port)) as database:
            while True:
                ready = select.select([client, database], [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                if b"unanswered" not in data:
                    (database if ready is client else client).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=[listener], daemon=True).start()
        through = url.set(port=listener.getsockname()[1]).render_as_string(hide_password=False)
        problem = refusal(sources.load, query(through, "select 1 as unanswered", timeout="2s"), "unanswered")
    assert problem.code == "source-timeout"
