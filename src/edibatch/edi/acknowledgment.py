"""What a partner's acknowledgment says, whatever its standard."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from edibatch.core.documents import COMPONENT
from edibatch.core.problems import Problem
from edibatch.edi.notation import FIRST_POSITION, Elements, element_name, printable, quoted, segment_texts
from edibatch.edi.writing.protocol import EnvelopeAddress

_LONGEST_TEXT = 1000

Outcome = Literal["accepted", "partial", "rejected", "received"]
"""`received` is only a receipt: it says nothing of the documents that it does not list."""


class UnreadableAcknowledgmentError(Exception):
    """The message is the end of a sentence that begins with the acknowledgment's type."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One error that the partner reports."""

    code: str
    """Where it was reported and the partner's code, as `AK4 code 5`."""
    meaning: str
    segment: str = ""
    position: int | None = None
    element: int | None = None
    component: int | None = None
    value: str = ""
    duplicate: bool = False
    """The partner says that it already has this."""
    loop: str = ""
    unit: str = ""
    """The claim or member that it concerns, as `CLM01 "A1"`."""

    def problem(self, *, accepted: bool, body: str = "") -> Problem:
        """The body that was sent supplies the tag and the value, where the partner gave only their place."""
        sent = self._sent_segment(body)
        tag = printable(self.segment or (sent.tag if sent else ""))
        name = element_name(tag, self.element, self.component or 0) if tag and self.element else None
        value = self.value or (sent.get(self.element, self.component or 1) if sent and self.element else "")
        where = [name or tag, value and quoted(value), self.position and f"in segment {self.position}"]
        if within := ", ".join(filter(None, [self.loop and f"loop {self.loop}", self.unit])):
            where.append(f"({within})" if any(where) else within)
        what = ": ".join(filter(None, [" ".join(map(str, filter(None, where))), f"{self.meaning} ({self.code})"]))
        code, remedy = "partner-rejected", "Correct the cause, then send it again with `edibatch resend`."
        if accepted:
            code, remedy = "partner-noted", "It was accepted. Correct the cause for later documents."
        elif self.duplicate:
            remedy = "Ask the partner whether they have it before you send it again."
        message = f"the partner reports: {what}"
        return Problem(
            code,
            message,
            remedy,
            segment=tag or None,
            position=self.position,
            element=name,
            value=value or None,
            loop=self.loop or None,
        )

    def _sent_segment(self, body: str) -> Elements | None:
        texts, index = segment_texts(body), (self.position or 0) - FIRST_POSITION
        sent = Elements(texts[index]) if 0 <= index < len(texts) else None
        return sent if sent and self.segment in ("", sent.tag) else None


class DocumentResponse(NamedTuple):
    """On one document."""

    number: str
    """ST02 or UNH01."""
    accepted: bool
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True)
class GroupResponse:
    """On one group, or on all of an interchange that no other report covers."""

    outcome: Outcome
    answers: tuple[DocumentResponse, ...] = ()
    findings: tuple[Finding, ...] = ()
    group: str | None = None
    """GS06 or UNG05."""
    functional_id: str = ""
    received: int | None = None
    accepted: int | None = None
    """The partner's own counts of documents."""


@dataclass(frozen=True, slots=True)
class Acknowledgment:
    type: str
    address: EnvelopeAddress
    """Of what it answers, so the sender is we."""
    interchange: str | None
    """ISA13 or UNB05 of what it answers. A 997 or 999 names only its one group."""
    reports: tuple[GroupResponse, ...]


def finding(tag: str, code: str, meanings: Mapping[str, str]) -> Finding:
    meaning = meanings.get(code.lstrip("0"), "an error that only the partner can explain")
    return Finding(f"{tag} code {printable(code[:8])}", meaning)


def whole_number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 15 else None


def sections(segments: Sequence[Elements], tags: tuple[str, ...]) -> Iterator[tuple[Elements, Sequence[Elements]]]:
    """Each segment with one of the tags, and those that follow it."""
    starts = [index for index, segment in enumerate(segments) if segment.tag in tags]
    for start, end in zip(starts, [*starts[1:], len(segments)], strict=False):
        yield segments[start], segments[start + 1 : end]


def words(texts: Iterable[str]) -> str:
    """A partner's lines of text as one, fit for a message."""
    return printable(" ".join(filter(None, map(str.strip, texts)))[:_LONGEST_TEXT].replace(COMPONENT, ":"))
