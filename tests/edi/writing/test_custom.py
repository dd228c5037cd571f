import pytest
from support.interchanges import NOW, body, faults, written

from edibatch import edi
from edibatch.core.documents import DocumentType, Layout


def partner(**settings):
    return edi.CustomSettings.model_validate({"standard": "custom", **settings})


def kind(*marks, **more):
    return DocumentType("custom", layout=Layout(*marks, **more))


def test_no_envelope_and_trailing_empties_as_the_map_left_them():
    content = written(partner(replace={"*": ""}), kind("*", "\n"), body("HDR|1|*", "ORD|é\t"), body("HDR|2||"))
    assert content.decode() == "HDR*1*\nORD*é\t\nHDR*2**\n"


def test_delimiters_in_data_are_released_or_suspend():
    text = body("A|1*2\\¦3‖4")
    assert written(partner(), kind("*", "\r\n", "^", "&", "\\"), text) == b"A*1\\*2\\\\^3&4\r\n"
    assert faults(partner(), kind("*", "\n", "^", "&"), text) == [("delimiter-in-data", "A01-1")]
    assert faults(partner(), kind("*", "\n", release="\\"), body("A|1\n2")) == [("line-break", "A01")]
    assert faults(partner(), kind("*", "\n"), body("A|1¦2")) == [("no-separator", "A01")]


def test_data_cannot_run_together_with_a_long_delimiter():
    assert faults(partner(), kind("::", "\n"), body("A|1:|2")) == [("delimiter-in-data", "A01")]
    assert written(partner(), kind("::", "\n", release="%%"), body("A|1:%|2")) == b"A::1%%:%%%::2\n"


@pytest.mark.parametrize("codec", ["utf-16", "utf-8-sig", "windows-1252", "cp037"])
def test_a_file_has_its_encoding_and_one_byte_order_mark(codec):
    expected = "A*é\nA*2\n".encode(codec)
    assert written(partner(), kind("*", "\n", encoding=codec), body("A|é"), body("A|2")) == expected
    assert written(partner(encoding=codec), kind("*", "\n"), body("A|é"), body("A|2")) == expected
    group = edi.OutgoingGroup(0, 0, [kind("*", "\n", encoding=codec)] * 2, [body("A|é"), body("A|2")])
    assert edi.default_writer("custom").documents(group) == expected


def test_delimiters_that_the_encoding_lacks():
    assert faults(partner(encoding="ascii"), kind("§", "\n"), body("A|1")) == [("character-set", None)]


def test_layouts_do_not_share_a_file():
    writer = partner().writer()
    assert writer.envelope_key(kind("*", "\n")) != writer.envelope_key(kind(";", "\n"))
    assert (writer.group_numbers, writer.document_numbers, writer.interchange(1, [], NOW)) == (None, None, b"")
