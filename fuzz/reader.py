"""Fuzzes the EDI reader. Needs `pip install atheris`; a finding becomes a test in tests/syntax.

python fuzz/reader.py -max_total_time=300 FOLDER_OF_SAMPLE_FILES
"""

import io
import sys
from contextlib import suppress
from datetime import UTC, datetime

import atheris

with atheris.instrument_imports(include=["edibatch.edi"]):
    from edibatch import edi
    from edibatch.core.documents import BETWEEN, Chunk, DocumentType
    from edibatch.core.problems import InputError

NOW = datetime(2027, 1, 4, tzinfo=UTC)
IDS = {"sender": {"qualifier": "ZZ", "id": "US"}, "receiver": {"qualifier": "ZZ", "id": "THEM"}}
WRITERS = {
    "x12": edi.X12Settings(standard="x12", encoding="utf-8", version="00501", **IDS).writer(),
    "edifact": edi.EdifactSettings(standard="edifact", syntax="UNOY:4", ung=True, **IDS).writer(),
}


def read_anything(data: bytes) -> None:
    """Only InputError may come, and only before the first chunk."""
    with suppress(InputError):
        for line in edi.show(io.BytesIO(data), "fuzzed"):
            assert line.isprintable()
    chunks = edi.read(io.BytesIO(data), "fuzzed")
    try:
        first = next(chunks, None)
    except InputError:
        return
    for chunk in [first, *chunks] if first else []:
        for index in range(len(chunk)):
            check_document(chunk, index)


def check_document(chunk: Chunk, index: int) -> None:
    kind, body = chunk.kinds[index], chunk.bodies[index]
    assert BETWEEN not in body + chunk.keys[index]
    if edi.is_acknowledgment(kind):
        with suppress(edi.UnreadableAcknowledgmentError):
            edi.read_acknowledgment(chunk, index)
    if index not in chunk.problems:
        check_rewriting(kind, body)


def check_rewriting(kind: DocumentType, body: str) -> None:
    """What is neither suspended nor refused must read back the same."""
    writer = WRITERS[kind.standard]
    prepared = writer.prepare(kind, [body])
    if not prepared.problems:
        content = writer.interchange(1, [edi.OutgoingGroup(1, 1, [kind], prepared.bodies)], NOW)
        [again] = edi.read(io.BytesIO(content), "rewritten")
        assert (again.bodies, again.problems) == (prepared.bodies, {}), (content, again.problems)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read_anything)
    atheris.Fuzz()
