"""Takes acknowledgments into the ledger. Each is kept, whether or not it matches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from edibatch import edi
from edibatch.core.documents import Chunk
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.ledger import Ledger
from edibatch.ledger.acknowledgments import Kept, has_matched, keep
from edibatch.ledger.contents import compress
from edibatch.ledger.deliveries.repairs import settle_acknowledged
from edibatch.ledger.events import record_event
from edibatch.outbound.acknowledgments.applying import Applied, apply_verdicts
from edibatch.outbound.acknowledgments.matching import Match, NoMatchError, match

_NAMED = 5


def record(ledger: Ledger, chunk: Chunk, indexes: Sequence[int], now: datetime) -> list[Problem]:
    """Takes in the acknowledgments at these indexes, in one transaction, and returns what needs attention."""
    with ledger.write() as connection:
        recorder = _Recorder(connection, chunk, now)
        for index in indexes:
            recorder.take(index)
        settle_acknowledged(connection, now)
    return recorder.problems


class _Recorder:
    def __init__(self, connection: Connection, chunk: Chunk, now: datetime) -> None:
        self._connection, self._chunk, self._now = connection, chunk, now
        self.problems: list[Problem] = []

    def take(self, index: int) -> None:
        """One that has matched is never applied again, for its numbers may since have been reused."""
        if has_matched(self._connection, self._chunk.keys[index]):
            return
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
        applied = apply_verdicts(self._connection, found, self._now)
        subject = f"{subject} for interchange {found.control_number}"
        problems = [*self._chunk.problems.get(index, ()), *_remarks(subject, found, applied)]
        summary = f"{applied.accepted:,} accepted, {applied.rejected:,} rejected"
        if not (applied.accepted or applied.rejected):
            summary = "nothing new" if found.verdicts or found.undecided else "a receipt"
        if applied.overturned:
            detail = f"{subject} overturns an earlier acknowledgment"
            record_event(self._connection, self._now, "partner", "acknowledgment", detail, applied.overturned)
        self._keep(index, found.interchange_id, summary, problems)

    def _keep_unmatched(self, index: int, problem: Problem) -> None:
        self._keep(index, None, problem.message, [problem])

    def _keep(self, index: int, interchange_id: int | None, summary: str, problems: list[Problem]) -> None:
        chunk = self._chunk
        problems = [replace(problem, source=chunk.source, row=chunk.rows[index]) for problem in problems]
        self.problems += problems
        content = compress(chunk.bodies[index].encode())
        kept = Kept(chunk.keys[index], chunk.kinds[index], chunk.source, self._now, summary, tuple(problems), content)
        keep(self._connection, kept, interchange_id)


def _remarks(subject: str, found: Match, applied: Applied) -> Iterator[Problem]:
    if applied.rejected:
        message = f"{subject} rejects {_documents(applied.rejected)}"
        yield Problem("partner-rejected", message, "See why with: edibatch documents --state rejected")
    if applied.overturned:
        message = f"{subject} says the opposite of an earlier one on {_documents(len(applied.overturned))}"
        yield Problem("acknowledgment-contradicts", message, "The later one holds. Check with the partner.")
    if found.unknown:
        named = ", ".join(found.unknown[:_NAMED]) + (", ..." if len(found.unknown) > _NAMED else "")
        message = f"{subject} names what that interchange did not hold: {named}"
        yield Problem("acknowledgment-unclear", message, "Ask the partner what it answers.")
    if applied.in_doubt:
        message = f"{subject} does not make clear what became of {_documents(applied.in_doubt)}"
        yield Problem("acknowledgment-unclear", message, "They stay unanswered. Ask the partner.")


def _documents(count: int) -> str:
    return counted(count, "document", "documents")
