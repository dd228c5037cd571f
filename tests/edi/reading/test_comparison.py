import io

import pytest
from support.interchanges import ORDER, ORDERS, body, edifact_partner, written, x12_partner

from edibatch import edi
from edibatch.core.documents import Chunk, DocumentType, Layout
from edibatch.core.problems import InputError
from edibatch.edi import Difference


def order(number, *more, quantity="12"):
    return body(f"BEG|00|SA|PO-{number}", *more, f"PO1|1|{quantity}|EA", "CTT|1")


def compare(kind, ours, theirs):
    chunk = Chunk(list(ours), [kind] * len(ours), list(ours.values()), "orders.csv", range(len(ours)))
    return edi.differences([chunk], io.BytesIO(theirs), "old.edi")


def old_file(*bodies, kind=ORDER):
    return written(
        x12_partner(delimiters={"element": "!"}, numbers={"document": {"start": "70"}}), kind, *bodies, number=9
    )


def test_order_envelope_and_delimiters_make_no_difference():
    assert compare(ORDER, {"1": order(1), "2": order(2), "3": order(2)}, old_file(order(2), order(1), order(2))) == []


def test_documents_are_paired_by_what_tells_them_apart():
    ours = {"1": order(1, quantity="5"), "2": order(2, "REF|DP|038"), "3": order(3)}
    theirs = old_file(order(4), order(2, "DTM|002", quantity="5"), order(1, quantity="5.0"))
    found = compare(ORDER, ours, theirs)
    assert found == [
        Difference("1", "5", "5.0", "PO1", 3, "PO102"),
        Difference("2", "REF*DP*038", None, "REF", 3),
        Difference("2", None, "DTM*002", "DTM", 3),
        Difference("2", "12", "5", "PO1", 4, "PO102"),
        Difference("3", "BEG*00*SA*PO-3", None),
        Difference("#1", None, "BEG*00*SA*PO-4"),
    ]
    assert [found[index].describe() for index in (0, 1, 5)] == [
        '1: segment 3 PO102 is "5" in ours and "5.0" in theirs',
        "2: segment 3 is only in ours: REF*DP*038",
        "#1: the document is only in theirs: BEG*00*SA*PO-4",
    ]


def test_another_version_is_a_difference():
    theirs = old_file(order(1), kind=ORDER._replace(version="004030"))
    assert compare(ORDER, {"1": order(1)}, theirs) == [Difference("1", "004010", "004030", element="version")]


def test_components_are_named_and_the_decimal_mark_is_no_difference():
    theirs = written(edifact_partner(decimal=","), ORDERS, body("BGM|220|7", "QTY|21¦1.5"))
    assert compare(ORDERS, {"7": body("BGM|220|7", "QTY|21¦1.5¦PCE")}, theirs) == [
        Difference("7", "PCE", "", "QTY", 3, "QTY01-3")
    ]


def test_a_long_document_is_compared_place_by_place():
    lines = [f"PO1|{number}|1" for number in range(3000)]
    found = compare(ORDER, {"1": order(1, *lines)}, old_file(order(1, *(line + "0" for line in lines))))
    assert [(each.ours, each.theirs) for each in found] == [("1", "10")] * 3000


def test_a_custom_format():
    kind = DocumentType("custom", layout=Layout("*", "\n", release="\\"))
    ours = {"1": body("HDR|1", "ORD|a*b"), "2": body("HDR|2", "ORD|Aurora")}
    theirs = "\ufeffHDR*2\r\nORD*Aurore\r\nHDR*1\r\nORD*a\\*b".encode()
    assert compare(kind, ours, theirs) == [Difference("2", "Aurora", "Aurore", "ORD", 3, "ORD01")]
    with pytest.raises(InputError, match="utf-8"):
        compare(kind, ours, b"HDR*\xe9")
