"""The steps from format 0002 to 0003, one module for each topic. versions/0003_second_release.py runs them in order.

A step spells out its own tables and SQL, and imports none of the ledger's: those change with later formats.
"""

import sqlalchemy as sa
from alembic import op

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def create_partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))
