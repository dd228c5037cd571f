"""The YAML form of a schema. docs/schemas.md describes it with examples.

Nearly every key is optional, because settings are laid over one another: a shared definition, then its use in a
segment, then what an extending schema changes. A key that is not set keeps what lies beneath.
"""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, GetJsonSchemaHandler, WithJsonSchema, model_validator

from edibatch.core import limits
from edibatch.core.settings import OneOrMany, Settings
from edibatch.edi.standards import StandardName

MANY = 1 << 62
"""A repeat or length without an upper limit."""

_USAGES = {"m": "required", "mandatory": "required", "o": "optional", "c": "optional", "x": "optional"}
_USAGE_WORD = r"[MOCX]|required|mandatory|optional|unused"
_TYPE = r"AN|ID|N\d?|R|DT|TM|B|an|a|n"
_LENGTH = r"\d*(?:/|\.\.)\d*|\d+"
_SHORT_ELEMENT = re.compile(
    rf"(?:(?P<usage>{_USAGE_WORD})(?: +|$))?"
    rf"(?:(?:(?P<type>{_TYPE})(?: *(?P<length>{_LENGTH}))?|(?P<use>\S+))(?: +(?P<name>.+))?)?"
)
_SHORT_NODE = re.compile(
    rf"(?P<segment>[^\s*+]+)(?:[*+](?P<qualifier>\S+))?(?: +(?P<usage>{_USAGE_WORD}))?(?: +(?P<repeat>\d+|>1|many))?"
)
_POSITION = re.compile(r"([0-9]{1,9})|[A-Za-z].*?(?:-([0-9]{1,9})|([0-9]{2}))")
_RULE_LETTERS = {"P": "paired", "R": "required", "E": "exclusion", "C": "conditional", "L": "list"}


def _usage(value: Any) -> Any:
    return _USAGES.get(value.lower(), value.lower()) if isinstance(value, str) else value


def _repeat(value: Any) -> Any:
    if isinstance(value, str) and not re.fullmatch(r"[0-9]{1,18}", value):
        if value.lower() not in ("many", ">1"):
            raise ValueError(f'"{value}" is not a number of repeats. Write a number, or many')
        return MANY
    return value


def _length(value: Any) -> Any:
    if not isinstance(value, str | int):
        return value
    if not (match := re.fullmatch(r"([0-9]{0,9})(?: *(/|\.\.|-) *([0-9]{0,9}))?", str(value))):
        raise ValueError(f'"{value}" is not a length. Write 8 (exactly), 1/30 (least and most) or ..35 (at most)')
    least = max(int(match[1] or 1), 1)
    most = int(match[3] or MANY) if match[2] else int(match[1] or 0)
    if least > most:
        raise ValueError(f'no value can have the length "{value}". Write the least first, as in 1/30')
    return least, most


