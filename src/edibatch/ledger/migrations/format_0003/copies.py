"""What the rules on which documents may go need to know of copies, maps and partners."""

from __future__ import annotations

import re

import sqlalchemy as sa
from alembic import op

from edibatch.ledger.migrations.format_0003 import ID, TEXT, create_partial_index

_LEADING_ZEROS = re.compile(r"(?<![0-9.])0+(?=[0-9])")
_KEYS = sa.text("select id, key from copies where map_id <> 0 and id > :after order by id limit 50000")
_NOTE_CHANGED_IDS = """
    update partners set ids_changed = true where id in (
        select used.partner_id from (select distinct partner_id, address_id from interchanges) used
        join partners on partners.id = used.partner_id
        join addresses earlier on earlier.id = used.address_id
        join addresses today on today.id = partners.address_id
        where earlier.sender <> today.sender or earlier.receiver <> today.receiver
    )
"""
_LAST_SEEN = sa.text("select max(copy_id) from events")


def upgrade() -> None:
    op.execute("alter table copies rename column edition to copy_number")
    op.execute("alter table maps rename column turn to version")
    op.execute("alter table maps rename column marks to rows_read")
    op.execute("alter table queues rename column urgency to immediate_reason")
    op.add_column("copies", sa.Column("folded_key", TEXT))
    op.add_column("copies", sa.Column("feed_id", sa.BigInteger))
    op.add_column("copies", sa.Column("changed_at", sa.BigInteger))
    op.add_column("copies", sa.Column("send_number", sa.Integer))
    op.add_column("copies", sa.Column("after_key", TEXT))
    op.add_column("revisions", sa.Column("map_digest", TEXT))
    op.add_column("partners", sa.Column("first_copy_id", sa.BigInteger))
    op.add_column("partners", sa.Column("ids_changed", sa.Boolean))
    op.add_column("interchanges", sa.Column("file_number", TEXT))
    op.execute(_NOTE_CHANGED_IDS)
    _fold_keys()
    create_partial_index("copies_folded", "copies", ["folded_key"], "folded_key is not null")
    create_partial_index("copies_deferred", "copies", ["map_id", "id"], "state = 'deferred'")
    create_partial_index("copies_feed", "copies", ["feed_id"], "feed_id > 0 and group_id is null")

    last_removed = op.create_table("last_removed_copy", sa.Column("id", ID, primary_key=True, autoincrement=False))
    # The audit trail may name a copy that has been deleted.
    if last_seen := op.get_bind().scalar(_LAST_SEEN):
        op.bulk_insert(last_removed, [{"id": last_seen}])
    op.create_table(
        "feeds",
        sa.Column("id", ID, primary_key=True),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("inbox", TEXT, nullable=False),
        sa.Column("source", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.Column("stamps", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("feeds_digest", "feeds", ["digest"], unique=True)
    op.create_table(
        "unique_values",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.BigInteger, nullable=False),
        sa.Column("map_id", sa.BigInteger, nullable=False),
        sa.Column("key", TEXT, nullable=False),
    )
    op.create_index("unique_values_digest", "unique_values", ["digest"], unique=True)
    op.create_index("unique_values_key", "unique_values", ["key"])

    # Every open copy is judged by the new rules before anything more is sealed.
    op.execute("update maps set stamp = null where stamp <> 'baselining'")
    op.execute("update configurations set applied = false")


def _fold_keys() -> None:
    connection, after = op.get_bind(), 0
    while rows := connection.execute(_KEYS, {"after": after}).all():
        after = rows[-1].id
        folded = [(row, _LEADING_ZEROS.sub("", row.key.upper())) for row in rows]
        if changes := [{"id": row.id, "folded": key} for row, key in folded if key != row.key]:
            connection.execute(sa.text("update copies set folded_key = :folded where id = :id"), changes)
