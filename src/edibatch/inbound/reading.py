"""Checks a partner's documents against their schema, and reads them with their map. It touches no ledger."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple, Self

from xxhash import xxh3_128_hexdigest

from edibatch.config import Configuration
from edibatch.core import limits
from edibatch.core.columns import group_indexes, take
from edibatch.core.documents import Chunk, DocumentType
from edibatch.core.problems import ConfigError, Problem, new_faults
from edibatch.data.extraction import DocumentRows, InboundMap
from edibatch.data.extraction.cells import Unread
from edibatch.data.extraction.computed import lookup_columns
from edibatch.data.extraction.model import choose_map
from edibatch.data.extraction.reader import RowReader, document_keys
from edibatch.edi import is_business_answer, quoted, reference_texts
from edibatch.edi.references import with_references
from edibatch.edi.schema import Validator
from edibatch.edi.tolerance import Tolerance

NO_MAP = "no-map"
Problems = dict[int, Sequence[Problem]]

_HARMLESS = (
    "outside-character-set",
    *(f"too-short {tag}" for tag in ("ISA", "GS", "ST")),
    *(f"{code} {tag}" for code in ("too-short", "too-long", "not-a-date") for tag in ("UNB", "UNG")),
)
"""Faults that real partners' envelopes often have, and that leave no doubt about the data. They are only noted."""

_KEY_START = 100


class Checked(NamedTuple):
    faults: Problems
    """By index, why a document is rejected."""
    notes: Problems
    """By index, the faults that the partner tolerates."""

    def within(self, indexes: range) -> Checked:
        """Those of some documents, counted from the first of them."""
        return Checked(
            *({at - indexes.start: each[at] for at in indexes if at in each} if each else {} for each in self)
        )


@dataclass
class Reading:
    """What a map makes of some documents of one kind."""

    map: InboundMap | None
    keys: Sequence[str | None]
    """None where the map gives none."""
    rows: DocumentRows | None = None
    problems: Problems = field(default_factory=dict)
    unread: set[Unread] = field(default_factory=set)


class DocumentReader:
    """For one pass, or one command."""

    def __init__(self, configuration: Configuration, now: datetime) -> None:
        self._configuration = configuration
        self._rows = RowReader(configuration.catalog, now.astimezone(configuration.zone()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._rows.__exit__(*details)

    def map_for(self, partner: str, kind: DocumentType) -> InboundMap | None:
        return choose_map(self._configuration.inbound_maps, kind, partner)

    def check(self, partner: str | None, map: InboundMap | None, documents: Chunk) -> Checked:
        """The faults that the reader found, and those against the schema. Raises ConfigError for a bad schema."""
        found: Problems = dict(documents.problems)
        if documents.kinds[0].type:
            for index, problems in self._validator(partner, map, documents.kinds[0]).validate(documents.bodies).items():
                known = found.get(index, ())
                found[index] = [*known, *new_faults(known, problems)]
        own = self._configuration.settings.partners[partner].tolerate if partner else ()
        tolerance, checked = Tolerance([*own, *_HARMLESS]), Checked({}, {})
        for index, found_in_one in found.items():
            # The validator's remedies are for whoever wrote the document.
            faults, notes = tolerance.split([replace(problem, remedy=None) for problem in found_in_one])
            if faults:
                checked.faults[index] = faults
            if notes:
                checked.notes[index] = notes
        return checked

    def read(self, partner: str | None, map: InboundMap | None, documents: Chunk) -> Reading:
        kind, count = documents.kinds[0], len(documents)
        if map is None and is_business_answer(kind):
            return Reading(None, [None] * count)
        if map is None:
            return Reading(None, [None] * count, problems=dict.fromkeys(range(count), (_no_map(partner, kind),)))
        try:
            schema = self._validator(partner, map, kind).schema
        except ConfigError as error:
            return Reading(map, [None] * count, problems=dict.fromkeys(range(count), error.problems))
        found = self._rows.read(map, partner, schema, documents)
        keys = stored_keys(map.key, found.rows)
        for index in (index for index, key in enumerate(keys) if key is None) if map.key and None in keys else ():
            found.problems.setdefault(index, [_no_key(map)])
        return Reading(map, keys, found.rows, dict(found.problems), found.unread)

    def _validator(self, partner: str | None, map: InboundMap | None, kind: DocumentType) -> Validator:
        preferred = self._configuration.settings.partners[partner].schemas if partner else ()
        named = map.variant_for(partner).kind.schema if map else ""
        return self._configuration.schemas.validator(kind._replace(schema=named), preferred)


def document_references(documents: Chunk, reading: Reading) -> Sequence[str]:
    """For each of some documents of one kind, the text of its references, with those that its map adds."""
    texts = reference_texts(documents.kinds[0], documents.bodies)
    if not (reading.map and reading.rows):
        return texts
    cells = reading.rows.tables[0].cells
    return with_references(texts, {name: cells[column] for name, column in reading.map.references.items()})


def by_kind(documents: Chunk) -> Iterator[tuple[Sequence[int], Chunk]]:
    """The documents of each type and version, with their indexes."""
    groups: dict[DocumentType, list[int]] = {}
    for kind, indexes in group_indexes(documents.kinds).items():
        if len(indexes) == len(documents):
            yield indexes, documents
            return
        groups.setdefault(kind._replace(header=""), []).extend(indexes)
    for indexes in map(sorted, groups.values()):
        yield indexes, take(documents, indexes)


def reading_stamp(configuration: Configuration, otherwise: str) -> str:
    """Changes whenever a suspended document could be read differently.

    `otherwise` stands for the lookup sources of which only reading can tell, such as a database.
    """
    catalog = configuration.catalog()
    variants = (variant for each in configuration.inbound_maps.values() for variant in each.all_variants)
    lookups = {name for variant in variants for name in lookup_columns(variant) if name in catalog.names}
    inboxes = [(each.forward, each.partners) for each in configuration.settings.inboxes.values()]
    text = f"{configuration.digest} {inboxes} {catalog.stamp(lookups) or otherwise}"
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _no_map(partner: str | None, kind: DocumentType) -> Problem:
    message = f"no inbound map reads a {quoted(kind.type)} of version {quoted(kind.version)} from {partner}"
    remedy = "Write one, or draft one with `edibatch import FILE --inbound`. The document is then read by itself."
    return Problem(NO_MAP, message, remedy)


def stored_keys(columns: Sequence[str], rows: DocumentRows) -> list[str | None]:
    return [key and shortened(key) for key in document_keys(columns, rows)]


def shortened(key: str) -> str:
    """Fit for an index. Keys that differ still do."""
    if len(key) <= limits.KEY_CHARACTERS:
        return key
    return f"{key[:_KEY_START]}...{xxh3_128_hexdigest(key.encode(errors='replace'))}"


def _no_key(map: InboundMap) -> Problem:
    message = f"the document's key, {' and '.join(map.key)}, is empty in whole or in part"
    return Problem("unusable-key", message, "Choose another `key`, or discard the document.", map.place)
