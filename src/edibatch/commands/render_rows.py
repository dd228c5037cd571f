"""`render` for an inbound map: the rows that it makes of a file. It touches no ledger."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from edibatch import edi
from edibatch.config import Configuration
from edibatch.core.columns import take
from edibatch.core.documents import Chunk
from edibatch.core.problems import InputError, Problem
from edibatch.data.extraction import DocumentRows, InboundMap
from edibatch.inbound.envelopes import envelope_runs
from edibatch.inbound.formats import as_csv
from edibatch.inbound.parties import Parties
from edibatch.inbound.reading import DocumentReader, by_kind
from edibatch.outbound.intake.admission import Suspension
from edibatch.outbound.intake.reading import opened


@dataclass
class RenderedRows:
    parts: list[DocumentRows] = field(default_factory=list)
    """A document's `document_id` is its position in the file."""
    faulty: list[Suspension] = field(default_factory=list)

    def text(self) -> Iterator[str]:
        """Each table as CSV, under a line with its name."""
        for number, tables in enumerate(zip(*(part.tables for part in self.parts), strict=True)):
            yield "\n" * bool(number) + f"# {tables[0].shape.name}\n"
            yield from (as_csv(table, header=table is tables[0]) for table in tables)

    def records(self) -> dict[str, list[dict[str, str | None]]]:
        return DocumentRows.concatenate(self.parts).as_records() if self.parts else {}


def render_rows(
    configuration: Configuration, map: InboundMap, path: Path, partner: str | None, now: datetime
) -> RenderedRows:
    """Reads a file's documents into rows. Without `partner`, each is read as that of the partner whose ids it has."""
    rendered, others = RenderedRows(), set()
    with opened(path) as file, DocumentReader(configuration, now) as reader:
        for chunk in edi.read(file, str(path), strict=True):
            for sender, documents in _by_sender(configuration, chunk, partner):
                if map.variant_for(sender).takes(kind := documents.kinds[0]):
                    _add(rendered, reader, map, sender, documents)
                else:
                    others.add(f"{kind.type or 'text outside documents'} {kind.version}".strip())
    if not (rendered.parts or rendered.faulty):
        message = f"holds nothing that map {map.name} reads, but {', '.join(sorted(others)) or 'no document'}"
        raise InputError(Problem("no-map", message, "Check the map's `type` and `version`.", str(path)))
    return rendered


def _by_sender(configuration: Configuration, chunk: Chunk, partner: str | None) -> Iterator[tuple[str | None, Chunk]]:
    parties = Parties(configuration)
    for run in envelope_runs(chunk):
        sender = partner or parties.sender_of(chunk.kinds[run.indexes[0]].standard, run.fields, None)
        for _, alike in by_kind(take(chunk, run.indexes)):
            yield sender if isinstance(sender, str) else None, alike


def _add(
    rendered: RenderedRows, reader: DocumentReader, map: InboundMap, partner: str | None, documents: Chunk
) -> None:
    reading = reader.read(partner, map, documents)
    problems = reading.problems | reader.check(partner, map, documents).faults
    for index in sorted(problems):
        name = reading.keys[index] or f"number {documents.rows[index]}"
        rendered.faulty.append(Suspension(name, documents.kinds[index].type, None, problems[index]))
    if reading.rows and (good := [index for index in range(len(documents)) if index not in problems]):
        rendered.parts.append(reading.rows.take(good).identified([documents.rows[at] for at in good], partner or ""))
