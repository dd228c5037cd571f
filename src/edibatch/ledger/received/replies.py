"""Our acknowledgments, from when they are stored with their documents until they are sealed."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, select, update

from edibatch.core.documents import DocumentType
from edibatch.edi import EnvelopeAddress
from edibatch.edi.standards.replies import Reply
from edibatch.ledger.contents import compress, decompress
from edibatch.ledger.received_tables import replies
from edibatch.ledger.sql import AnyRow, add, among, find_or_add
from edibatch.ledger.tables import addresses

_WAITING = select(*replies.c["id", "partner_id", "type"]).where(replies.c.sealed_id.is_(None)).order_by(replies.c.id)
_CONTENT = select(replies.c.content).where(replies.c.id == bindparam("reply"))
_SEAL = update(replies).where(replies.c.id == bindparam("reply")).values(content=None, sealed_id=bindparam("sealed"))


def add_reply(connection: Connection, interchange_id: int, partner_id: int, reply: Reply) -> None:
    content = compress(json.dumps(reply).encode())
    add(
        connection, replies, interchange_id=interchange_id, partner_id=partner_id, type=reply.kind.type, content=content
    )


def waiting_replies(connection: Connection) -> Sequence[AnyRow]:
    """Oldest first, without their content."""
    return connection.execute(_WAITING).all()


def still_waiting(connection: Connection, ids: Collection[int]) -> Sequence[AnyRow]:
    return connection.execute(_WAITING.where(among(replies.c.id, ids))).all()


def read_reply(connection: Connection, reply_id: int) -> Reply:
    kind, *rest = json.loads(decompress(connection.execute(_CONTENT, {"reply": reply_id}).scalar_one()))
    return Reply(DocumentType(*kind), *rest)


def mark_sealed(connection: Connection, sealed: Collection[tuple[int, int]]) -> None:
    """Takes pairs of a reply's id and that of its interchange."""
    if sealed:
        connection.execute(_SEAL, [{"reply": reply_id, "sealed": sealed_id} for reply_id, sealed_id in sealed])


def address_id(connection: Connection, configured: EnvelopeAddress, test: bool) -> int:
    """Whose counters a reply uses: the partner's own, whichever of its ids is answered, with the received test flag."""
    return find_or_add(connection, addresses, **configured._replace(test=test)._asdict())
