"""Reads small documents with inbound maps. Documents are written in the usual notation, one after another."""

from textwrap import dedent

from support.maps import NOW

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT, Chunk, DocumentType, Property
from edibatch.data.extraction import load_inbound_maps
from edibatch.data.extraction.reader import RowReader
from edibatch.data.mapping.files import read_map_files
from edibatch.data.sources import Catalog, SourceSettings
from edibatch.edi.schema import Library

ORDER = DocumentType("x12", "850", "004010")
SHIP_NOTICE = DocumentType("x12", "856", "004010")
NO_SCHEMA = DocumentType("x12", "875", "004010")
ORDERS = DocumentType("edifact", "ORDERS", "D:96A:UN")

_NEUTRAL = {
    "x12": str.maketrans({"*": ELEMENT, ":": COMPONENT, "^": REPETITION, "~": SEGMENT}),
    "edifact": str.maketrans({"+": ELEMENT, ":": COMPONENT, "*": REPETITION, "'": SEGMENT}),
}


def load(folder, text, kind=ORDER, variants=()):
    """`text` follows five lines of heading in maps/m.yaml."""
    (folder / "maps").mkdir(exist_ok=True)
    head = f"name: m\ndirection: inbound\nstandard: {kind.standard}\ntype: {kind.type}\ninto: orders\n"
    (folder / "maps" / "m.yaml").write_text(head + dedent(text).lstrip("\n"), encoding="utf-8")
    for index, variant in enumerate(variants):
        (folder / "maps" / f"v{index}.yaml").write_text(dedent(variant).lstrip("\n"), encoding="utf-8")
    return load_inbound_maps(read_map_files(folder)[1])["m"]


def extract(folder, text, *documents, kind=ORDER, variants=(), partner="acme", envelope=None, **sources):
    """Each source is the text of a CSV file."""
    for name, rows in sources.items():
        (folder / f"{name}.csv").write_text(rows, encoding="utf-8")
    catalog = Catalog(folder, {name: SourceSettings.model_validate(f"{name}.csv") for name in sources})
    bodies = [each.translate(_NEUTRAL[kind.standard]) for each in documents]
    properties = {name: Property([value] * len(bodies)) for name, value in (envelope or {}).items()}
    chunk = Chunk([""] * len(bodies), [kind] * len(bodies), bodies, "file", range(len(bodies)), properties)
    with RowReader(lambda: catalog, NOW) as reader:
        return reader.read(load(folder, text, kind, variants), partner, Library(None).find(kind), chunk)


def tables(extraction, *, ids=False):
    """By table, each row as a tuple. The documents must have no problems."""
    assert extraction.problems == {}
    return {
        table.shape.name: list(zip(*list(table.cells.values())[0 if ids else 2 :], strict=True))
        for table in extraction.rows.tables
    }


def codes(extraction):
    return {index: [problem.code for problem in found] for index, found in extraction.problems.items()}
