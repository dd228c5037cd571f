"""Runs inbound maps over documents: the one way from bodies to rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import datetime
from typing import Self

from edibatch.core.documents import Chunk, Property
from edibatch.core.problems import ConfigError, InputError, Problem
from edibatch.data.extraction.computed import ComputedColumns
from edibatch.data.extraction.extractor import Extraction, Extractor
from edibatch.data.extraction.model import InboundMap, InboundVariant
from edibatch.data.extraction.rows import DocumentRows
from edibatch.data.sources import Catalog
from edibatch.edi.schema import Schema


class RowReader:
    """For one pass. It loads each map's lookup sources once, when they are first needed."""

    def __init__(self, catalog: Callable[[], Catalog], now: datetime) -> None:
        self._catalog, self._now = catalog, now
        self._stack = ExitStack()
        self._extractors: dict[tuple[InboundVariant, Schema | None], Extractor] = {}
        self._computed: dict[InboundVariant, ComputedColumns | Sequence[Problem]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._computed.clear()
        self._stack.close()

    def read(self, map: InboundMap, partner: str | None, schema: Schema | None, documents: Chunk) -> Extraction:
        """A lookup source that cannot be read, or a mistake in `values`, is a problem of every document."""
        variant = map.variant_for(partner)
        if (variant, schema) not in self._extractors:
            self._extractors[variant, schema] = Extractor(variant, map.shapes, schema)
        extraction = self._extractors[variant, schema].extract(documents.bodies)
        computed = self.computed_columns(map, variant)
        if isinstance(computed, ComputedColumns):
            properties = {**documents.properties, "partner": Property([partner] * len(documents))}
            extraction.rows = computed.fill(extraction.rows, properties, extraction.problems)
        elif computed:
            extraction.problems = {index: list(computed) for index in range(len(documents))}
        return extraction

    def computed_columns(self, map: InboundMap, variant: InboundVariant) -> ComputedColumns | Sequence[Problem]:
        """The variant's `values`, or why they cannot be computed. No problems if it has none."""
        if not any(loop.values for loop in variant.loops):
            return ()
        if variant not in self._computed:
            try:
                self._computed[variant] = ComputedColumns(variant, map.shapes, self._catalog(), self._now, self._stack)
            except (ConfigError, InputError) as error:
                self._computed[variant] = error.problems
        return self._computed[variant]


def document_keys(names: Sequence[str], rows: DocumentRows) -> list[str | None]:
    """Each document's key of these columns, spelled as outbound keys are. None without any, or if a part is empty."""
    columns = [[cell.strip(" ") for cell in rows.tables[0].cells[name]] for name in names]
    if len(columns) < 2:
        return [cell or None for cell in columns[0]] if columns else [None] * len(rows)
    escaped = [[cell.replace("\\", "\\\\").replace("/", "\\/") for cell in column] for column in columns]
    return ["/".join(parts) if all(parts) else None for parts in zip(*escaped, strict=True)]
