"""Drafts a map from a sample EDI file."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from io import StringIO
from pathlib import Path
from typing import Any, BinaryIO

from edibatch import edi
from edibatch.core import limits
from edibatch.core.documents import DocumentType
from edibatch.core.problems import InputError, Problem
from edibatch.edi.schema import Library
from edibatch.migrating.importers.model import Conversion, unusable
from edibatch.migrating.importers.samples.inbound import InboundDrafter
from edibatch.migrating.importers.samples.outbound import OutboundDrafter, Row
from edibatch.migrating.importers.samples.structure import Outliner
from edibatch.migrating.importers.samples.vocabulary import vocabulary_of


def convert_sample(file: BinaryIO, path: Path, name: str, library: Library, *, inbound: bool) -> Conversion:
    """One map for each type and version of document in the file."""
    bodies, notes = _read(file, path.name)
    if inbound:
        notes += (
            f"A {kind.type} is matched to what it answers, and needs no map."
            for kind in bodies
            if edi.is_acknowledgment(kind)
        )
        bodies = {kind: each for kind, each in bodies.items() if not edi.is_acknowledgment(kind)}
    conversion = Conversion({}, notes=notes)
    for kind, same_kind in bodies.items():
        parts = [name, *([kind.type] if len(bodies) > 1 else [])]
        if [each.type for each in bodies].count(kind.type) > 1:
            parts += filter(None, [kind.version.replace(":", ""), kind.group])
        map_name = re.sub(r"[^\w-]", "_", "-".join([*parts, "in"] if inbound else parts))
        conversion = conversion.merged_with(_draft(kind, same_kind, map_name, library, str(path), inbound=inbound))
    return conversion


def _read(file: BinaryIO, name: str) -> tuple[dict[DocumentType, list[str]], list[str]]:
    bodies: dict[DocumentType, list[str]] = defaultdict(list)
    notes, size = [], 0
    for chunk in edi.read(file, name):
        if (size := size + sum(map(len, chunk.bodies))) > limits.SAMPLE_CHARACTERS:
            message = f"is past the limit of {limits.SAMPLE_CHARACTERS // limits.MIB} MiB for a sample"
            raise InputError(Problem("too-large", message, "Import a file with fewer documents.", name))
        for index, (kind, body) in enumerate(zip(chunk.kinds, chunk.bodies, strict=True)):
            notes += [f"Document {chunk.rows[index]}: {each.message}." for each in chunk.problems.get(index, ())]
            if body and kind.version:
                bodies[DocumentType(kind.standard, kind.type, kind.version, _unusual_group(kind))].append(body)
    if not bodies:
        raise unusable("holds no document to draft a map from", name, "Import a file with a whole transaction set.")
    return bodies, notes


def _unusual_group(kind: DocumentType) -> str:
    """The GS01 or UNG01 that the document came with, unless it follows from the type."""
    return "" if kind.group in (kind.type, edi.FUNCTIONAL_IDS.get(kind.type)) else kind.group


def _draft(
    kind: DocumentType, bodies: Sequence[str], name: str, library: Library, file_name: str, *, inbound: bool
) -> Conversion:
    standard, schema, words = edi.STANDARDS[kind.standard], library.find(kind), vocabulary_of(kind.standard)
    notation = edi.usual_delimiters(kind)
    outliner = Outliner(bodies, schema, standard.rules.hierarchy, words)
    documents, noun = outliner.documents(), words.documents.get(kind.type, "document")
    heading: dict[str, Any] = {"standard": kind.standard, "type": kind.type}
    notes = [] if schema else [f"There is no schema for {kind.type} {kind.version}, so check the loops of {name}."]
    if inbound:
        rest = InboundDrafter(words, schema, notation).draft(documents, noun)
        notes.append(f"See its rows with: edibatch render {name} --input {file_name}")
        return Conversion({}, {name: {"name": name, "direction": "inbound", **heading, **rest}}, notes)
    heading |= {"version": kind.version} | ({"group": kind.group} if kind.group else {})
    drafter = OutboundDrafter(words, schema, notation, name)
    rest = drafter.draft(documents, noun)
    if outliner.has_child_flag and outliner.numbers_levels:
        heading["child_flag"] = True
    sources, tables = {}, {}
    for table, rows in drafter.rows.items():
        path = f"data/{name}/{table.name}.csv"
        tables[path] = _csv(table.columns, rows)
        sources[drafter.source_name(table)] = _source(path, table.columns, rows)
    notes.append(f"Compare it with the sample: edibatch render {name} --against {file_name}")
    notes.append("The rows are the sample's, and name no partner, so none is sent. Put your own in their place.")
    return Conversion(
        {},
        {name: {"name": name, **heading, **rest}},
        notes,
        included={f"sources/{name}": {"sources": sources}},
        tables=tables,
    )


def _csv(columns: Sequence[str], rows: Sequence[Row]) -> str:
    text = StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _source(path: str, columns: Sequence[str], rows: Sequence[Row]) -> str | Mapping[str, Any]:
    """A column is typed `text` if a cell would otherwise be trimmed, or taken for a spreadsheet's error."""
    texts = [name for name in columns if any(_needs_text(row.get(name, "")) for row in rows)]
    return {"file": path, "types": dict.fromkeys(texts, "text")} if texts else path


def _needs_text(cell: str) -> bool:
    return cell != cell.strip() or cell.upper() == "NULL" or cell.startswith("#") or "E+" in cell.upper()
