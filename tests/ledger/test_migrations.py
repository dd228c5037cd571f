from contextlib import closing

import pytest
from sqlalchemy import inspect, update

from edibatch.core.problems import LedgerError
from edibatch.ledger import Ledger
from edibatch.ledger.ledger import version
from edibatch.ledger.migrations import migrate
from edibatch.ledger.migrations.format_0003 import bodies
from edibatch.ledger.schema import REVISION, metadata
from edibatch.ledger.store import open_store

DEFINITIONS = {
    "sqlite": "select sql from sqlite_master where sql is not null and name != 'alembic_version'",
    "postgresql": """
        select indexdef from pg_indexes where schemaname = 'public' and tablename != 'alembic_version'
        union all
        select concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default, collation_name)
        from information_schema.columns where table_schema = 'public'
        union all
        select concat_ws(' ', attrelid::regclass, attname, attstorage) from pg_attribute where attname = 'content'
    """,
}


def schema(connection):
    """SQLite keeps the text that made each table, and spaces an added column differently."""
    definitions = connection.exec_driver_sql(DEFINITIONS[connection.dialect.name]).scalars()
    return sorted("".join((each or "").split()) for each in definitions)


def test_a_migrated_ledger_has_the_schema_of_a_fresh_one(tmp_path, store):
    with closing(Ledger(open_store(store, tmp_path))) as ledger:
        ledger.store.create()
        with ledger.write_closed() as connection:
            migrate(connection)
            migrated = schema(connection)
            assert connection.execute(version.select()).scalar_one() == REVISION
            connection.rollback()
        with ledger.read() as connection:
            assert inspect(connection).get_table_names() == [], "a migration is undone whole"
        with ledger.create() as connection:
            assert schema(connection) == migrated
    assert len(migrated) > len(metadata.tables)


def test_a_ledger_of_a_newer_release_is_refused_by_running_workers_and_by_new_ones(shop):
    shop.add(1)
    shop.run()
    with shop.workspace.runtime.ledger().write() as connection:
        connection.execute(update(version).values(version_num="9999"))
    for _ in ("running", "new"):
        with pytest.raises(LedgerError, match=r"newer release of edibatch \(format 9999\) \[ledger-too-new\]"):
            shop.flush()
        shop.workspace.close()
    assert shop.sent() == []


def test_bodies_are_taken_back_out_of_an_interchange_of_format_0002():
    delimiters = {"element": "+", "component": ":", "repetition": "*", "segment": "'", "release": "?", "suffix": "\r\n"}
    segments = [
        "UNB+UNOY:4",
        "UNH+1+ORDERS",
        "FTX+a?'UNT?+1??+b:c*d",
        "UNT+3+1",
        "UNH+2+ORDERS",
        "UNS+S",
        "UNT+3+2",
        "UNZ+2",
    ]
    found = bodies._bodies("".join(f"{each}'\r\n" for each in segments), delimiters, "UNH", "UNT")
    assert found == ["FTX\x01a'UNT+1?\x01b\x02c\x03d\x04", "UNS\x01S\x04"]
