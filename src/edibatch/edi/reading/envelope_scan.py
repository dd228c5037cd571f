"""The first scan. Trailers come last, so it finds what they put in doubt before any document is handed on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from edibatch.core import limits
from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi.notation import Elements, element_name, quoted
from edibatch.edi.reading.scanner import CORRECT_THE_FILE, Boundary, Scanner, cut_short, too_large
from edibatch.edi.standards.grammar import Envelope, Opening, same_number

ENVELOPE_FAULTS = frozenset({"wrong-count", "wrong-reference", "missing-envelope", "wrong-functional-id"})
"""The codes of faults in an envelope. The body is as the file has it, and a person may decide that it shall go."""


def scan_envelopes(scanner: Scanner) -> dict[int, list[Problem]]:
    """The faults of each envelope, by the offset of its header; of one that holds no document, by its trailer's."""
    faults: dict[int, list[Problem]] = defaultdict(list)
    interchange = None
    for offset, event in scanner.scan():
        if isinstance(event, Opening):
            if interchange:
                interchange.finish()
            interchange = _Interchange(event, offset, scanner.name, faults)
        elif interchange and isinstance(event, str):
            interchange.count(event)
        elif interchange and isinstance(event, Boundary):
            interchange.cross(event, offset)
    if interchange:
        interchange.finish()
    return dict(faults)


def trailer_faults(envelope: Envelope, trailer: Elements, number: str, counted: str, right: range) -> Iterator[Problem]:
    """What is wrong with an SE, GE, IEA, UNT, UNE or UNZ."""
    count, reference = trailer.get(1), trailer.get(2)
    subject = f"{envelope.name} {quoted(number.strip())}"
    if not (same_number(count, str(right[0])) or any(same_number(count, str(allowed)) for allowed in right)):
        name = element_name(envelope.trailer, 1)
        message = f"{name} counts {quoted(count)} {counted}, but {subject} has {right[0]}"
        yield Problem("wrong-count", message, CORRECT_THE_FILE, segment=envelope.trailer, element=name, value=count)
    if not same_number(reference, number):
        name = element_name(envelope.trailer, 2)
        message = f"{name} is {quoted(reference)}, but it closes {subject}"
        yield Problem(
            "wrong-reference", message, CORRECT_THE_FILE, segment=envelope.trailer, element=name, value=reference
        )


def missing(envelope: Envelope, tag: str) -> Problem:
    return Problem("missing-envelope", f"the {envelope.name} has no {tag}", CORRECT_THE_FILE, segment=tag)


@dataclass(slots=True)
class _Group:
    offset: int
    number: str
    documents: int = 0


class _Interchange:
    def __init__(self, opening: Opening, offset: int, name: str, faults: dict[int, list[Problem]]) -> None:
        self._opening, self._offset, self._name, self._faults = opening, offset, name, faults
        self._grammar = opening.grammar
        self._start = SEGMENT + self._grammar.document.header + ELEMENT
        self._group: _Group | None = None
        self._groups = self._documents = self._ungrouped = self._lone = 0
        self._document_length = 0
        self._last_run = ""
        self._closed = False

    def count(self, run: str) -> None:
        self._last_run = run = SEGMENT + run
        documents = run.count(self._start)
        self._documents += documents
        if self._group:
            self._group.documents += documents
        else:
            self._ungrouped += documents
            self._lone += sum(run.count(SEGMENT + tag + ELEMENT) for tag in self._grammar.lone_tags)
        self._document_length += run.find(self._start) if documents else len(run)
        if self._document_length > limits.DOCUMENT_CHARACTERS:
            raise too_large(self._name, "a document", limits.DOCUMENT_CHARACTERS)
        if documents:
            self._document_length = len(run) - run.rfind(self._start)

    def cross(self, boundary: Boundary, offset: int) -> None:
        segment, group = Elements(boundary.text), self._grammar.group
        self._last_run, self._document_length = "", 0
        if segment.tag == group.trailer:
            self._close_group(segment, offset)
            return
        if self._group:
            self._close_group(None, offset)
        if segment.tag == group.header:
            self._group = _Group(offset, segment.get(group.number))
            self._groups += 1
        else:
            self._close(segment, offset, terminated=boundary.terminated)

    def finish(self) -> None:
        """Without an interchange trailer to go by, the file must at least end where a document or a group does."""
        if self._closed:
            return
        if self._group:
            raise cut_short(self._name, f"its last group has no {self._grammar.group.trailer}")
        last = self._last_run.rstrip(SEGMENT).rpartition(SEGMENT)[2]
        if last and Elements(last).tag != self._grammar.document.trailer:
            raise cut_short(self._name, f"its last document has no {self._grammar.document.trailer}")

    def _close_group(self, trailer: Elements | None, offset: int) -> None:
        envelope, group = self._grammar.group, self._group
        self._group = None
        if group is None:
            self._note(self._offset if self._ungrouped else offset, [missing(envelope, envelope.header)])
            return
        right = range(group.documents, group.documents + 1)
        found = trailer_faults(envelope, trailer, group.number, "documents", right) if trailer else None
        self._note(group.offset if group.documents else offset, list(found or [missing(envelope, envelope.trailer)]))

    def _close(self, trailer: Elements, offset: int, *, terminated: bool) -> None:
        envelope = self._grammar.interchange
        self._closed = True
        number = Elements(self._opening.header).get(envelope.number)
        if not terminated and not same_number(trailer.get(2), number) and number.startswith(trailer.get(2)):
            raise cut_short(self._name, f"it ends inside {envelope.trailer}")
        counted, right = self._grammar.allowed_counts(self._groups, self._ungrouped, self._lone)
        found = trailer_faults(envelope, trailer, number, counted, right) if self._opening.header else None
        where = self._offset if self._documents + self._lone else offset
        self._note(where, list(found or [missing(envelope, envelope.header)]))

    def _note(self, offset: int, problems: list[Problem]) -> None:
        if problems:
            self._faults[offset] += problems
