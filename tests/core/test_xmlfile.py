import io

import pytest

from edibatch.core import limits
from edibatch.core.problems import InputError
from edibatch.core.xmlfile import is_xml, parse


def refusal(data):
    with pytest.raises(InputError) as error:
        parse(io.BytesIO(data), "in.xml")
    return error.value.problems[0]


@pytest.mark.parametrize(
    ("declared", "mark", "codec"),
    [
        ("utf-8", "", "utf-8"),
        ("utf-8", "\ufeff", "utf-8"),
        ("utf-16", "\ufeff", "utf-16-le"),
        ("utf-16", "\ufeff", "utf-16-be"),
        ("utf-8", "\ufeff", "utf-16-le"),
        ("windows-1252", "", "cp1252"),
    ],
)
def test_text_is_what_its_mark_or_declaration_says(declared, mark, codec):
    data = f'{mark}<?xml version="1.0" encoding="{declared}"?>\r\n<p:a xmlns:p="u">\r\n<b>Malmö &amp; €</b></p:a>'
    assert is_xml(data.encode(codec)[:16])
    root = parse(io.BytesIO(data.encode(codec)), "in.xml")
    assert [(node.name, node.line, node.text) for node in root.walk()] == [("a", 2, ""), ("b", 3, "Malmö & €")]


@pytest.mark.parametrize("head", [b"", b"ISA*00*<", b"\xef\xbb\xbfUNA:+.? '", b"PK\x03\x04"])
def test_other_files_are_not_xml(head):
    assert not is_xml(head)


@pytest.mark.parametrize("entity", ['"expanded"', 'SYSTEM "secret.txt"'])
def test_entities_are_refused(entity):
    assert refusal(f"<!DOCTYPE a [<!ENTITY e {entity}>]><a>&e;</a>".encode()).code == "xml-doctype"


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (b"", 1),
        (b"<a>\n<b>", 2),
        (b"<a>\n\n&e;</a>", 3),
        (b"<a>&#1;</a>", 1),
        (b"<a>Malm\xf6</a>", 1),
        (b'<?xml version="1.0" encoding="nonsense"?><a/>', 1),
        (b'<?xml version="1.0" encoding="shift_jis"?><a/>', 1),
    ],
)
def test_malformed_xml_is_refused_with_its_line(data, line):
    problem = refusal(data)
    assert (problem.code, problem.place) == ("xml-syntax", f"in.xml:{line}")


@pytest.mark.parametrize(("limit", "allowed"), [("XML_FILE_BYTES", 18), ("XML_ELEMENTS", 3), ("XML_NESTING", 3)])
def test_limits_are_exact(monkeypatch, limit, allowed):
    data = b"<a><b><c/></b></a>"
    monkeypatch.setattr(limits, limit, allowed)
    assert parse(io.BytesIO(data), "in.xml").first("b", "c")
    monkeypatch.setattr(limits, limit, allowed - 1)
    assert refusal(data).code == "too-large"
