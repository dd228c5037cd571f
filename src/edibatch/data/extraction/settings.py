"""The YAML form of an inbound map and of its variants."""

from __future__ import annotations

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, GetJsonSchemaHandler, model_validator

from edibatch.core.settings import Duration, OneOrMany, Settings
from edibatch.data.mapping.settings import References

Name = Annotated[str, Field(min_length=1, max_length=200)]
_TRUE, _FALSE = ("true", "yes"), ("false", "no")


def _template_in(value: str | bool | None) -> str | None:
    """`optional` and `pairs` hold either a template, or true or false."""
    return value if isinstance(value, str) and value.lower() not in _TRUE + _FALSE else None


def _is_on(value: str | bool | None) -> bool:
    return value is not None and str(value).lower() not in _FALSE


class InboundItemSettings(Settings):
    """A segment, a block or a loop. Plain text is a segment's template."""

    id: str | None = None
    """A name by which a variant can replace or remove this item, or add others after it."""
    segment: str | None = None
    """A segment's template, for one that needs an `id`, a `join` or an `into`."""
    optional: str | bool | None = None
    """A template that need not find a segment. On a block or a loop, true."""
    pairs: str | bool | None = None
    """A template whose last two elements repeat, as in SDQ. With `into`, each pair gives a row."""
    join: str | None = None
    """The text put between the values, where the template finds several segments."""
    level: str | None = None
    """Selects the HL loops with this level code, or in EDIFACT the CPS groups."""
    into: Name | None = None
    """The table that gets one row for each pass."""
    values: dict[str, str] = Field(default_factory=dict)
    """More columns for that table: an SQL expression for each name."""
    segments: tuple[InboundItemSettings, ...] | None = None
    """The items of the block, or of each pass."""

    @property
    def templates(self) -> dict[str, str]:
        """By the key that holds it. A valid item has at most one."""
        found = {"segment": self.segment, "optional": _template_in(self.optional), "pairs": _template_in(self.pairs)}
        return {key: text for key, text in found.items() if text is not None}

    @property
    def is_optional(self) -> bool:
        return _is_on(self.optional)

    @property
    def has_pairs(self) -> bool:
        return _is_on(self.pairs)

    @model_validator(mode="before")
    @classmethod
    def _from_template(cls, data: Any) -> Any:
        if data is None:
            raise ValueError("this item is empty")
        if isinstance(data, dict) and "for_each" in data:
            raise ValueError("an inbound map has no `for_each`. A loop has `into`, with the table for its rows")
        return {"segment": data} if isinstance(data, str) else data

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        described = handler(schema)
        handler.resolve_ref_schema(described)["type"] = ["object", "string"]
        return described

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        is_block = bool(self.segments) or self.level is not None
        if len(self.templates) + is_block != 1:
            raise ValueError("an item needs one of `segment: TEMPLATE`, `optional: TEMPLATE` and `segments`")
        if self.values and not self.into:
            raise ValueError("`values` belongs to a loop, which has `into`")
        if is_block and (self.join is not None or self.has_pairs) and len(self.segments or ()) != 1:
            raise ValueError("`join` and `pairs` belong to one template: write `segment: TEMPLATE` beside them")
        if self.join is not None and (self.into or self.has_pairs):
            raise ValueError("`join` makes one text of several segments, so it takes no `into` or `pairs`")
        return self


def _several(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Items = Annotated[
    tuple[InboundItemSettings, ...],
    BeforeValidator(_several, json_schema_input_type=InboundItemSettings | list[InboundItemSettings]),
]


class InboundMapSettings(Settings):
    """Turns a partner's documents into rows."""

    name: Name
    """What ports and commands call it."""
    direction: Literal["inbound"]
    """inbound."""
    standard: str
    """x12 or edifact."""
    type: str
    """The transaction set or message type, as 850 or ORDERS."""
    version: str = ""
    """Takes only documents of this version, as 004010 or D:96A. Without it, any."""
    partner: OneOrMany[str] = ()
    """Takes only these partners' documents. Without it, those of every partner that has no map of its own."""
    schema_name: str = Field("", alias="schema")
    """The schema that validates the documents, where it is not the one for their type and version."""
    into: Name
    """The table that gets one row for each document."""
    key: OneOrMany[str] = ()
    """The columns that identify a document. A second document with the same key is suspended as a duplicate."""
    references: References = Field(default_factory=dict)
    """More numbers by which a document can be found: for each name, a column of its row."""
    renamed_from: OneOrMany[str] = ()
    """Its earlier names. It takes over their documents and rows."""
    duplicates_within: Duration = timedelta(days=90)
    """How long a key or a content counts as taken."""
    values: dict[str, str] = Field(default_factory=dict)
    """More columns: for each name, SQL over the columns and the envelope's fields."""
    ignore: OneOrMany[str] = ()
    """Segments, loops and levels that are left unread on purpose: a tag, a template such as N1*BT, or a level code."""
    segments: tuple[InboundItemSettings, ...]
    """Segments, blocks and loops, without the envelope, ST/SE or UNH/UNT."""


class InboundVariantSettings(Settings):
    """Reads one partner's documents in place of its base map, into the base's tables."""

    name: str | None = None
    """Only for the reader."""
    direction: Literal["inbound"] = "inbound"
    """inbound."""
    extends: Name
    """The name of the base map."""
    partner: OneOrMany[str] = Field(min_length=1)
    """The name of the partner, or a list of them."""
    version: str | None = None
    """In place of the base's."""
    schema_name: str | None = Field(None, alias="schema")
    """In place of the base's."""
    replace: dict[str, Items] = Field(default_factory=dict)
    """By `id`, what is read in place of an item."""
    after: dict[str, Items] = Field(default_factory=dict)
    """By `id`, what is added after an item."""
    remove: OneOrMany[str] = ()
    """The `id` of each item that is left out."""
    ignore: OneOrMany[str] = ()
    """Added to the base's."""
