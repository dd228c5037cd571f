"""The YAML form of a map and of a variant."""

from __future__ import annotations

import codecs
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, GetJsonSchemaHandler, model_validator

from edibatch.core import limits
from edibatch.core.documents import RESERVED
from edibatch.core.settings import Duration, OneOrMany, Settings
from edibatch.data.mapping.sending import AfterState, MissingRows
from edibatch.edi import StandardName

_LOOP_KEYS = ("match", "separated_by", "unmatched", "where", "order_by", "totals", "values")


def _pairs(value: Any) -> Any:
    value = [value] if isinstance(value, str) else value
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return {name: name for name in value}
    return value


def _several(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _codec(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name} is no encoding. Write one such as utf-8, latin-1 or cp1252") from None
    return codecs.lookup(name).name


Name = Annotated[str, Field(min_length=1, max_length=200)]
Match = Annotated[dict[str, str], BeforeValidator(_pairs, json_schema_input_type=str | list[str] | dict[str, str])]


class ItemSettings(Settings):
    """A segment, a block or a loop. Plain text is a segment's template."""

    id: str | None = None
    """A name by which a variant can replace or remove this item, or add others after it."""
    segment: str | None = None
    """A segment's template, for one that needs an `id` or a `when`."""
    optional: str | bool | None = None
    """A template that is left out when its placeholders are all empty. On a loop, true: it may write nothing."""
    when: str | None = None
    """A condition on the enclosing level, without which the item is left out."""
    level: str | None = None
    """Starts the block, or each pass, with an HL segment of this level code, or in EDIFACT with a CPS."""
    own: bool = False
    """With `combine`: this block is what each document writes for itself. The levels around it are shared."""
    for_each: str | None = None
    """The source whose rows the loop runs over."""
    match: Match = Field(default_factory=dict)
    """Which rows belong to the parent: a shared column, a list of them, or {child_column: parent_column}."""
    separated_by: Literal["blank_row"] | None = None
    """In place of `match`: rows are taken in source order, and a blank row ends each parent's."""
    unmatched: Literal["ignore"] | None = None
    """`ignore` says that rows which match no parent are expected. Otherwise they suspend the documents beside them."""
    key: OneOrMany[str] = ()
    """Rows that share these columns make one pass. Without `for_each`, the rows are the parent's."""
    where: str | None = None
    """A condition that rows must meet. With an aggregate or a nested loop's total, one that passes must meet."""
    order_by: OneOrMany[str] = ()
    """Expressions, each with an optional `desc`. The default is source order."""
    values: dict[str, str] = Field(default_factory=dict)
    """Names for expressions, which the loop and all within it can use."""
    totals: dict[str, str] = Field(default_factory=dict)
    """Aggregates over the loop's written passes, which the enclosing level can use by these names."""
    segments: tuple[ItemSettings, ...] | None = None
    """The items of the block, or of each pass."""

    @property
    def is_loop(self) -> bool:
        return bool(self.for_each or self.key)

    @property
    def may_be_empty(self) -> bool:
        return str(self.optional).lower() in ("true", "yes")

    @model_validator(mode="before")
    @classmethod
    def _from_template(cls, data: Any) -> Any:
        if data is None:
            raise ValueError("this item is empty")
        return {"segment": data} if isinstance(data, str) else data

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        described = handler(schema)
        handler.resolve_ref_schema(described)["type"] = ["object", "string"]
        return described

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if self.is_loop:
            return self._is_a_loop()
        if stray := next((key for key in _LOOP_KEYS if getattr(self, key)), None):
            raise ValueError(f"`{stray}` belongs to a loop, which has `for_each` or `key`")
        if self.segments is not None or self.level is not None:
            if self.segment is not None or self.optional is not None:
                raise ValueError(
                    "a block has `segments`, and is left out by `when`. It takes no `segment` or `optional`"
                )
        elif (self.segment is None) == (self.optional is None) or self.may_be_empty:
            raise ValueError("an item needs one of `segment: TEMPLATE`, `optional: TEMPLATE` and `segments`")
        return self

    def _is_a_loop(self) -> Self:
        if self.segment is not None or not (self.segments or self.totals or self.level is not None):
            raise ValueError("a loop needs `segments`, with a list of its items")
        if not self.may_be_empty and str(self.optional).lower() not in ("none", "false", "no"):
            raise ValueError("on a loop, `optional` is true or false")
        if self.match and self.separated_by:
            raise ValueError("a loop takes `match` or `separated_by`, not both")
        if not self.for_each and (self.match or self.separated_by or self.unmatched):
            raise ValueError("`match`, `separated_by` and `unmatched` need `for_each`")
        return self


Items = Annotated[
    tuple[ItemSettings, ...], BeforeValidator(_several, json_schema_input_type=ItemSettings | list[ItemSettings])
]


class DelimiterSettings(Settings):
    """The delimiters of a custom format, in its templates and in its files."""

    element: str = Field(min_length=1)
    """Between elements."""
    segment: str = Field(min_length=1)
    """After each segment."""
    component: str = ""
    """Between components."""
    subcomponent: str = ""
    """Between subcomponents."""
    release: str = ""
    """Before a delimiter that is data."""

    @model_validator(mode="after")
    def _are_distinct(self) -> Self:
        given = [each for each in (self.element, self.segment, self.component, self.subcomponent, self.release) if each]
        if any(a in b for i, a in enumerate(given) for j, b in enumerate(given) if i != j):
            raise ValueError("the delimiters must all differ, and none may be part of another")
        if any(each.isalnum() or each == " " for each in given):
            raise ValueError("a letter, a digit or a space cannot be a delimiter")
        if re.search(f"[{{}}{RESERVED}]", "".join(given)):
            raise ValueError("a brace, or a control character up to \\x04, cannot be a delimiter")
        return self


def _by_name(value: Any) -> Any:
    """An expression that is given alone, or in a list, is its own name."""
    expressions = [value] if isinstance(value, str) else value
    return {str(each): each for each in expressions} if isinstance(expressions, list) else value


References = Annotated[
    dict[str, str], BeforeValidator(_by_name, json_schema_input_type=dict[str, str] | list[str] | str)
]


class AfterSettings(Settings):
    """Names the document, for the same partner, that must go first."""

    map: Name
    """The name of its map."""
    key: OneOrMany[str] = ()
    """An expression for each column of its key. The default is this map's own key."""
    state: AfterState = "delivered"
    """How far it must have got: delivered, or accepted by the partner."""


class MapSettings(Settings):
    """Turns the rows of sources into documents."""

    name: Name
    """Permanent: with the key, it is a document's identity."""
    direction: Literal["outbound"] = "outbound"
    """A map that reads a partner's documents has `inbound`, and other keys."""
    standard: StandardName
    """x12, edifact or custom."""
    type: str = ""
    """The transaction set or message type, as 850 or ORDERS."""
    version: str = ""
    """GS08, as 004010. For EDIFACT, as D:96A:UN or D:96A:UN:EAN008."""
    group: str = ""
    """GS01 or UNG01, where it is not the usual one for the type."""
    schema_name: str = Field("", alias="schema")
    """The schema that validates the documents, where it is not the one for their type and version."""
    renamed_from: OneOrMany[str] = ()
    """The names that this map had, so that what it sent under them is not sent again."""
    for_each: Name
    """The source whose rows make the documents."""
    key: OneOrMany[str] = Field(min_length=1)
    """The columns that identify a document. Rows that share them make one."""
    where: str | None = None
    """A condition that rows must meet. With an aggregate or a loop's total, one that documents must meet."""
    values: dict[str, str] = Field(default_factory=dict)
    """Names for expressions, which the whole map can use."""
    properties: dict[str, str] = Field(default_factory=dict)
    """For routing: an SQL expression for each name."""
    references: References = Field(default_factory=dict)
    """More numbers by which a document can be found: an SQL expression for each name."""
    missing_rows: MissingRows = "suspend"
    """What becomes of an unsent document whose row has gone, or no longer meets `where`: suspend, withdraw or send."""
    broadcast: bool = False
    """Lets a document that names no partner go to every partner whose filter matches it."""
    after: AfterSettings | None = None
    """Each document waits for one of another map."""
    hold_for: Duration | None = None
    """Each document waits until its values have been unchanged this long."""
    on_change: Literal["suspend", "send"] = "suspend"
    """What becomes of a document that changes after it was sent. With `send`, the map must use `send_number`."""
    repeat: str | None = None
    """A schedule. Each of its slots makes every document anew, changed or not."""
    combine: Annotated[int, Field(ge=1, le=limits.INTERCHANGE_DOCUMENTS)] | None = None
    """The most documents that are put in one transaction set. Each writes the block that has `own: true`."""
    envelope: dict[str, str] = Field(default_factory=dict)
    """An SQL expression for `group_sender` (GS02, UNG02) or `group_receiver` (GS03, UNG03)."""
    child_flag: bool = False
    """Adds HL04, which says whether a level has others under it."""
    delimiters: DelimiterSettings | None = None
    """Of a custom format."""
    encoding: Annotated[str, AfterValidator(_codec)] = "utf-8"
    """Of a custom format's files."""
    truncate: bool = True
    """False keeps a custom format's trailing empty elements."""
    segments: tuple[ItemSettings, ...]
    """Segments, blocks and loops, without the envelope, ST/SE or UNH/UNT."""


class VariantSettings(Settings):
    """Makes one partner's documents in place of its base map, under the base's identity."""

    name: str | None = None
    """Only for the reader."""
    extends: Name
    """The name of the base map."""
    partner: OneOrMany[str] = Field(min_length=1)
    """The name of the partner, or a list of them."""
    version: str | None = None
    """In place of the base's."""
    group: str | None = None
    """In place of the base's."""
    schema_name: str | None = Field(None, alias="schema")
    """In place of the base's."""
    replace: dict[str, Items] = Field(default_factory=dict)
    """By `id`, what is written in place of an item."""
    after: dict[str, Items] = Field(default_factory=dict)
    """By `id`, what is added after an item."""
    remove: OneOrMany[str] = ()
    """The `id` of each item that is left out."""
