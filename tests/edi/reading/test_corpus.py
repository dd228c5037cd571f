"""Other projects' files are re-batched under other delimiters with every value intact, or refused for a true fault."""

import csv
import io
import re
import warnings

from pydifact.parser import Parser
from support.interchanges import edifact_partner, read, written, x12_partner

from edibatch import edi

REFUSED = {
    "vscode-edi-support__X12-interchanges.x12": {"GS01"},
    "EDI.Net__edifact.01.multi-message.edi": {"UNT01", "UNZ02"},
    "EDI.Net__edifact.Paiement.Issue139.EDI": {"UNT01"},
    "edifact_rails__seperate_lines_different_special_characters.edi": {"UNT01"},
    "pydifact__aperak.edi": {"UNT01"},
    "staedi__orders-with-group.edi": {"UNT01"},
    "vscode-edifact__sample_esc_release_char_before_seg_delimiter_single_line.edi": {"UNZ02"},
}
X12_MARKS = {"element": "\x1d", "component": "\x1f", "repetition": "\x1e", "segment": "\x1c"}
EDIFACT_MARKS = {"element": "|", "component": "<", "repetition": "#", "segment": "~", "release": "\\"}


def files(shared, standard):
    with (shared / "corpus/SOURCES.tsv").open(encoding="utf-8") as listing:
        rows = [row for row in csv.DictReader(listing, delimiter="\t") if row["file"].startswith(standard + "/")]
    assert len(rows) > 30
    for row in rows:
        path = shared / "corpus" / row["file"]
        documents = [document for document in read(path.read_bytes()) if document.kind.type != "TA1"]
        assert len(documents) == int(row["documents"]), path.name
        faults = {problem.element for document in documents for problem in document.problems}
        assert faults == REFUSED.get(path.name, set()), path.name
        yield path, documents, row["layout"]


def trimmed(values):
    values = [trimmed(value) if isinstance(value, list) else value for value in values]
    while values and not values[-1]:
        values.pop()
    return values


def x12_values(content):
    """By plain splitting, which shares nothing with the reader."""
    text = content.decode("utf-8-sig")
    header = re.sub("[\r\n]", "", text[:104]) if text[105] in "\r\n" else re.sub("[\r\n]", "", text[:120])
    element, repetition = header[3], header[82] if header[84:89] > "00401" and header[82] != "U" else "\0"
    component, end = (text[104], "\n") if text[105] in "\r\n" and text[104] != "*" else header[104:106]
    lines = re.sub("\r" if end == "\n" else "[\r\n]", "", text).split(end)
    segments = [line.lstrip().split(element) for line in lines if line.strip()]
    return [
        trimmed([tag, *([each.split(component) for each in value.split(repetition)] for value in values)])
        for tag, *values in segments
        if tag not in ("ISA", "ISB", "ISE", "TA1", "GS", "ST", "SE", "GE", "IEA")
    ]


def edifact_values(text):
    with warnings.catch_warnings(action="ignore"):
        segments = list(Parser().parse(re.sub("[\r\n\t]", "", text)))
    return [
        trimmed([each.tag, *(value if isinstance(value, list) else [value] for value in each.elements)])
        for each in segments
        if each.tag not in ("UNA", "UNB", "UNG", "UNH", "UNT", "UNE", "UNZ")
    ]


def test_x12(shared):
    partner = x12_partner(delimiters=X12_MARKS, version="00501")
    for path, documents, layout in files(shared, "x12"):
        contents = [written(partner, document.kind, document.body) for document in documents]
        assert [read(content)[0][1:3] for content in contents] == [document[1:3] for document in documents], path.name
        if "BIN" in layout:
            payloads = re.finditer(rb"BIN\*(\d+)\*", original := path.read_bytes())
            assert all(original[found.end() :][: int(found[1])] + b"\x1c" in contents[0] for found in payloads)
        else:
            values = [segment for content in contents for segment in x12_values(content)]
            assert values == x12_values(path.read_bytes()), path.name


def test_edifact(shared):
    for path, documents, layout in files(shared, "edifact"):
        text = path.read_text("latin-1" if "8bit" in layout else "utf-8-sig")
        version = documents[0].properties.get("unb1_2", "3")
        repetition = {"repetition": "*"} if version == "4" else {}
        decimal = "," if text.startswith("UNA:+,") else "."
        partner = edifact_partner(delimiters=EDIFACT_MARKS | repetition, syntax=f"UNOY:{version}", decimal=decimal)
        contents = [written(partner, document.kind, document.body) for document in documents]
        assert [read(content)[0].body for content in contents] == [document.body for document in documents], path.name
        values = [segment for content in contents for segment in edifact_values(content.decode())]
        assert values == edifact_values(text), path.name


def test_every_acknowledgment_is_read(shared):
    found = [
        edi.read_acknowledgment(chunk, index)
        for folder in ("x12", "edifact")
        for path in (shared / "corpus" / folder).iterdir()
        for chunk in edi.read(io.BytesIO(path.read_bytes()), path.name)
        for index, kind in enumerate(chunk.kinds)
        if edi.is_acknowledgment(kind)
    ]
    assert {acknowledgment.type for acknowledgment in found} == {"TA1", "997", "999", "CONTRL"}
    reports = [report for acknowledgment in found for report in acknowledgment.reports]
    assert {report.outcome for report in reports} == {"accepted", "partial", "rejected", "received"}
    for report in reports:
        for answer in report.answers:
            assert answer.accepted or all(finding.problem(accepted=False).message for finding in answer.findings)
