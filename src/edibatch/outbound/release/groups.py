"""Arranges the copies of one interchange in functional groups and transaction sets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edibatch import edi
from edibatch.core.columns import group_indexes, joined, pick
from edibatch.core.documents import SEGMENT, DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.references import parse_references
from edibatch.ledger.transaction_sets import TransactionSet
from edibatch.outbound.release.combining import Combiner, WrittenSet
from edibatch.outbound.release.queue import QueuedCopies


@dataclass(frozen=True, slots=True)
class FunctionalGroup:
    """The copies that go in one group, in order of id, and the transaction sets that they make."""

    key: str
    copy_ids: Sequence[int]
    kind_ids: Sequence[int]
    """Of each copy."""
    kinds: Sequence[DocumentType]
    bodies: Sequence[str]
    """Of each set."""
    sets: Sequence[TransactionSet] = ()
    """Empty unless the interchange has combined sets."""


class Grouping(NamedTuple):
    groups: list[FunctionalGroup]
    """In order of first appearance."""
    faulty: Mapping[int, Sequence[Problem]]
    """By id, the copies that are in no group, because they make no valid set at this release."""
    characters: int = 0
    bytes: int = 0
    """What the sets take up, if any are combined."""


def plain_groups(queued: QueuedCopies) -> list[FunctionalGroup]:
    """Each copy is a transaction set."""
    return [
        FunctionalGroup(
            key, pick(queued.ids, at), pick(queued.kind_ids, at), pick(queued.kinds, at), pick(queued.bodies, at)
        )
        for key, at in group_indexes(queued.group_keys).items()
    ]


def combined_groups(queued: QueuedCopies, combiner: Combiner) -> Grouping:
    groups, faulty, sent = [], dict[int, Sequence[Problem]](), list[WrittenSet]()
    for key, at in group_indexes(queued.group_keys).items():
        ids, kind_ids = pick(queued.ids, at), pick(queued.kind_ids, at)
        written = combiner.write(pick(queued.kinds, at), pick(queued.bodies, at), pick(queued.outlines, at))
        faulty |= {ids[each.members[0]]: each.problems for each in written if each.problems}
        if good := [each for each in written if not each.problems]:
            members = sorted(joined(each.members for each in good))
            kinds, bodies = [each.kind for each in good], [each.body for each in good]
            sets = [TransactionSet("", pick(ids, each.members), each.spans, _reference(each)) for each in good]
            groups.append(FunctionalGroup(key, pick(ids, members), pick(kind_ids, members), kinds, bodies, sets))
            sent += good
    return Grouping(groups, faulty, sum(each.characters for each in sent), sum(each.bytes for each in sent))


def _reference(written: WrittenSet) -> str | None:
    """A combined set's own number, which is in its first segment."""
    if not written.spans:
        return None
    [text] = edi.reference_texts(written.kind, [written.body[: written.body.index(SEGMENT) + 1]])
    return next((each.value for each in parse_references(text)), None)
