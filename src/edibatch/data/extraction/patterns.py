"""Reads a template backwards: its literals select a segment, and its placeholders name columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION
from edibatch.core.problems import ConfigError, Problem
from edibatch.data.expression.values import PLACES
from edibatch.data.extraction.conversions import FUNCTIONS, Conversion
from edibatch.data.extraction.model import Field, Pattern, Position, Qualifier
from edibatch.data.mapping.template import Notation, Part, Placeholder, Separator, parse_template

_COLUMN = re.compile(r'([^\W\d]\w*)|"([^"]+)"')
_CONSTANT = re.compile(r"'((?:[^']|'')*)'")
_CALL = re.compile(r"(\w+)\s*\(\s*(.*?)\s*(?:,\s*(\d+)\s*)?\)", re.DOTALL)
_QUALIFIER = re.compile(r"qualifier\s*\(\s*'([^']+)'\s*,\s*(.*?)\s*\)", re.IGNORECASE | re.DOTALL)
_USE_VALUES = "Read the element into a column, and work on that column under `values`."


def parse_pattern(text: str, notation: Notation, place: str) -> Pattern:
    """Raises ConfigError, without a place."""
    template = parse_template(text, notation)
    literals: dict[Position, str] = {}
    fields: list[Field] = []
    qualifiers: list[tuple[str, Qualifier]] = []
    for position, parts in _values(template.parts[1:]):
        texts = [_literal(part) for part in parts]
        if None not in texts:
            literals[position] = "".join(filter(None, texts)).strip(" ")
        elif len(parts) > 1 or not isinstance(parts[0], Placeholder):
            raise _bad(f"`{text}` has a placeholder that shares its element with other text", _USE_VALUES)
        elif call := _QUALIFIER.fullmatch(parts[0].expression):
            qualifiers.append((_field(call[2], position).column, Qualifier(call[1], position)))
        else:
            fields.append(_field(parts[0].expression, position))
    for column, qualifier in qualifiers:
        _attach(qualifier, column, fields)
    return Pattern(place, template.tag, _label(template.parts, notation), literals, tuple(fields))


def with_pairs(pattern: Pattern) -> Pattern:
    """The pattern with its last two elements as the pair that repeats."""
    last = max((each.position.element for each in pattern.fields), default=0)
    if not any(each.position.element == last - 1 for each in pattern.fields):
        remedy = "End it with the two placeholders, as in SDQ*{uom}*92*{store}*{num(qty)}."
        raise _bad("a template with `pairs` must end with a pair", remedy)
    return replace(pattern, pairs_from=last - 1)


def _values(parts: Sequence[Part]) -> Iterator[tuple[Position, list[Part]]]:
    """Each value that the template fills, with its parts."""
    for number, element in enumerate(_split(parts, ELEMENT)):
        repetitions = _split(element, REPETITION)
        for repetition, occurrence in enumerate(repetitions, len(repetitions) > 1):
            components = _split(occurrence, COMPONENT)
            for component, value in enumerate(components, len(components) > 1):
                if value:
                    yield Position(number, component, repetition), value


def _split(parts: Sequence[Part], character: str) -> list[list[Part]]:
    pieces: list[list[Part]] = [[]]
    for part in parts:
        if isinstance(part, Separator) and part.character == character:
            pieces.append([])
        else:
            pieces[-1].append(part)
    return pieces


def _literal(part: Part) -> str | None:
    """A constant in braces, such as {':'}, is literal text too."""
    if isinstance(part, Placeholder):
        constant = _CONSTANT.fullmatch(part.expression)
        return constant[1].replace("''", "'") if constant else None
    return str(part)


def _field(expression: str, position: Position) -> Field:
    conversion, required, inner = Conversion(), False, expression
    while call := _CALL.fullmatch(inner):
        name, places = call[1].lower(), call[3]
        if name == "required" and places is None:
            required = True
        elif name in FUNCTIONS and FUNCTIONS[name].takes_places == (places is not None) and int(places or 0) <= PLACES:
            # The outermost function wrote the element, as in fixed(num(x), 2).
            conversion = conversion if conversion.function else Conversion(name, int(places or 0))
        else:
            break
        inner = call[2]
    if not (column := _COLUMN.fullmatch(inner)):
        remedy = f"It takes a column's name, alone or in {', '.join(FUNCTIONS)} or required. {_USE_VALUES}"
        raise _bad(f"{{{expression}}} cannot be read backwards", remedy)
    return Field(column[1] or column[2], position, conversion, required)


def _attach(qualifier: Qualifier, column: str, fields: list[Field]) -> None:
    """Gives the qualifier to the nearest placeholder of its column."""
    candidates = [each for each in fields if each.column.lower() == column.lower() and not each.qualifier]
    if not candidates:
        remedy = f"Write both, as in {{qualifier('{qualifier.code}', {column})}}*{{{column}}}."
        raise _bad(f"the qualifier of {column} has no placeholder {{{column}}} beside it", remedy)
    nearest = min(candidates, key=lambda each: abs(each.position.element - qualifier.position.element))
    fields[fields.index(nearest)] = replace(nearest, qualifier=qualifier)


def _label(parts: Sequence[Part], notation: Notation) -> str:
    """The template without its placeholders."""
    written = {separator: text for text, separator in notation.separators.items()}
    texts = [written[part] if isinstance(part, Separator) else _literal(part) or "" for part in parts]
    return "".join(texts).rstrip("".join(notation.separators))


def _bad(message: str, remedy: str) -> ConfigError:
    return ConfigError(Problem("bad-template", message, remedy))
