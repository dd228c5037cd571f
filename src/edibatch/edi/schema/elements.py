"""Names every fault within one segment: values, usage, repetitions and the relations between elements."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from edibatch.core.documents import COMPONENT, REPETITION
from edibatch.core.problems import Problem, suggestion
from edibatch.edi import dates
from edibatch.edi.notation import Fields
from edibatch.edi.schema.model import ElementDefinition, Rule, SegmentDefinition
from edibatch.edi.standards.rules import StandardRules

SEPARATORS = COMPONENT + REPETITION
NUMBERS = {
    **dict.fromkeys(["N", *(f"N{places}" for places in range(10))], re.compile(r"-?([0-9]+)()")),
    "R": re.compile(r"-?(?=\.?[0-9])([0-9]*+)\.?([0-9]*+)(?:E-?[0-9]{1,3})?"),
    "n": re.compile(r"-?(?=[.,]?[0-9])([0-9]*+)[.,]?([0-9]*+)"),
}
_SMALL_LETTER = re.compile("[a-z]")
_DIGIT = re.compile("[0-9]")
_USUAL_NOTATION = {ord(COMPONENT): ":", ord(REPETITION): "^"}
_SHOWN = {code: f"\\x{code:02x}" for code in (*range(32), 127)} | _USUAL_NOTATION
_KEPT_CHARACTERS = 1000
_SHOWN_CHARACTERS = 60
_REMEMBERED = 10_000


class Fault(NamedTuple):
    """A problem that does not know its segment's place yet."""

    code: str
    element: str
    message: str
    value: str | None = None
    remedy: str | None = None

    def at(self, tag: str, position: int, loop: str | None = None) -> Problem:
        code, element, message, value, remedy = self
        value = value and value[:_KEPT_CHARACTERS].translate(_USUAL_NOTATION)
        return Problem(code, message, remedy, segment=tag, position=position, element=element, value=value, loop=loop)


def shown(value: str) -> str:
    """A value as a message quotes it."""
    cut = value if len(value) <= _SHOWN_CHARACTERS else value[: _SHOWN_CHARACTERS - 3] + "..."
    return f'"{cut.translate(_SHOWN)}"'


def date_form(element: ElementDefinition) -> str | None:
    """The form of a DT or TM element."""
    if element.type == "DT":
        return "CCYYMMDD" if element.least > 6 else "YYMMDD" if element.most < 8 else dates.DATE
    return dates.TIME if element.type == "TM" else None


class _Names(NamedTuple):
    """Makes the names of a segment's elements (`PO1`, width 2) or of a composite's components (`NAD02-`, width 1)."""

    prefix: str
    width: int

    def of(self, position: int) -> str:
        return f"{self.prefix}{position:0{self.width}}"

    def listed(self, positions: Sequence[int], word: str) -> str:
        *others, last = map(self.of, positions)
        return f"{', '.join(others)} {word} {last}" if others else last


@cache
def _element_names(tag: str) -> _Names:
    return _Names(tag, 2)


Code = tuple[str, str]
"""A listed code that was used, after its element's id. One that gave the form of a date comes after DATE_FORM."""
DATE_FORM = "date form"


class Found(NamedTuple):
    """Filled in while a segment is checked."""

    faults: list[Fault]
    codes: set[Code]
    composites: list[tuple[ElementDefinition, int]]
    """Each composite, with the bits of its components that hold a value."""


