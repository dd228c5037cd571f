"""Documents that go to a partner more than once: where they went again, and what changed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from sqlalchemy import ColumnElement, Connection, FromClause, and_, func, select

from edibatch import edi
from edibatch.ledger.copies import GIVEN_UP
from edibatch.ledger.packs import read_packs
from edibatch.ledger.sql import among
from edibatch.ledger.tables import copies
from edibatch.reports.documents import Document, Selection, find

_SEGMENTS_COMPARED = 1000
"""Of the part that differs. Matching more would take seconds, so a longer part counts as one change."""


@dataclass(frozen=True, slots=True)
class Change:
    """Neighbouring segments that differ. One side is empty where they were added or removed."""

    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Comparison:
    earlier: Document
    """The last copy before this one that the partner was sent, by edibatch or before a baseline."""
    changes: tuple[Change, ...] | None
    """None if either body is not there to compare."""


def later_copies(connection: Connection, ids: Collection[int]) -> dict[int, Document]:
    """By the id of each copy that has one, the partner's next copy of the document that was not given up unsent."""
    later = copies.alias("later")
    counts = later.c.group_id.is_not(None) | later.c.state.not_in(GIVEN_UP)
    query = (
        select(copies.c.id, func.min(later.c.id))
        .join(later, and_(_same_document(later), later.c.copy_number > copies.c.copy_number, counts))
        .where(among(copies.c.id, ids))
        .group_by(copies.c.id)
    )
    following = dict(connection.execute(query).all())
    documents = find(connection, Selection(ids=list(following.values()))) if following else []
    by_id = {each.id: each for each in documents}
    return {earlier: by_id[later_id] for earlier, later_id in following.items()}


def compare(connection: Connection, document: Document) -> Comparison | None:
    """Compares a copy with the one that its partner was sent before. None for a document's first copy."""
    if document.edition == 1:
        return None
    earlier = copies.alias("earlier")
    query = (
        select(earlier.c.id)
        .join(copies, and_(_same_document(earlier), earlier.c.copy_number < copies.c.copy_number))
        .where(copies.c.id == document.id, earlier.c.group_id.is_not(None) | earlier.c.state.not_in(GIVEN_UP))
        .order_by(earlier.c.copy_number.desc())
    )
    if (earlier_id := connection.scalar(query.limit(1))) is None:
        return None
    [sent] = find(connection, Selection(ids=[earlier_id]))
    before, after = _segments(connection, earlier_id), _segments(connection, document.id)
    return Comparison(sent, changes(before, after) if before and after else None)


def changes(before: Sequence[str], after: Sequence[str]) -> tuple[Change, ...]:
    start = _common_start(before, after)
    before, after = before[start:], after[start:]
    end = _common_start(before[::-1], after[::-1])
    before, after = before[: len(before) - end], after[: len(after) - end]
    if max(len(before), len(after)) > _SEGMENTS_COMPARED:
        return (Change(tuple(before), tuple(after)),)
    return tuple(
        Change(tuple(before[old_start:old_end]), tuple(after[new_start:new_end]))
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes()
        if tag != "equal"
    )


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (index for index, (first, second) in enumerate(zip(one, other, strict=False)) if first != second)
    return next(differing, min(len(one), len(other)))


def _same_document(other: FromClause) -> ColumnElement[bool]:
    return and_(*(other.c[name] == copies.c[name] for name in ("key", "map_id", "partner_id")))


def _segments(connection: Connection, copy_id: int) -> Sequence[str]:
    copy = connection.execute(select(copies.c.pack_id, copies.c.slot).where(copies.c.id == copy_id)).one()
    pack = read_packs(connection, [copy.pack_id]).get(copy.pack_id)
    return edi.usual_notation(pack.kinds[copy.slot], pack.bodies[copy.slot]) if pack else ()
