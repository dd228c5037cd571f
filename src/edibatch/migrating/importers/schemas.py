"""Puts a structure into the YAML form of a schema, with each definition written once and short forms where they do."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from edibatch.migrating.importers.model import Element, Segment, Slot, segments_of

_PLAIN_WORD = re.compile(r"[^\s,]+")
_PLAIN_TAG = re.compile(r"\w+")


class SchemaWriter:
    """A tag with one layout is defined under `segments`. One with several is defined at each of its slots."""

    def __init__(self, segments: Iterable[Segment], standard: str) -> None:
        self._optional = "C" if standard == "edifact" else "O"
        self._edifact = standard == "edifact"
        self._ids: dict[Element, str] = {}
        self._elements: dict[str, Any] = {}
        layouts: dict[str, set[Segment]] = {}
        for segment in segments:
            layouts.setdefault(segment.tag, set()).add(segment)
        self._segments = {tag: self._segment(*same) for tag, same in sorted(layouts.items()) if len(same) == 1}

    def definitions(self) -> dict[str, Any]:
        """Call it last, since a structure can add to them."""
        segments = {tag: settings for tag, settings in self._segments.items() if settings}
        return _given(segments=segments, elements=dict(sorted(self._elements.items())))

    def structure(self, slots: Sequence[Slot]) -> list[Any]:
        return [self._slot(slot) for slot in slots]

    def _slot(self, slot: Slot) -> Any:
        repeat = _repeat(slot.most)
        occurs = _given(
            usage="required" if slot.least else "optional", repeat=repeat, at_least=slot.least > 1 and slot.least
        )
        if slot.segment is None:
            qualifier = _qualifier(slot.slots[0])
            first = replace(slot.slots[0], qualifier=())
            return {"loop": slot.name, **qualifier, **occurs, "structure": self.structure([first, *slot.slots[1:]])}
        tag = slot.segment.tag
        own = {} if tag in self._segments else self._segment(slot.segment)
        if own or slot.qualifier or slot.least > 1 or not _PLAIN_TAG.fullmatch(tag):
            return {"segment": tag, **_qualifier(slot), **occurs, **own}
        return _words(tag, self._usage(slot.least > 0), repeat)

    def _segment(self, segment: Segment) -> dict[str, Any]:
        elements = {} if segment.open else self._parts(segment.elements)
        return _given(name=segment.name, elements=elements, rules=" ".join(segment.rules))

    def _parts(self, parts: Sequence[Element]) -> dict[str, Any]:
        return {f"{position:02}": self._part(part) for position, part in enumerate(parts, 1)}

    def _part(self, part: Element) -> Any:
        usage, repeat = self._usage(part.required), _repeat(part.repeat)
        if part.id and (part.codes or part.components):
            shared = self._shared(replace(part, required=False, repeat=1))
            if repeat:
                return _given(use=shared, name=part.name, usage=usage, repeat=repeat)
            return _words(usage, shared, part.name)
        if part.type and (length := self._length(part)) and not (part.codes or repeat):
            return _words(
                usage, part.type + ("" if self._edifact and part.least in (1, part.most) else " ") + length, part.name
            )
        return _given(name=part.name, usage=part.required and usage, repeat=repeat, **self._content(part)) or usage

    def _shared(self, part: Element) -> str:
        unnamed = replace(part, name="")
        if unnamed not in self._ids:
            content = {**_given(name=part.name), **self._content(part)}
            # A schema that was edited for a partner may hold several forms of one element.
            key = part.id if part.id not in self._elements else f"{part.id}_{len(self._elements) + 1}"
            self._ids[unnamed], self._elements[key] = key, content
        return self._ids[unnamed]

    def _content(self, part: Element) -> dict[str, Any]:
        return _given(
            type=part.type,
            length=self._length(part),
            codes=_codes(part.codes),
            components=self._parts(part.components),
            rules=" ".join(part.rules),
        )

    def _length(self, part: Element) -> str:
        if part.most is None:
            return f"{part.least}.." if part.least > 1 else ""
        if part.least == part.most:
            return str(part.most)
        return f"..{part.most}" if self._edifact and part.least == 1 else f"{part.least}/{part.most}"

    def _usage(self, required: bool) -> str:
        return "M" if required else self._optional


def whole_schema(slots: Sequence[Slot], standard: str, **heading: str) -> dict[str, Any]:
    """A schema that needs no other file."""
    writer = SchemaWriter(segments_of(slots), standard)
    return {"standard": standard, **heading, "structure": writer.structure(slots), **writer.definitions()}


def _qualifier(slot: Slot) -> dict[str, Any]:
    return _given(**{"level" if slot.segment and slot.segment.tag == "HL" else "qualifier": _codes(slot.qualifier)})


def _codes(codes: Sequence[str]) -> str | list[str]:
    return " ".join(codes) if all(map(_PLAIN_WORD.fullmatch, codes)) else list(codes)


def _repeat(most: int | None) -> str:
    return "many" if most is None else "" if most == 1 else str(most)


def _words(*words: str) -> str:
    return " ".join(filter(None, words))


def _given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}