class SegmentChecker:
    """Checks segments against their definitions, and the dates that the standard puts in them."""

    def __init__(self, standard: StandardRules, *, open: bool) -> None:
        self._standard, self._open = standard, open
        self._usage_faults: dict[tuple[SegmentDefinition | ElementDefinition, str, int], Sequence[Fault]] = {}

    def check(self, segment: SegmentDefinition | None, fields: Fields) -> tuple[Found, int]:
        """The number says which elements hold a value.

        Each defined element has the bit of its position. Bit 0 stands for all the others.
        """
        found, present = Found([], set(), []), 0
        if segment and segment.elements:
            present = self._parts(segment, segment.elements, fields, _element_names(segment.tag), 0, found)
        for dated in self._standard.dates.get(fields[0], ()):
            value = dated.value_at.value(fields)
            code = dated.code_at.value(fields) if dated.code_at else ""
            if form := dated.forms.get(code):
                found.codes.add((DATE_FORM, code))
            if value and form and not dates.matcher(form).fullmatch(value):
                name = dated.value_at.name(fields[0])
                if all(fault.element != name for fault in found.faults):
                    found.faults.append(_bad_date(name, value, form))
        return found, present

    def _parts(
        self,
        whole: SegmentDefinition | ElementDefinition,
        parts: Mapping[int, ElementDefinition],
        values: Fields,
        names: _Names,
        depth: int,
        found: Found,
    ) -> int:
        present = 0
        for position, value in enumerate(values):
            if not (position and value and (value := value.rstrip(SEPARATORS))):
                continue
            if (element := parts.get(position)) is None:
                if not (self._open or present & 1):
                    found.faults.append(_undefined(names, position, max(parts), value))
                present |= self._open or position > max(parts)
                continue
            present |= 1 << position
            if element.codes:
                found.codes.update((element.id, code) for code in value.split(REPETITION) if code in element.codes)
            if not _plainly_good(element, value):
                self._element(element, value, names.of(position), depth, found)
        # Usage and rules depend only on which positions hold a value, and few combinations occur.
        key = whole, names.prefix, present
        if (usage_faults := self._usage_faults.get(key)) is None:
            usage_faults = [*_missing(parts, present, names), *_broken_rules(whole.rules, present, names)]
            if len(self._usage_faults) < _REMEMBERED:
                self._usage_faults[key] = usage_faults
        found.faults.extend(usage_faults)
        return present

    def _element(self, element: ElementDefinition, value: str, name: str, depth: int, found: Found) -> None:
        faults = found.faults
        if element.usage == "unused":
            faults.append(Fault("unused-element", name, f"{name} must be empty, but is {shown(value)}", value))
            return
        if element.usage == "required" and not self._standard.free_form and not value.strip(" "):
            faults.append(Fault("missing-element", name, f"{_called(name, element)} is required, but blank", value))
            return
        if not (element.components or element.constrains_value):
            return
        occurrences = [value] if depth or self._standard.free_form else value.split(REPETITION)
        if len(occurrences) > element.repeat:
            message = f"{name} occurs {len(occurrences)} times; the most allowed is {element.repeat}"
            faults.append(Fault("too-many-repetitions", name, message, value))
        for occurrence in filter(None, (occurrence.rstrip(SEPARATORS) for occurrence in occurrences)):
            if element.components:
                values = ["", *occurrence.split(REPETITION if depth else COMPONENT)]
                present = self._parts(element, element.components, values, _Names(f"{name}-", 1), depth + 1, found)
                found.composites.append((element, present))
            elif COMPONENT in occurrence or REPETITION in occurrence:
                message = f"{name} {shown(occurrence)} has components, but is a simple element"
                faults.append(Fault("too-many-components", name, message, occurrence))
            elif fault := value_fault(element, occurrence, name):
                faults.append(fault)


def _plainly_good(element: ElementDefinition, value: str) -> bool:
    """Settles most values without the cost of naming them."""
    if element.usage == "unused" or element.components or not value.isprintable() or value[0] == " ":
        return False
    if element.codes:
        return value in element.codes
    if element.type == "ID" and value != value.upper():
        return False
    if element.type in ("AN", "ID", "an") or (element.type in NUMBERS and value.isdigit() and value.isascii()):
        return element.least <= len(value) <= element.most
    return False


