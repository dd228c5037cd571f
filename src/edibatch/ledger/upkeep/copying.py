"""Copies one ledger into another, on either store, and proves the copy by reading it back."""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Sequence
from typing import Any

import xxhash
from sqlalchemy import JSON, BigInteger, Boolean, Connection, Integer, Table, cast, func, insert, select, types

from edibatch.core.problems import LedgerError, Problem
from edibatch.core.progress import Progress
from edibatch.ledger.bulk import load
from edibatch.ledger.schema import metadata
from edibatch.ledger.sql import Instant, pages
from edibatch.ledger.tables import copies, identity


def copy_ledger(source: Connection, target: Connection, progress: Progress) -> None:
    """`source` must see one snapshot, and `target` has empty tables. The copy is open, even if the source is closed."""
    target.execute(insert(identity).values(ledger=source.scalar(select(identity.c.ledger))))
    for table in metadata.sorted_tables:
        if table is identity:
            continue
        sent = []
        for columns in _stored(source, table):
            load(target, table, dict(zip(table.c.keys(), columns, strict=True)), {})
            sent.append(_digest(columns))
            if table is copies:
                progress("copying", len(columns[0]))
        if list(map(_digest, _stored(target, table))) != sent:
            message = f"the table {table.name} did not read back as it was written"
            raise LedgerError(Problem("copy-differs", message, "The ledger that was being copied is as it was."))
        _continue_ids(target, table)


def _stored(connection: Connection, table: Table) -> Iterator[Sequence[Sequence[Any]]]:
    """Pages of columns, in the form that both stores have in common."""
    plain = {JSON: types.Text, Boolean: Integer, Instant: BigInteger}
    columns = [cast(each, plain[type(each.type)]) if type(each.type) in plain else each for each in table.c]
    return (list(zip(*page, strict=True)) for page in pages(connection, select(*columns), table))


def _digest(columns: Sequence[Any]) -> int:
    """Of a page's values. Later versions of marshal than 2 would tell shared objects from equal ones."""
    return xxhash.xxh3_128_intdigest(marshal.dumps(list(columns), 2))


def _continue_ids(target: Connection, table: Table) -> None:
    if target.dialect.name == "postgresql" and table.autoincrement_column is not None:
        target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
