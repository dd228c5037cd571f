"""Many documents are worked on in pieces and in bulk. Each must fare as it would alone."""

from datetime import UTC, datetime
from io import BytesIO
from random import Random

import pytest

from edibatch.core.documents import DocumentType
from edibatch.edi import EdifactSettings, OutgoingGroup, X12Settings, read
from edibatch.edi.reading.decoding import decode, need_decoding

IDS = {"sender": {"qualifier": "ZZ", "id": "WE"}, "receiver": {"qualifier": "ZZ", "id": "THEY"}}
ORDER, ORDERS = DocumentType("x12", "850", "004010"), DocumentType("edifact", "ORDERS", "D:96A:UN")
VALUES = ["lamp", "écrou", "東京", "O'Neill+", "a*b", "a\nb", "1.5", "1,5", "1,500", "\ud800"]


def writer_for(kind, **settings):
    model = X12Settings if kind is ORDER else EdifactSettings
    return model.model_validate({"standard": kind.standard, **IDS, **settings}).writer()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (ORDER, {}),
        (ORDER, {"encoding": "utf-8", "replace": {"\n": " "}, "delimiters": {"suffix": "\r\n"}}),
        (ORDERS, {"decimal": ","}),
        (ORDERS, {"syntax": "UNOW:4", "delimiters": {"element": "¦", "segment": "…"}}),
    ],
)
def test_each_is_prepared_as_it_is_alone_and_measured_exactly(kind, settings):
    random, writer = Random(1), writer_for(kind, **settings)
    values = ["lamp"] * 600 + random.choices(VALUES[:2], k=600) + random.choices(VALUES, k=500)
    bodies = [f"QTY\x0121\x02{value}\x04" * random.randint(1, 9) for value in values]
    together = writer.prepare(kind, bodies)
    assert together.problems
    for index, body in enumerate(bodies):
        alone = writer.prepare(kind, [body])
        assert (together.bodies[index], together.problems.get(index)) == (alone.bodies[0], alone.problems.get(0))
        if not alone.problems:
            written = writer.documents(OutgoingGroup(1, 1, [kind], alone.bodies))
            numbers = 2 * len(writer.document_numbers.text(1))
            assert together.bytes[index] + numbers == len(written)
            text = written.decode("utf-8" if "delimiters" in settings else "latin-1")
            assert together.characters[index] + numbers == len(text)


def test_numbers_and_kinds_run_on_across_pieces():
    writer = writer_for(ORDER, numbers={"document": {"end": 1500, "wrap": True, "run_on": True}})
    kinds = [ORDER] * 700 + [ORDER._replace(header="X1")] * 600
    bodies = [f"REF\x01{index}\x04" for index in range(1300)]
    [chunk] = read(BytesIO(writer.interchange(1, [OutgoingGroup(1, 901, kinds, bodies)], datetime.now(UTC))), "sent")
    assert (chunk.bodies, chunk.problems) == (bodies, {})
    assert [kind.header for kind in chunk.kinds] == [kind.header for kind in kinds]
    assert list(map(int, chunk.properties["st02"].values)) == [*range(901, 1501), *range(1, 701)]


@pytest.mark.parametrize("declared", ["ascii", "iso8859-1", "iso8859-2", "utf-8"])
def test_text_that_needs_no_decoding_decodes_as_itself(declared):
    high = [chr(code) for code in range(0x80, 0x100)]
    raws = [f"A{first}{second}" for first in high for second in ["B", "\xa0", "\xbf", "\xe9", "\xa9\xa9", "\xa9" * 3]]
    spared = [raw for raw in ["A", "A\u2401", *raws] if not need_decoding([raw], declared)]
    assert [decode(raw, declared) for raw in spared] == [(raw, []) for raw in spared]
    assert ("A\xe9B" in spared) == (declared in ("ascii", "iso8859-1"))
