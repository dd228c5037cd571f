"""Takes acknowledgments and business answers into the ledger. Each is kept, whether or not it matches."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection
from xxhash import xxh3_128_hexdigest

from edibatch import edi
from edibatch.core.documents import Chunk
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.ledger import Ledger
from edibatch.ledger.acknowledgments import Kept, has_matched, has_matched_with_prefix, keep
from edibatch.ledger.answers import ANSWERED, answered
from edibatch.ledger.contents import compress
from edibatch.ledger.deliveries.repairs import settle_acknowledged
from edibatch.ledger.events import add_to_timelines, record_event
from edibatch.ledger.pacing import while_time_remains
from edibatch.outbound.acknowledgments.answer_matching import Referring, find_named, match_answer
from edibatch.outbound.acknowledgments.applying import Applied, apply_verdicts
from edibatch.outbound.acknowledgments.matching import Match, NoMatchError, match

_WAITING_CHARACTERS = 1 << 20
_NAMED = 5
_ASK = "Ask the partner what it answers."


class AnswerQueue:
    """Lets the answers of many small files share a transaction."""

    def __init__(self, ledger: Ledger, now: datetime) -> None:
        self._ledger, self._now = ledger, now
        self._waiting: deque[tuple[Chunk, Sequence[int], list[Problem]]] = deque()
        self._characters = 0

    def add(self, chunk: Chunk, indexes: Sequence[int], notices: list[Problem]) -> None:
        """The next `commit`, at the latest, takes in those at these indexes and adds to `notices` what is amiss."""
        self._waiting.append((chunk, indexes, notices))
        self._characters += sum(map(len, chunk.bodies))
        if self._characters >= _WAITING_CHARACTERS:
            self.commit()

    def commit(self) -> None:
        """A short 997 can decide very many documents, so it is the clock that ends a transaction."""
        self._characters = 0
        while self._waiting:
            with self._ledger.write() as connection:
                for _ in while_time_remains(self._waiting):
                    chunk, indexes, notices = self._waiting.popleft()
                    recorder = _Recorder(connection, chunk, indexes, self._now)
                    for index in indexes:
                        recorder.take(index)
                    notices += recorder.problems
                settle_acknowledged(connection, self._now)


class _Recorder:
    def __init__(self, connection: Connection, chunk: Chunk, indexes: Sequence[int], now: datetime) -> None:
        self._connection, self._chunk, self._indexes, self._now = connection, chunk, indexes, now
        self.problems: list[Problem] = []

    def take(self, index: int) -> None:
        """Matches, applies and keeps one answer, unless it has matched before: its numbers may be in use again."""
        if has_matched(self._connection, self._key(index)):
            return
        kind = self._chunk.kinds[index]
        subject = f"the {kind.type}"
        unmatched: list[str] = []
        try:
            self._refuse_damage(index)
            if edi.is_acknowledgment(kind):
                matches = [match(self._connection, edi.read_acknowledgment(self._chunk, index))]
            else:
                answer = edi.read_business_answer(self._chunk, index)
                matches, unmatched = match_answer(self._connection, answer, self._referring)
                self._refuse_repeat(index, matches)
        except edi.UnreadableAcknowledgmentError as error:
            remedy = "It is kept, and has changed nothing. Ask the partner to send it again."
            self._keep_unmatched(index, Problem("acknowledgment-unreadable", f"{subject} {error}", remedy))
        except NoMatchError as error:
            advice = "To send it on, submit it with --set partner=NAME." if edi.is_acknowledgment(kind) else _ASK
            remedy = f"It is kept, and has changed nothing. {advice}"
            self._keep_unmatched(index, Problem("acknowledgment-unmatched", f"{subject} {error}", remedy))
        else:
            unclear = [Problem("acknowledgment-unclear", f"{subject} also {reason}", _ASK) for reason in unmatched]
            self._apply(index, matches, unclear)

    @cached_property
    def _referring(self) -> Referring:
        """The documents that have any of the numbers in the chunk's business answers."""
        answers = []
        for index in self._indexes:
            if edi.is_business_answer(self._chunk.kinds[index]):
                with suppress(edi.UnreadableAcknowledgmentError):
                    answers.append(edi.read_business_answer(self._chunk, index))
        return find_named(self._connection, answers)

    def _key(self, index: int) -> str:
        """A business answer's begins with a digest of its body, which is the same in any interchange."""
        key = self._chunk.keys[index]
        return f"{self._body_digest(index)} {key}" if edi.is_business_answer(self._chunk.kinds[index]) else key

    def _body_digest(self, index: int) -> str:
        return xxh3_128_hexdigest(self._chunk.bodies[index].encode())

    def _refuse_repeat(self, index: int, matches: Sequence[Match]) -> None:
        """Raises if an answer that has come before would now decide another copy, such as the corrected one."""
        if has_matched_with_prefix(self._connection, self._body_digest(index)):
            named = {copy for found in matches for copy in found.verdicts}
            if named - answered(self._connection, named):
                raise NoMatchError("is the same as an earlier one, so it may not be about the document sent since")

    def _refuse_damage(self, index: int) -> None:
        """Raises if the answer itself is damaged, since a rejection may be missing from it."""
        for problem in filter(edi.is_damage, self._chunk.problems.get(index, ())):
            raise edi.UnreadableAcknowledgmentError(f"is damaged: {problem.message}")

    def _apply(self, index: int, matches: Sequence[Match], unclear: Sequence[Problem]) -> None:
        """An acknowledgment has one match. A business answer has one for each interchange whose documents it names."""
        kind = self._chunk.kinds[index]
        business = edi.is_business_answer(kind)
        problems = [each for each in self._chunk.problems.get(index, ()) if each.code in edi.ENVELOPE_FAULTS]
        accepted = rejected = 0
        for found in matches:
            applied = apply_verdicts(self._connection, found, self._now, business=business)
            subject = f"the {kind.type} for interchange {found.control_number}"
            problems += _remarks(subject, found, applied)
            accepted, rejected = accepted + applied.accepted, rejected + applied.rejected
            if applied.overturned:
                detail = f"{subject} overturns an earlier acknowledgment"
                record_event(self._connection, self._now, "partner", "acknowledgment", detail, applied.overturned)
            if business:
                self._show_in_timelines(found, f"the {kind.type} ({self._chunk.source})")
        summary = f"{accepted:,} accepted, {rejected:,} rejected"
        if not (accepted or rejected):
            summary = "nothing new" if any(found.verdicts or found.undecided for found in matches) else "a receipt"
        self._keep(index, matches[0].interchange_id, summary, [*problems, *unclear[:_NAMED]])

    def _show_in_timelines(self, found: Match, answer: str) -> None:
        for is_accepted, word in ((True, "accepted"), (False, "rejected")):
            ids = [copy for copy, verdict in found.verdicts.items() if verdict.accepted == is_accepted]
            add_to_timelines(self._connection, self._now, "partner", ANSWERED, f"{word} in {answer}", ids)

    def _keep_unmatched(self, index: int, problem: Problem) -> None:
        self._keep(index, None, problem.message, [problem])

    def _keep(self, index: int, interchange_id: int | None, summary: str, problems: list[Problem]) -> None:
        chunk = self._chunk
        problems = [replace(problem, source=chunk.source, row=chunk.rows[index]) for problem in problems]
        self.problems += problems
        content = compress(chunk.bodies[index].encode())
        kept = Kept(self._key(index), chunk.kinds[index], chunk.source, self._now, summary, tuple(problems), content)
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
        yield Problem("acknowledgment-unclear", message, _ASK)
    if applied.in_doubt:
        message = f"{subject} does not make clear what became of {_documents(applied.in_doubt)}"
        yield Problem("acknowledgment-unclear", message, "They stay unanswered. Ask the partner.")


def _documents(count: int) -> str:
    return counted(count, "document", "documents")
