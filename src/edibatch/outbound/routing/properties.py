"""The properties that documents and interchanges have, and BizTalk's names for them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from edibatch.config import Configuration
from edibatch.core.columns import is_constant
from edibatch.core.documents import Chunk, Property, ValueType
from edibatch.edi import ENVELOPE_PROPERTIES, STANDARDS

SOURCE = "edibatch.source"
"""Where a document came from, for chunks that join several files."""

TO_BE_BATCHED = "edi.tobebatched"
PARTNER = ("partner", "edi.destinationpartyname", "edi.destinationpartyid")
BATCH = ("batch", "edi.batchname", "edi.batchid", "edi.batchids")
PARTY = PARTNER[1:]
"""BizTalk's ways to address a partner, with which no filter can keep a document from it."""
ENCODING = ("edi.encodingtype", "edi.batchencodingtype")
ENCODINGS = {name: standard.biztalk_encoding for name, standard in STANDARDS.items()}
TEST_FLAGS = {"isa15": "T", "unb11": "1"}
"""The fields by which an incoming envelope says that it is a test, each with the value that does."""
FLAGS = (TO_BE_BATCHED, "edi.toberouted", "edi.batchitemvalidationfailure")
ALIASES = {"bts.receiveportname": "inbox"}
OF_KIND = ("standard", "type", "version")
GIVEN = (*OF_KIND, "map", "key", "inbox")
"""The engine says what these are. Nothing else may."""

Types = dict[str, ValueType | None]

_BIZTALK: Types = {
    **dict.fromkeys(PARTNER + BATCH + ENCODING),
    **dict.fromkeys(FLAGS, "boolean"),
    "partner": "text",
    "batch": "text",
    "edi.batchencodingtype": "text",
}
INTERCHANGE_TYPES: Types = {**_BIZTALK, "standard": "text", "test": "boolean"}


def canonical(name: str) -> str:
    name = name.strip().lower()
    return ALIASES.get(name, name)


def document_types(configuration: Configuration, of_maps: Mapping[str, Mapping[str, ValueType]] | None = None) -> Types:
    """Every property that something declares. A map's have no known type until its sources have been opened."""
    settings = configuration.settings
    texts = [*GIVEN, *ENVELOPE_PROPERTIES, *settings.properties]
    texts += [name for inbox in settings.inboxes.values() for name in inbox.properties]
    types: Types = {canonical(name): "text" for name in texts}
    for each in configuration.maps.values():
        for name in each.property_names:
            type_ = (of_maps or {}).get(each.name, {}).get(name)
            types[name] = type_ if types.get(name, type_) == type_ else None
    return {**types, **_BIZTALK}


def constants(values: Mapping[str, str], count: int) -> dict[str, Property]:
    return {canonical(name): Property([value] * count) for name, value in values.items()}


def column(chunk: Chunk, name: str) -> Property | None:
    """A property of each document, or None if the whole chunk lacks it."""
    if name == "key":
        return Property(chunk.keys)
    if name in OF_KIND:
        if is_constant(chunk.kinds):
            return Property([getattr(chunk.kinds[0], name) or None] * len(chunk))
        return Property([getattr(kind, name) or None for kind in chunk.kinds])
    return chunk.properties.get(name)


def inbox_of(chunk: Chunk) -> str | None:
    """A chunk never mixes inboxes."""
    return chunk.properties["inbox"].values[0] if "inbox" in chunk.properties else None


def with_constants(chunk: Chunk, values: Mapping[str, str]) -> Chunk:
    return replace(chunk, properties={**chunk.properties, **constants(values, len(chunk))})


def source_of(chunk: Chunk, index: int) -> str:
    named = chunk.properties.get(SOURCE)
    return (named and named.values[index]) or chunk.source


def as_flag(text: str | None) -> bool | None:
    """None for anything that is neither."""
    return {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}.get(
        (text or "").strip().lower()
    )


def encodings(standards: Sequence[str]) -> dict[str, Property]:
    """BizTalk names a standard by a number in one property, and by a word in the other."""
    numbers = [ENCODINGS.get(standard) for standard in standards]
    words = [number and standard.upper() for number, standard in zip(numbers, standards, strict=True)]
    return dict(zip(ENCODING, (Property(numbers, "number"), Property(words)), strict=True))


def of_ids(ids: Sequence[str | None]) -> Property:
    """BizTalk's ids are numbers, and its users' filters compare them so."""
    return Property(ids, "number" if all(each is None or each.isdecimal() for each in ids) else "text")
