"""The steps from format 0002 to 0003, one module for each topic. versions/0003_second_release.py runs them in order.

A step spells out its own tables and SQL, and imports none of the ledger's: those change with later formats.
"""

import sqlalchemy as sa

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
