"""An imported map is ready: with the sources that the import names, rows give the file."""

import csv
import shutil
from collections import defaultdict

import pytest
from support.imports import ORDERS_EDIMAP, edimap, fields, import_file

from edibatch import Workspace
from edibatch.core.xmlfile import parse
from edibatch.migrating.importers.edimap import read_edimap


def render(root, path, rows):
    """`rows` has a list for each source, in the order that the import names them."""
    result = import_file(path, root)
    (root / "edibatch.yaml").write_text(result.sources, encoding="utf-8")
    (root / "data").mkdir()
    for line, table in zip(result.sources.splitlines()[1:], rows, strict=True):
        file, columns = line.split(": ", 1)[1].split("  # ")
        columns = columns.split(", ")
        with (root / file).open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([columns, *(row or [""] * len(columns) for row in table)])
    Workspace(root).render(path.stem, output=root / "out.edi")
    return (root / "out.edi").read_text(encoding="utf-8")


def test_orders_with_a_customer_and_items(tmp_path):
    (tmp_path / "orders.xml").write_text(ORDERS_EDIMAP)
    headers = [["0", "007", "20270104", "Ann", "Lee", ""], ["0", "8", "", "", "", "SD"], ["0", "9", "", "Bo", "", "SD"]]
    items = [["10", "Tea", "1.50"], ["20", "Cup", ""], [], ["10", "Pot", "2"], [], ["30", "Jam", "3"]]
    assert render(tmp_path, tmp_path / "orders.xml", [headers, items]).splitlines() == [
        *["HDR*0*007*20270104", "CUS*Ann^Lee*", "ORD*10*Tea*1.50", "ORD*20*Cup*"],
        # Order 8 lacks the name that the edimap requires.
        *["HDR*0*9*", "CUS*Bo^*SD", "ORD*30*Jam*3"],
    ]


def xml(path):
    with path.open("rb") as file:
        return parse(file, path.name)


def values(parts, node):
    for part in parts:
        child = node and node.first(part.name)
        yield from values(part.components, child) if part.components else [child.text if child else ""]


def row_of(slots, nodes, tables, path=()):
    """Smooks' own reading of a sample, as one row. The rows of the nodes that repeat within it go to `tables`."""
    row = []
    for index, slot in enumerate(slots):
        found = []
        while nodes and nodes[0].name == slot.name and len(found) != slot.most:
            found.append(nodes.pop(0))
        for node in found or [None] * (slot.most == 1):
            inner = slot.slots or (slot,)
            is_segment = inner[0].segment and inner[0].name == slot.name
            own = list(values(inner[0].segment.elements, node)) if is_segment else []
            names = {part.name for part in inner[0].segment.elements} if is_segment else ()
            children = [child for child in node.children if child.name not in names] if node else []
            table = row if slot.most == 1 else []
            table += own + row_of(inner[1:] if is_segment else inner, children, tables, (*path, index))
            if slot.most != 1:
                tables[*path, index].append(table or ["x"])
        if slot.most != 1:
            tables[*path, index].append([])
    return row


def sample_rows(folder):
    path = folder / "edi-to-xml-mapping.xml"
    tables = defaultdict(list)
    top = row_of(read_edimap(xml(path), path).slots, list(xml(folder / "expected.xml").children), tables)
    return [[top]] * bool(top) + [tables[place] for place in sorted(tables)]


@pytest.mark.parametrize("name", ["escape", "nested-subcomponents", "segment-groups"])
def test_rows_give_back_the_sample(shared, tmp_path, name):
    folder = shared / "corpus/edimap" / name
    written = render(tmp_path, folder / "edi-to-xml-mapping.xml", sample_rows(folder))
    assert written.replace("'", "'\n").split() == (folder / "edi-input.txt").read_text().replace("'", "'\n").split()


def test_the_sample_with_imports(shared, tmp_path):
    """The corpus lacks the file that defines UNH, so the test writes one."""
    folder = shutil.copytree(shared / "corpus/edimap/imports", tmp_path / "imports") / "test_imports_01"
    assert any("UNH are not known" in note for note in import_file(folder / "edi-to-xml-mapping.xml", folder).notes)
    parts = "messageType messageVersionNr messageReleaseNr controllingAgencyCode associationAssignedCode"
    components = "".join(f'<medi:component xmltag="{name}"/>' for name in parts.split())
    header = fields("MessageReferenceNr") + f'<medi:field xmltag="MESSAGE_IDENTIFIER">{components}</medi:field>'
    missing = folder.parent / "edi-definition-segment-un-cefact-2.xml"
    missing.write_text(edimap(f'<medi:segment segcode="UNH" xmltag="UNH">{header}</medi:segment>'))
    written = render(tmp_path, folder / "edi-to-xml-mapping.xml", sample_rows(folder))
    assert written == (folder / "edi-input.txt").read_text().strip()


def test_the_sample_with_repeating_fields_gives_the_first_of_each(shared, tmp_path):
    folder = shared / "corpus/edimap/field-repeat"
    written = render(tmp_path, folder / "edi-to-xml-mapping.xml", sample_rows(folder))
    lines = (folder / "edi-input.txt").read_text().splitlines()
    assert written.splitlines() == ["|".join(field.split("~")[0] for field in line.split("|")) for line in lines]
