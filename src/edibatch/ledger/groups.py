"""Which copy went under which ST02 or UNH01. It is worked out from the group, so sealing writes nothing per copy."""

from __future__ import annotations

from sqlalchemy import Connection, select

from edibatch.edi.writing.protocol import Numbering
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import copies


def document_numbers(connection: Connection, group: AnyRow) -> dict[int, str]:
    """By copy id, in the order sent, the control number as it was written. Empty text for custom formats."""
    ids = connection.scalars(select(copies.c.id).where(copies.c.group_id == group.id).order_by(copies.c.id)).all()
    if group.numbering is None:
        return dict.fromkeys(ids, "")
    numbering = Numbering(**group.numbering)
    return {copy: numbering.text(numbering.step(group.first_document, by)) for by, copy in enumerate(ids)}