def value_fault(element: ElementDefinition, value: str, name: str) -> Fault | None:
    """What is wrong with one simple value. A listed code is right, whatever the type and length say."""
    if value in element.codes:
        return None
    length, unit = len(value), "character"
    if number := NUMBERS.get(element.type):
        if not (match := number.fullmatch(value)):
            return _bad_number(element, value, name)
        length, unit = len(match[1]) + len(match[2]), "digit"
    elif (form := date_form(element)) and not dates.matcher(form).fullmatch(value):
        return _bad_date(name, value, form)
    elif element.type == "a" and _DIGIT.search(value):
        return Fault("not-alphabetic", name, f"{name} {shown(value)} must have no digits", value)
    if not element.least <= length <= element.most:
        has = f"{_called(name, element)} {shown(value)} has {length} {unit}{'' if length == 1 else 's'}"
        if length > element.most:
            return Fault("too-long", name, f"{has}; the most allowed is {element.most}", value)
        return Fault("too-short", name, f"{has}; the least allowed is {element.least}", value)
    if element.codes:
        # Looking for the nearest of hundreds of codes is slow, and says little of a code of two letters.
        remedy = suggestion("", element.codes) if len(element.codes) <= 30 else None
        message = f"{_called(name, element)} {shown(value)} is not one of the schema's codes"
        return Fault("unknown-code", name, message, value, remedy)
    if element.type == "ID" and _SMALL_LETTER.search(value):
        message = f"{_called(name, element)} {shown(value)} is not a code: codes are in capitals"
        return Fault("unknown-code", name, message, value, "Correct the value. In a map, upper(x) writes capitals.")
    return None


def _called(name: str, element: ElementDefinition) -> str:
    return f"{name} ({element.name})" if element.name else name


def _bad_number(element: ElementDefinition, value: str, name: str) -> Fault:
    if element.type.startswith("N") and NUMBERS["R"].fullmatch(value):
        places = int(element.type[1:] or 0)
        remedy = f"Its {places} decimal places are implied: in a map, write implied(x, {places})." if places else None
        return Fault("not-a-number", name, f"{name} {shown(value)} must be a whole number", value, remedy)
    remedy = "Correct the value. In a map, num(x) writes a number without spaces or a plus sign."
    return Fault("not-a-number", name, f"{name} {shown(value)} is not a number", value, remedy)


def _bad_date(name: str, value: str, form: str) -> Fault:
    code, reason = dates.objection(form)
    remedy = None if value.isdecimal() else "In a map, ccyymmdd(x), yymmdd(x) and hhmm(x) write the digits alone."
    return Fault(code, name, f"{name} {shown(value)} {reason}", value, remedy)


def _undefined(names: _Names, position: int, last: int, value: str) -> Fault:
    name = names.of(position)
    if position < last:
        return Fault("unused-element", name, f"{name} must be empty, but is {shown(value)}", value)
    message = f"{name} is {shown(value)}, but the schema stops at {names.of(last)}"
    if names.width == 1:
        return Fault("too-many-components", name, message, value)
    return Fault("too-many-elements", name, message, value)


def _missing(parts: Mapping[int, ElementDefinition], present: int, names: _Names) -> Iterator[Fault]:
    for position, element in parts.items():
        if element.usage == "required" and not present >> position & 1:
            name = names.of(position)
            yield Fault("missing-element", name, f"{_called(name, element)} is required")


def _broken_rules(rules: Sequence[Rule], present: int, names: _Names) -> Iterator[Fault]:
    for kind, positions in rules:
        have = [position for position in positions if present >> position & 1]
        lack = [position for position in positions if position not in have]
        first = positions[0]
        if kind == "paired" and have and lack:
            message = f"{names.listed(positions, 'and')} go together, but {names.of(lack[0])} is empty"
            yield Fault("paired-rule", names.of(lack[0]), message)
        elif kind == "required" and not have:
            yield Fault("required-rule", names.of(first), f"one of {names.listed(positions, 'or')} is required")
        elif kind == "exclusion" and len(have) > 1:
            yield Fault("exclusion-rule", names.of(have[1]), f"only one of {names.listed(have, 'and')} may be there")
        elif kind == "conditional" and first in have and lack:
            yield Fault("conditional-rule", names.of(lack[0]), f"{names.of(first)} needs {names.listed(lack, 'and')}")
        elif kind == "list" and have == [first]:
            yield Fault("list-rule", names.of(lack[0]), f"{names.of(first)} needs {names.listed(lack, 'or')}")
