"""Finds the documents in BizTalk's XML: one alone, several in an envelope, or those of a preserved interchange."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from functools import cache

from edibatch.core.documents import COMPONENT, ELEMENT, SEGMENT, Chunk, DocumentType, Property
from edibatch.core.problems import InputError, Problem
from edibatch.core.xmlfile import Node
from edibatch.edi import ENVELOPE_PROPERTIES
from edibatch.edi.schema import Library
from edibatch.migrating.biztalk import names
from edibatch.migrating.biztalk.layouts import layouts_of
from edibatch.migrating.biztalk.segments import SegmentReader, header_elements, header_in

_ENVELOPE_HEADERS = ("ISA", "GS", "UNB", "UNG")
_OTHER_ENVELOPE_SEGMENTS = ("GE", "IEA", "UNA", "UNE", "UNZ")


def documents(root: Node, name: str, schemas: Library) -> Chunk:
    found = list(_find(root, {}, name))
    if not found:
        raise _not_a_document(root, name)
    layouts = cache(lambda kind: layouts_of(kind, schemas.find(kind)))
    keys, kinds, bodies, problems = [], [], [], {}
    for index, (node, named, envelope) in enumerate(found):
        kind = _kind(named, header_elements(node), envelope)
        reader = SegmentReader(layouts(kind._replace(header="")), name, implies_decimals=kind.standard == "x12")
        reader.read(node)
        faults = [*_faults(node, named, reader, name), *reader.problems]
        keys.append(f"{kind.type}-{_digest(node, envelope, index)}")
        kinds.append(kind)
        bodies.append("".join(segment + SEGMENT for segment in reader.segments))
        if faults:
            problems[index] = faults
    fields = dict.fromkeys(field for *_, envelope in found for field in envelope)
    properties = {field: Property([envelope.get(field) for *_, envelope in found]) for field in fields}
    return Chunk(keys, kinds, bodies, name, range(1, len(keys) + 1), properties, problems)


def _find(node: Node, envelope: Mapping[str, str], name: str) -> Iterator[tuple[Node, DocumentType, Mapping[str, str]]]:
    """Yields each document with its kind and envelope. Other text is refused: it may be under a misspelled root."""
    if kind := names.root_kind(node.name):
        header = header_in(node)
        yield node, kind, {**envelope, **(_fields(header) if header else {})}
        return
    for child in node.children:
        if child.name in _ENVELOPE_HEADERS:
            envelope = {**envelope, **_fields(child)}
        elif child.name in _OTHER_ENVELOPE_SEGMENTS:
            continue
        elif child.text or names.segment_tag(child.name):
            raise _not_a_document(node, name)
        else:
            yield from _find(child, envelope, name)


def _fields(header: Node) -> dict[str, str]:
    """As routing names them: `isa06`, `unb3_1`."""
    fields = {node.name.partition("_")[0].lower().replace(".", "_"): node.text.strip() for node in header.walk()}
    return {name: value for name, value in fields.items() if value and name in ENVELOPE_PROPERTIES}


def _kind(named: DocumentType, header: list[str], envelope: Mapping[str, str]) -> DocumentType:
    """The root's name gives the type and version. ST03, GS08 and UNH02 can say more."""
    kind = named._replace(header=ELEMENT.join(header[2:]).rstrip(ELEMENT))
    if kind.standard == "x12":
        fuller = [text for text in [envelope.get("gs08", ""), *header[2:3]] if text.startswith(kind.version[:5])]
        return kind._replace(version=fuller[0] if fuller else kind.version, group=envelope.get("gs01", ""))
    version = header[1].split(COMPONENT)[1:] if len(header) > 1 else []
    return kind._replace(version=":".join(version) or kind.version, group=envelope.get("ung1", ""))


def _faults(node: Node, kind: DocumentType, reader: SegmentReader, name: str) -> Iterator[Problem]:
    place = f"{name}:{node.line}"
    at = 0 if kind.standard == "x12" else 1
    stated = reader.header[at].partition(COMPONENT)[0].strip() if len(reader.header) > at else ""
    if stated and stated != kind.type:
        message = f"the root {node.name} holds the header of a document of type {stated[:20]}"
        yield Problem("xml-wrong-type", message, "Correct the root, or ST01 or UNH2.1.", place, position=1)
    if not reader.segments and not reader.problems:
        yield Problem("xml-empty-document", f"{node.name} holds no segments", "Check the map that made it.", place)


def _digest(document: Node, envelope: Mapping[str, str], index: int) -> str:
    """Of the values as they came, so that neither indentation, prefixes nor a later import makes a new document."""
    values = [(node.name, node.text) for node in document.walk() if node.text]
    parts = [(document.name, str(index)), *envelope.items(), *values]
    return hashlib.sha256(SEGMENT.join(map(ELEMENT.join, parts)).encode()).hexdigest()[:24]


def _not_a_document(node: Node, name: str) -> InputError:
    message = f"<{node.name}> is neither a BizTalk EDI document nor a control message"
    remedy = "The root should be like X12_00401_850, EFACT_D96A_INVOIC or ControlMessage."
    if node.name in ("schema", "edimap"):
        remedy = "This looks like a file for `edibatch import`."
    return InputError(Problem("unknown-xml", message, remedy, f"{name}:{node.line}"))