def _words(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _keyed(value: Any) -> Any:
    """A list is keyed by its indexes. Keys stay as the file has them, so that a mistake can be traced to its line."""
    return dict(enumerate(value)) if isinstance(value, list) else value


def position_of(key: str | int) -> int:
    """The place that a key of `elements` or `components` stands for: `3`, `03`, `PO103` and the index 2 are all 3."""
    key = str(key + 1) if isinstance(key, int) else key
    match = _POSITION.fullmatch(key)
    number = int(match[match.lastindex or 0]) if match else 0
    if not 1 <= number <= limits.SCHEMA_ELEMENTS:
        raise ValueError(f'"{key}" is not a position. Write a number from 1 to {limits.SCHEMA_ELEMENTS}, as in 03')
    return number


def _distinct_positions(parts: dict[str | int, Any]) -> dict[str | int, Any]:
    if len(set(map(position_of, parts))) < len(parts):
        raise ValueError("two keys name the same position. Keep one")
    return parts


def parse_rule(text: str) -> tuple[str, tuple[int, ...]]:
    """`P0304` or `paired 03 04`, as its kind and the positions that it relates."""
    if match := re.fullmatch(r"([PRECL])((?:[0-9]{2}){2,})", text.upper()):
        kind, numbers = _RULE_LETTERS[match[1]], re.findall("..", match[2])
    else:
        kind, *numbers = _words(text) or [""]
    positions = tuple(int(number) if re.fullmatch("[0-9]{1,3}", number) else 0 for number in numbers)
    if kind not in _RULE_LETTERS.values() or len(set(positions)) < max(len(positions), 2) or 0 in positions:
        raise ValueError(f'"{text}" is not a rule. Write P, R, E, C or L and two or more positions, as in P0304')
    return kind, positions


def _rule(text: str) -> str:
    parse_rule(text)
    return text


def _rules(value: Any) -> Any:
    if isinstance(value, str):
        return _words(value) if re.match(r".[0-9]", value) else [value]
    return value


def _short_element(value: Any) -> Any:
    if value is None:
        return {}
    if isinstance(value, str) and (match := _SHORT_ELEMENT.fullmatch(value.strip())):
        return {key: text for key, text in match.groupdict().items() if text}
    return value


def _short_node(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (match := _SHORT_NODE.fullmatch(value.strip())):
        raise ValueError(f'"{value}" is not a segment. Write a tag, a usage and a repeat, as in REF O 12 or N1*ST M')
    return {key: text for key, text in match.groupdict().items() if text}


def _not_empty(structure: tuple[Any, ...]) -> tuple[Any, ...]:
    if not structure:
        raise ValueError("it needs at least one segment")
    return structure


def _short_change(value: Any) -> Any:
    if isinstance(value, str) and (match := _SHORT_NODE.fullmatch(f"_ {value.strip()}")):
        return {key: match[key] for key in ("usage", "repeat") if match[key]}
    return value


class _Or:
    """Tells an editor that a value has a short form too, of these JSON types."""

    def __init__(self, *types: str) -> None:
        self._types = list(types)

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [handler(schema), {"type": self._types}]}


_Text = WithJsonSchema({"type": ["string", "integer"]})
Usage = Annotated[Literal["required", "optional", "unused"], BeforeValidator(_usage), _Text]
ElementType = Literal[
    "AN", "ID", "R", "DT", "TM", "B", "N", "N0", "N1", "N2", "N3", "N4", "N5", "N6", "N7", "N8", "N9", "a", "n", "an"
]
Repeat = Annotated[int, Field(ge=1), BeforeValidator(_repeat), _Text]
Length = Annotated[tuple[int, int], BeforeValidator(_length), _Text]
Codes = Annotated[tuple[str, ...], BeforeValidator(_words, json_schema_input_type=str | list[str])]
Rules = Annotated[
    tuple[Annotated[str, AfterValidator(_rule)], ...], BeforeValidator(_rules, json_schema_input_type=str | list[str])
]
AnyElement = Annotated["ElementSettings", BeforeValidator(_short_element), _Or("string", "null")]
Parts = Annotated[
    dict[str | int, AnyElement], BeforeValidator(_keyed), AfterValidator(_distinct_positions), _Or("array")
]
AnyNode = Annotated["NodeSettings", BeforeValidator(_short_node), _Or("string")]
Structure = Annotated[tuple[AnyNode, ...], AfterValidator(_not_empty)]


class ElementSettings(Settings):
    """An element, a component or a subcomponent. In short: `M AN 1/22 Order number`, `C an..35` or `M 373`."""

    use: str | None = None
    """The shared definition, a key of the top-level `elements`, that the other keys are laid over."""
    name: str | None = None
    """What people call it."""
    usage: Usage | None = None
    """required (M), optional (O, C or X; the default) or unused."""
    type: ElementType | None = None
    """X12's AN, ID, N0 to N9, R, DT, TM or B, or EDIFACT's a, n or an. Without one, any text passes."""
    length: Length | None = None
    """`8` (exactly), `1/30` (least and most) or `..35`. The sign and decimal mark of a number do not count."""
    codes: Codes | None = None
    """The only values allowed: a list, or text with spaces between them. An empty list allows any."""
    repeat: Repeat | None = None
    """How many times an element may occur, joined by the repetition separator: a number, or many. Default 1."""
    components: Parts | None = None
    """Makes it a composite: a list, or by position. In a custom format, a component's components are subcomponents."""
    rules: Rules | None = None
    """Relations between its components, as P0304."""


class SegmentSettings(Settings):
    """What a segment holds."""

    name: str | None = None
    """What people call it."""
    elements: Parts | None = None
    """A list, or by position (`03` or `BEG03`). Without this key, any elements pass."""
    rules: Rules | None = None
    """Relations between its elements: P (paired), R (required), E (exclusion), C (conditional) or L (list).

    They add to the rules beneath, unless the list is empty.
    """


class PlaceSettings(SegmentSettings):
    """What can be said of one place in the structure. `elements` and `rules` are laid over the segment's definition."""

    usage: Usage | None = None
    """required (M), optional (O or C; the default) or unused."""
    repeat: Repeat | None = None
    """The most times it may occur in a row: a number, or many. Default 1."""
    at_least: Annotated[int, Field(ge=1)] | None = None
    """The fewest times it must occur, where that is more than once."""
    structure: Structure | None = None
    """A loop's segments and loops, in order. The first one starts each pass."""


class ChangeSettings(PlaceSettings):
    """A change to one place in the extended structure. In short: `required`, `unused` or `M 3`."""

    after: str | None = None
    """Adds the segment or loop, which the extended schema does not have there, after this neighbour."""


class NodeSettings(PlaceSettings):
    """A place for a segment or a loop. In short, for a segment: `BEG M`, `REF O 12` or `DTM*002 M`."""

    segment: str | None = None
    """The segment's tag."""
    loop: str | None = None
    """What the loop is called, as N1 or SG2."""
    qualifier: Codes | None = None
    """Takes only segments (of a loop, first segments) that have one of these values."""
    qualifier_at: Annotated[str, Field(pattern=r"^0?[1-9][0-9]?(-0?[1-9][0-9]?)?$")] | None = None
    """Where the qualifier is: `02`, or `02-1` for a component. Default: the first value; in HL, the level code."""
    level: Codes | None = None
    """Takes only HL segments, or loops that start with one, of these levels."""

    @model_validator(mode="after")
    def _segment_or_loop(self) -> Self:
        if (self.segment is None) == (self.loop is None):
            raise ValueError("each item needs either `segment` or `loop`")
        if (self.loop is None) != (self.structure is None):
            raise ValueError("`loop` and `structure` go together")
        if self.level and self.qualifier:
            raise ValueError("`level` is HL's qualifier. Keep one of `level` and `qualifier`")
        return self


class HeadingSettings(Settings):
    """The keys that say which documents a schema is for."""

    name: str | None = None
    """What maps, partners and other files call it. Default: its path in schemas/ without .yaml, as d96a/ORDERS."""
    standard: StandardName | None = None
    """x12, edifact or custom."""
    type: str | None = None
    """The document type, as 850 or ORDERS."""
    version: str | None = None
    """How the documents' version starts: 004010 also fits 004010VICS, and D:96A fits D:96A:UN:EAN008. Default: any."""
    extends: str | None = None
    """The schema that this one is laid over. It gives whatever is not set here."""
    default: bool | None = None
    """Whether it applies to every document it fits, though nothing names it. Default: true, unless it extends."""


class SchemaSettings(HeadingSettings):
    """One file in schemas/. With neither `structure` nor `extends`, it only holds definitions for other files."""

    open: bool | None = None
    """Lets segments, elements and components that the schema does not mention pass. Default false."""
    numbered_levels: bool | None = None
    """Demands that HL01 (or CPS01) counts 1, 2, 3. By default it need only be unique."""
    definitions: OneOrMany[str] = ()
    """The names of other files, whose `elements` and `segments` lie beneath this file's."""
    elements: dict[str, AnyElement] = Field(default_factory=dict)
    """Shared element and composite definitions, by any id, for `use`."""
    segments: dict[str, SegmentSettings] = Field(default_factory=dict)
    """Segment definitions, by tag."""
    structure: Structure | None = None
    """The document's segments and loops in order, without ST and SE or UNH and UNT."""
    change: dict[str, Annotated[ChangeSettings, BeforeValidator(_short_change), _Or("string", "integer")]] = Field(
        default_factory=dict
    )
    """Changes to the extended structure, by path: `CUR`, `PO1/PID`, `N1*ST/N4`, or `TAX#2` for the second TAX."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.structure and not (self.standard or self.extends):
            raise ValueError("a schema needs `standard`: x12, edifact or custom")
        if self.change and not self.extends:
            raise ValueError("`change` needs `extends`, to say what is changed")
        if self.type and not (self.structure or self.extends):
            raise ValueError("a schema with a `type` needs `structure` or `extends`")
        return self
