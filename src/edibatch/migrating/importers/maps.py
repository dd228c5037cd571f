"""Makes a map and its schema from an edimap, with the sources that the SSIS EDI Destination has as inputs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from edibatch.data.sources import ROW
from edibatch.migrating.importers.edimap import Edimap
from edibatch.migrating.importers.model import Conversion, Element, Segment, Slot
from edibatch.migrating.importers.naming import safe_name, sql_keywords
from edibatch.migrating.importers.schemas import whole_schema

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_LOOKS_LIKE_A_KEY = re.compile(r"(?:^|[-_. ])(?i:id|key|no|nr|num|number)$|[a-z](?:Id|ID|Key|No|Nr|Num|Number)$")
_MAP_VARIABLES = frozenset(["position", "now", "level_count"])
_ENVELOPE_TAGS = ("ISA", "GS", "ST", "UNB", "UNG", "UNH")
_SEPARATORS = ("element", "component", "subcomponent")
_ANY_ROW = "id"
"""The column of a source that has no fields. A row of it must not be blank."""


@dataclass(frozen=True, slots=True)
class _Source:
    name: str
    columns: Iterator[str]
    """Taken one by one, as the templates are written."""
    visible: frozenset[str]
    """In lower case, its own columns and all else that a placeholder here can name."""
    shadowed: frozenset[str]
    """The names that mean something else further out. A source that lacked such a column would go unnoticed."""


def convert_edimap(edimap: Edimap, name: str) -> Conversion:
    title, slots, notes = edimap.title or name, edimap.slots, list(edimap.notes)
    while len(slots) == 1 and slots[0].most == 1 and len(slots[0].slots) == 1:
        slots = slots[0].slots
    if len(slots) == 1 and slots[0].most != 1:
        # Each pass of a node that is the whole message stands alone, so it is a document.
        top, slots = slots[0], _one_pass(slots[0])
        title = top.name
        if top.most:
            notes.append(f"Each {title} is a document. For at most {top.most} a file, set `documents` on the batch.")
    writer = _MapWriter(edimap.delimiters)
    source = writer.source(title, slots, _MAP_VARIABLES)
    segments = writer.items(slots, source, optional=False)
    key = next(filter(_LOOKS_LIKE_A_KEY.search, writer.sources[source.name]), ROW)
    settings = {
        "name": name,
        "standard": "custom",
        "schema": name,
        "delimiters": dict(edimap.delimiters),
        **({} if edimap.truncate else {"truncate": False}),
        "for_each": source.name,
        "key": key,
        "segments": segments,
    }
    worth = "just the row number" if key == ROW else "a guess"
    guess = (
        f"An edimap has no key, so `key: {key}` is {worth}. Before the first run, set it to the columns that identify "
        f"a row of {source.name}: that is how a document is sent only once."
    )
    notes = [guess, *notes, *writer.notes]
    return Conversion({name: whole_schema(slots, "custom")}, {name: settings}, notes, writer.sources)


class _MapWriter:
    def __init__(self, delimiters: Mapping[str, str]) -> None:
        self._delimiters = delimiters
        self._taken: Counter[str] = Counter()
        self.sources: dict[str, list[str]] = {}
        self.notes: dict[str, None] = {}

    def source(self, title: str, slots: Sequence[Slot], outer: frozenset[str]) -> _Source:
        name = _unused(safe_name(title, "rows"), self._taken)
        columns = _column_names(list(_field_paths(slots)))
        self.sources[name] = columns or [_ANY_ROW]
        if not columns:
            self.notes[
                f"{name} has no fields of its own. Give it a row for each occurrence, with any `{_ANY_ROW}`."
            ] = None
        return _Source(name, iter(columns), outer.union(map(str.lower, columns)), outer)

    def items(self, slots: Sequence[Slot], source: _Source, *, optional: bool) -> list[Any]:
        """Within an optional node all is optional here, and the schema says what must come together."""
        items: list[Any] = []
        for slot in slots:
            may_be_absent = optional or not slot.least
            if slot.most != 1:
                items.append(self._loop(slot, source, optional=may_be_absent))
            elif slot.segment is None:
                items += self.items(slot.slots, source, optional=may_be_absent)
            else:
                template = self._template(slot.segment, source)
                items.append({"optional": template} if may_be_absent and slot.segment.elements else template)
        return items

    def _loop(self, slot: Slot, parent: _Source, *, optional: bool) -> dict[str, Any]:
        source = self.source(slot.name, _one_pass(slot), parent.visible)
        return {
            "for_each": source.name,
            "separated_by": "blank_row",
            **({"optional": True} if optional else {}),
            "segments": self.items(_one_pass(slot), source, optional=False),
        }

    def _template(self, segment: Segment, source: _Source) -> str:
        if segment.tag in _ENVELOPE_TAGS:
            note = (
                "The edimap holds X12 or EDIFACT envelope segments. They are written from the rows, control numbers "
                "and counts too. To have them made for you, remove them and set `standard`, `type` and `version`."
            )
            self.notes[note] = None
        if not segment.elements:
            self.notes[f"{segment.tag} has no fields, so it is always written. A `when` can leave it out."] = None
            return segment.tag
        return segment.tag + self._delimiters["element"] + self._parts(segment.elements, source, 0)

    def _parts(self, parts: Sequence[Element], source: _Source, level: int) -> str:
        return self._delimiters[_SEPARATORS[level]].join(
            self._parts(part.components, source, level + 1) if part.components else self._placeholder(source)
            for part in parts
        )

    def _placeholder(self, source: _Source) -> str:
        column = next(source.columns)
        names = [source.name, column] if column.lower() in source.shadowed else [column]
        return "{" + ".".join(map(self._quoted, names)) + "}"

    def _quoted(self, name: str) -> str:
        return name if _IDENTIFIER.fullmatch(name) and name.lower() not in sql_keywords() else f'"{name}"'


def _one_pass(slot: Slot) -> tuple[Slot, ...]:
    return slot.slots or (replace(slot, least=1, most=1),)


def _field_paths(slots: Sequence[Slot]) -> Iterator[tuple[str, ...]]:
    """For each value of the nodes that fold into one source: its segment's tag, then the xmltags down to its own."""

    def within(parts: Sequence[Element], path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        for part in parts:
            yield from within(part.components, (*path, part.name)) if part.components else [(*path, part.name)]

    for slot in slots:
        if slot.most == 1 and slot.segment:
            yield from within(slot.segment.elements, (slot.segment.tag, slot.name))
        elif slot.most == 1:
            yield from _field_paths(slot.slots)


def _column_names(paths: Sequence[tuple[str, ...]]) -> list[str]:
    """A field's own name. Where fields share one, with its parent's before it, or else its segment's."""
    choices = [
        [re.sub(r"[^\w.-]+", "_", "_".join(parts)) for parts in (path[-1:], path[-2:], path[1:], path[:1] + path[2:])]
        for path in paths
    ]
    uses = Counter(name for names in choices for name in {name.lower() for name in names})
    taken: Counter[str] = Counter()
    return [_unused(next((name for name in names if uses[name.lower()] == 1), names[0]), taken) for names in choices]


def _unused(wanted: str, taken: Counter[str]) -> str:
    name = wanted
    while name.lower() in taken:
        taken[wanted.lower()] += 1
        name = f"{wanted}_{taken[wanted.lower()]}"
    taken[name.lower()] = 1
    return name
