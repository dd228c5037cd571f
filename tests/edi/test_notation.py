from support.interchanges import ORDER, ORDERS, body

from edibatch import edi
from edibatch.core.documents import DocumentType, Layout


def test_usual_notation():
    assert edi.usual_notation(ORDER, body("SV1|HC¦1‖2", "BIN|2|\uf700\uf701")) == ["SV1*HC:1^2", "BIN*2*<2 bytes>"]
    assert edi.usual_notation(ORDERS, body("FTX|a+b*¦c")) == ["FTX+a?+b*:c"]
    assert edi.usual_notation(DocumentType("custom", layout=Layout(";", "\n")), body("A|1", "B")) == ["A;1", "B"]
    assert edi.usual_notation(ORDER, "") == []


def test_segments_name_their_values_as_problems_do():
    first, second = edi.segments(body("PO1||12", "NAD|BY|5412¦¦9"))
    assert (first.tag, first.position, second.position) == ("PO1", 2, 3)
    assert [(value.name, value.text) for value in first.values + second.values] == [
        ("PO101", ""),
        ("PO102", "12"),
        ("NAD01", "BY"),
        ("NAD02-1", "5412"),
        ("NAD02-2", ""),
        ("NAD02-3", "9"),
    ]
