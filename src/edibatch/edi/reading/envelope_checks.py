"""Finds what a TA1, 997 or CONTRL would refuse in the headers of an interchange that can still be read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from edibatch.core.documents import BETWEEN, COMPONENT, ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi import dates
from edibatch.edi.delimiters import Delimiters
from edibatch.edi.notation import ElementPosition, Elements, element_name, quoted
from edibatch.edi.reading.envelope_scan import ENVELOPE_FAULTS
from edibatch.edi.reading.scanner import CORRECT_THE_FILE
from edibatch.edi.standards.grammar import Envelope, HeaderField, Opening
from edibatch.edi.writing.encoder import Encoder

_STRICT_FAULTS = frozenset(
    ["missing-element", "unknown-code", "not-a-number", "not-a-date", "not-a-time", "too-short", "too-long"]
) | {"repeated-number", "outside-character-set"}
_RELEASING = Delimiters("+", ":", "*", "'", "?")
"""An encoder with these objects to no delimiter in data."""


def is_damage(problem: Problem) -> bool:
    """Whether a fault that the reader found means that a part of the document may be missing or misread."""
    if problem.code in ENVELOPE_FAULTS:
        return problem.position is not None
    if problem.code == "ambiguous-delimiter":
        return problem.position is None
    return problem.code not in _STRICT_FAULTS


class EnvelopeChecks:
    """For one interchange. It remembers the control numbers that it has seen."""

    def __init__(self, opening: Opening) -> None:
        self._grammar = opening.grammar
        self._characters = opening.characters
        self._group_numbers: set[str] = set()
        self._document_numbers: set[str] = set()

    def header_faults(self, text: str) -> list[Problem]:
        """Of the interchange's header or a group's, which starts the documents' numbers afresh."""
        header, group = Elements(text), self._grammar.group
        faults = self._field_faults(text, self._grammar.header_fields(header)) if text else []
        if header.tag == group.header:
            self._document_numbers.clear()
            faults += _repeated(group, header.get(group.number), self._group_numbers)
        return faults

    def document_faults(self, header: str, numbers: Sequence[str]) -> dict[int, list[Problem]]:
        """By index, of documents whose headers differ only in these control numbers."""
        document, seen = self._grammar.document, self._document_numbers
        fields = self._grammar.header_fields(Elements(header))
        [own] = [field for field in fields if field.element == document.number]
        common = self._field_faults(header, [field for field in fields if field is not own])
        lengths, distinct = set(map(len, numbers)), set(numbers)
        all_fit = own.least <= min(lengths) and max(lengths) <= own.most
        if all_fit and not common and len(distinct) == len(numbers) and seen.isdisjoint(distinct):
            seen |= distinct
            return {}
        faults = {}
        for index, number in enumerate(numbers):
            found = [*common, *_value_faults(document.header, own, number), *_repeated(document, number, seen)]
            faults[index] = [replace(problem, position=1) for problem in found]
        return faults

    def character_faults(self, bodies: Sequence[str]) -> dict[int, list[Problem]]:
        """By index, the values with characters that the declared character set lacks."""
        if self._characters is None or (self._characters.repertoire is None and all(map(str.isascii, bodies))):
            return {}
        encoder = Encoder.shared(_RELEASING, self._characters, {})
        refused = encoder.refused(encoder.special_characters(BETWEEN.join(bodies)))
        # The validator names control characters.
        refused = frozenset(filter(str.isprintable, refused))
        remedy = "Ask the sender to declare a character set that has them, such as UNOC or UNOW."
        return {
            index: [
                replace(each, code="outside-character-set", remedy=remedy) for each in encoder.faults(body, refused)
            ]
            for index, body in enumerate(bodies if refused else ())
        }

    @staticmethod
    def _field_faults(text: str, fields: Sequence[HeaderField]) -> list[Problem]:
        values = text.removesuffix(SEGMENT).split(ELEMENT)
        tag, faults = values[0], list[Problem]()
        for field in sorted(fields, key=lambda field: (field.element, field.component)):
            value = ElementPosition(field.element, field.component).value(values)
            faults += _value_faults(tag, field, value)
            if field.differs_from and value == values[field.differs_from]:
                name = element_name(tag, field.element)
                message = f"{name} {quoted(value)} must differ from {element_name(tag, field.differs_from)}"
                faults.append(Problem("unknown-code", message, CORRECT_THE_FILE, segment=tag, element=name))
        return faults


def _value_faults(tag: str, field: HeaderField, value: str) -> Iterator[Problem]:
    name = element_name(tag, field.element, field.component)
    value = value.replace(COMPONENT, ":")
    if found := _objection(field, value):
        code, reason = found
        shown = None if field.secret or not value.strip() else value
        message = f"{name} {quoted(shown)} {reason}" if shown else f"{name} {reason}"
        yield Problem(code, message, CORRECT_THE_FILE, segment=tag, element=name, value=shown)


def _objection(field: HeaderField, value: str) -> tuple[str, str] | None:
    """The code of what is wrong with a value, and the end of a sentence about it."""
    if not (value.strip() or field.secret):
        return ("missing-element", "is required, but blank") if field.least else None
    if field.codes and value not in field.codes:
        return "unknown-code", f"is not one of {', '.join(field.codes)}"
    if field.form == "9" and not (value.isascii() and value.isdigit()):
        return "not-a-number", "is not a number"
    if field.form not in ("", "9") and not dates.matcher(field.form).fullmatch(value):
        return dates.objection(field.form)
    if not field.least <= len(value) <= field.most:
        allowed = f"exactly {field.most}" if field.least == field.most else f"{field.least or 1} to {field.most}"
        code = "too-short" if len(value) < field.least else "too-long"
        return code, f"must have {allowed} characters, and has {len(value)}"
    return None


def _repeated(envelope: Envelope, number: str, seen: set[str]) -> Iterator[Problem]:
    if number in seen:
        name = element_name(envelope.header, envelope.number)
        message = f"{name} {quoted(number)} is the control number of an earlier {envelope.name} too"
        yield Problem("repeated-number", message, CORRECT_THE_FILE, segment=envelope.header, element=name, value=number)
    seen.add(number)
