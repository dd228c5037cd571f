"""Takes acknowledgments into the ledger. Each is kept, whether or not it matches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, delete, select

from edibatch import edi
from edibatch.core.documents import Chunk
from edibatch.core.problems import Problem
from edibatch.ledger import Ledger
from edibatch.ledger.contents import compress
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import add
from edibatch.ledger.tables import acknowledgments
from edibatch.outbound.acknowledgments.matching import Match, NoMatchError, match
from edibatch.outbound.acknowledgments.settling import Settled, settle

_NAMED = 5


@dataclass(frozen=True, slots=True)
class Recorded:
    matched: int = 0
    repeated: int = 0
    """They say only what is already known."""
    unmatched: int = 0
    """They answer nothing that was sent, or cannot be read."""
    accepted: int = 0
    rejected: int = 0
    """These two count the copies whose state changed."""
    problems: tuple[Problem, ...] = ()
    """What needs attention."""


def record(ledger: Ledger, chunk: Chunk, indexes: Sequence[int], now: datetime) -> Recorded:
    """In one transaction of its own. The indexes are those of the chunk's acknowledgments."""
    if not indexes:
        return Recorded()
    with ledger.write() as connection:
        recorder = _Recorder(connection, chunk, now)
        for index in indexes:
            recorder.take(index)
    return Recorded(**recorder.counts, problems=tuple(recorder.problems))


class _Recorder:
    def __init__(self, connection: Connection, chunk: Chunk, now: datetime) -> None:
        self._connection, self._chunk, self._now = connection, chunk, now
        self.counts: Counter[str] = Counter()
        self.problems: list[Problem] = []

    def take(self, index: int) -> None:
        """One that has matched is never applied again, for its numbers may since have been reused."""
        same = acknowledgments.c.key == self._chunk.keys[index]
        known = self._connection.execute(select(acknowledgments.c.interchange_id).where(same)).first()
        if known and known.interchange_id is not None:
            self.counts["repeated"] += 1
            return
        if known:
            self._connection.execute(delete(acknowledgments).where(same))
        subject = f"the {self._chunk.kinds[index].type}"
        try:
            acknowledgment = self._read(index)
            found = match(self._connection, acknowledgment)
        except edi.UnreadableAcknowledgmentError as error:
            remedy = "It is kept, and has changed nothing. Ask the partner to send it again."
            self._keep_unmatched(index, Problem("acknowledgment-unreadable", f"{subject} {error}", remedy))
        except NoMatchError as error:
            remedy = "It is kept, and has changed nothing. To send it on, submit it with --set partner=NAME."
            self._keep_unmatched(index, Problem("acknowledgment-unmatched", f"{subject} {error}", remedy))
        else:
            self._apply(index, found, subject)

    def _read(self, index: int) -> edi.Acknowledgment:
        """A fault of the envelope around it leaves it whole. One of its own may have cost it a rejection."""
        for problem in self._chunk.problems.get(index, ()):
            if problem.position is not None or problem.code not in edi.ENVELOPE_FAULTS:
                raise edi.UnreadableAcknowledgmentError(f"is damaged: {problem.message}")
        return edi.read_acknowledgment(self._chunk, index)

    def _apply(self, index: int, found: Match, subject: str) -> None:
        settled = settle(self._connection, found, self._now)
        subject = f"{subject} for interchange {found.control_number}"
        problems = [*self._chunk.problems.get(index, ()), *_remarks(subject, found, settled)]
        is_repeat = bool(found.verdicts) and not (settled.accepted or settled.rejected)
        self.counts.update({"repeated" if is_repeat else "matched": 1})
        self.counts.update(accepted=settled.accepted, rejected=settled.rejected)
        summary = f"{settled.accepted:,} accepted, {settled.rejected:,} rejected"
        if not (settled.accepted or settled.rejected):
            summary = "nothing new" if found.verdicts or found.undecided else "a receipt"
        if settled.overturned:
            detail = f"{subject} overturns an earlier acknowledgment"
            record_event(self._connection, self._now, "partner", "acknowledgment", detail, settled.overturned)
        self._keep(index, found.interchange_id, summary, problems)

    def _keep_unmatched(self, index: int, problem: Problem) -> None:
        self.counts["unmatched"] += 1
        self._keep(index, None, problem.message, [problem])

    def _keep(self, index: int, interchange_id: int | None, summary: str, problems: list[Problem]) -> None:
        chunk = self._chunk
        problems = [replace(problem, source=chunk.source, row=chunk.rows[index]) for problem in problems]
        self.problems += problems
        add(
            self._connection,
            acknowledgments,
            key=chunk.keys[index],
            standard=chunk.kinds[index].standard,
            type=chunk.kinds[index].type,
            source=chunk.source,
            received_at=self._now,
            interchange_id=interchange_id,
            summary=summary,
            problems=[problem.as_dict() for problem in problems] or None,
            body=compress(chunk.bodies[index].encode()),
        )


def _remarks(subject: str, found: Match, settled: Settled) -> Iterator[Problem]:
    if settled.rejected:
        message = f"{subject} rejects {_documents(settled.rejected)}"
        yield Problem("partner-rejected", message, "See why with: edibatch documents --state rejected")
    if settled.overturned:
        message = f"{subject} says the opposite of an earlier one on {_documents(len(settled.overturned))}"
        yield Problem("acknowledgment-contradicts", message, "The later one holds. Check with the partner.")
    if found.unknown:
        named = ", ".join(found.unknown[:_NAMED]) + (", ..." if len(found.unknown) > _NAMED else "")
        message = f"{subject} names what that interchange did not hold: {named}"
        yield Problem("acknowledgment-unclear", message, "Ask the partner what it answers.")
    if settled.in_doubt:
        message = f"{subject} does not make clear what became of {_documents(settled.in_doubt)}"
        yield Problem("acknowledgment-unclear", message, "They stay unanswered. Ask the partner.")


def _documents(count: int) -> str:
    return "1 document" if count == 1 else f"{count:,} documents"
