"""Splits a segment's template into literal text, separators and placeholders."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, RESERVED, DocumentType
from edibatch.core.problems import ConfigError, Problem
from edibatch.edi import STANDARDS, usual_delimiters

_WITHIN_PLACEHOLDER = re.compile(r"'[^']*'|\"[^\"]*\"|[{}]")


class Separator(NamedTuple):
    character: str
    """In the neutral form."""
    rank: int
    """0 between elements, and higher for each separator within them."""


class Placeholder(NamedTuple):
    expression: str
    element: str
    """As `PO102`, or `NAD02-1` for a component."""
    at_release: tuple[tuple[str, str], ...] | None = None
    """If it is evaluated only when its combined set is released: the map's `values` that it uses, by name."""


Part = str | Separator | Placeholder


@dataclass(frozen=True, slots=True)
class Template:
    tag: str
    parts: tuple[Part, ...]
    """The tag is the first."""

    @property
    def placeholders(self) -> list[Placeholder]:
        return [part for part in self.parts if isinstance(part, Placeholder)]


@dataclass(frozen=True, slots=True)
class Notation:
    """How a standard's templates are written."""

    separators: dict[str, Separator]
    terminator: str
    release: str = ""
    tag: str = ".*"
    engine_writes: tuple[str, ...] = ()
    level_tag: str = ""
    """The segment that `level` writes."""


def _separators(*outermost_first: tuple[str, str]) -> dict[str, Separator]:
    return {written: Separator(neutral, rank) for rank, (written, neutral) in enumerate(outermost_first) if written}


def notation_of(kind: DocumentType) -> Notation:
    if not (layout := kind.layout):
        usual, rules = usual_delimiters(kind), STANDARDS[kind.standard].rules
        separators = _separators((usual.element, ELEMENT), (usual.repetition, REPETITION), (usual.component, COMPONENT))
        level_tag = rules.hierarchy.tag if rules.hierarchy else ""
        return Notation(separators, usual.segment, usual.release, rules.tag, rules.envelope_tags, level_tag)
    separators = _separators(
        (layout.element, ELEMENT), (layout.component, COMPONENT), (layout.subcomponent, REPETITION)
    )
    return Notation(separators, layout.segment, layout.release)


def parse_template(text: str, notation: Notation) -> Template:
    if any(character in text for character in RESERVED):
        raise _bad("the template holds a control character")
    parts: list[Part] = []
    for part in _scan(text, notation):
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        else:
            parts.append(part)
    if not parts:
        raise _bad("the template is empty")
    tag = parts[0] if isinstance(parts[0], str) and not any(isinstance(p, Placeholder) for p in parts[1:2]) else ""
    if not re.fullmatch(notation.tag, tag, re.DOTALL):
        separator = next(iter(notation.separators))
        raise _bad(f"`{text}` does not start with a segment's tag", f"Write the tag in capitals, and then {separator}.")
    if tag in notation.engine_writes:
        raise _bad(f"{tag} is written for you, with the envelope", "Remove it from the map.")
    return Template(tag, tuple(_named(parts, tag)))


def _scan(text: str, notation: Notation) -> Iterator[Part]:
    at = 0
    while at < len(text):
        step = 1
        if text.startswith(("{{", "}}"), at):
            step = 2
            yield text[at]
        elif text[at] == "{":
            step = _placeholder_end(text, at) - at
            yield Placeholder(text[at + 1 : at + step - 1].strip(), "")
        elif text[at] == "}":
            raise _bad("a } has no {", "Write }} for the brace itself.")
        elif notation.release and text.startswith(notation.release, at):
            after = at + len(notation.release)
            delimiters = (*notation.separators, notation.terminator, notation.release)
            if not (released := next((each for each in delimiters if text.startswith(each, after)), None)):
                raise _bad(
                    f"{notation.release} releases no delimiter", f"Write {notation.release * 2} for the sign itself."
                )
            step = len(notation.release + released)
            yield released
        elif written := next((each for each in notation.separators if text.startswith(each, at)), None):
            step = len(written)
            yield notation.separators[written]
        elif text[at:].rstrip("\n") == notation.terminator or text[at:] in (notation.terminator, "\n"):
            return
        else:
            yield text[at]
        at += step


def _placeholder_end(text: str, start: int) -> int:
    depth = 0
    for match in _WITHIN_PLACEHOLDER.finditer(text, start):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth:
            if not text[start + 1 : match.start()].strip():
                raise _bad("a placeholder is empty", "Put a column or an expression between the braces.")
            return match.end()
    raise _bad("a { is never closed", "Close it, and check its quotes. Write {{ for the brace itself.")


def _named(parts: Sequence[Part], tag: str) -> Iterator[Part]:
    starts = [0, *(index for index, part in enumerate(parts) if isinstance(part, Separator) and not part.rank)]
    for position, (start, end) in enumerate(zip(starts, [*starts[1:], len(parts)], strict=True)):
        element = parts[start:end]
        composite = any(isinstance(part, Separator) and part.character == COMPONENT for part in element)
        component, rank = 1, 0
        for part in element:
            if isinstance(part, Separator) and part.character == COMPONENT:
                component, rank = component + 1, part.rank
            elif isinstance(part, Separator) and part.rank < rank:
                component = 1
            name = f"{tag}{position:02}" + (f"-{component}" if composite else "")
            yield part._replace(element=name) if isinstance(part, Placeholder) else part


def _bad(message: str, remedy: str | None = None) -> ConfigError:
    return ConfigError(Problem("bad-template", message, remedy))
