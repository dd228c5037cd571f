"""Partners, bodies and files for the tests of syntax and acknowledgments."""

import io
from datetime import UTC, datetime
from typing import NamedTuple

from edibatch import edi
from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT, DocumentType

NOW = datetime(2027, 1, 4, 15, 30, 45, 670000, tzinfo=UTC)
ORDER = DocumentType("x12", "850", "004010")
CLAIM = DocumentType("x12", "837", "005010X222A1")
ORDERS = DocumentType("edifact", "ORDERS", "D:96A:UN")
_IDS = {"sender": {"qualifier": "ZZ", "id": "MYCO"}, "receiver": {"qualifier": "ZZ", "id": "ACME"}}


def x12_partner(**settings):
    return edi.X12Settings.model_validate({"standard": "x12", **_IDS, **settings})


def edifact_partner(**settings):
    return edi.EdifactSettings.model_validate({"standard": "edifact", **_IDS, **settings})


def body(*segments):
    """Segments with | between elements, ¦ between components and ‖ between repetitions."""
    text = "".join(segment + SEGMENT for segment in segments)
    return text.replace("|", ELEMENT).replace("¦", COMPONENT).replace("‖", REPETITION)


def written(partner, kind, *bodies, number=1):
    """One interchange. The sizes that the writer promised are checked on the way."""
    writer = partner.writer()
    prepared = writer.prepare(kind, bodies)
    assert not prepared.problems
    numbering = writer.document_numbers
    first = numbering.start if numbering else 0
    content = writer.interchange(number, [edi.OutgoingGroup(number, first, [kind] * len(bodies), prepared.bodies)], NOW)
    numbers = sum(len(numbering.text(numbering.step(first, by))) for by in range(len(bodies))) if numbering else 0
    envelope = writer.envelope_bytes(number, [edi.GroupShape(number, kind, len(bodies))])
    assert len(content) == envelope + sum(prepared.bytes) + 2 * numbers
    return content


def faults(partner, kind, text):
    return [(each.code, each.element) for each in partner.writer().prepare(kind, [text]).problems.get(0, ())]


class Document(NamedTuple):
    key: str
    kind: DocumentType
    body: str
    problems: list
    properties: dict

    @property
    def codes(self):
        return [problem.code for problem in self.problems]


def read(content):
    """A file's documents, one by one."""
    content = content.encode() if isinstance(content, str) else content
    return [
        Document(
            chunk.keys[index],
            chunk.kinds[index],
            chunk.bodies[index],
            list(chunk.problems.get(index, ())),
            {name: column.values[index] for name, column in chunk.properties.items() if column.values[index]},
        )
        for chunk in edi.read(io.BytesIO(content), "in.edi")
        for index in range(len(chunk))
    ]


def isa(number=1, sender="MYCO", receiver="ACME", usage="P", version="U*00401"):
    return f"ISA*00*{'':10}*00*{'':10}*ZZ*{sender:15}*ZZ*{receiver:15}*270104*1530*{version}*{number:09}*0*{usage}*>~"
