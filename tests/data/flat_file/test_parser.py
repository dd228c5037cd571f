from io import BytesIO

import pytest
from support.flat_files import ORDERS_TEXT, ORDERS_XSD, attribute, delimited, field, positional, schema

from edibatch.core.problems import ConfigError, InputError
from edibatch.data.flat_file import load_schema, read_messages


def outline(element):
    name = element.tag.rpartition("}")[2]
    parts = [f"@{key}={value}" for key, value in element.items()] + [outline(child) for child in element]
    return f"{name}({' '.join(parts)})" if parts else f"{name}={element.text or ''}"


@pytest.fixture
def parse(tmp_path):
    def parse(xsd, text):
        (tmp_path / "s.xsd").write_text(xsd, "utf-16")
        file = BytesIO(text.encode() if isinstance(text, str) else text)
        return " + ".join(map(outline, read_messages(file, load_schema(tmp_path / "s.xsd", "s.xsd"), "f.txt")))

    return parse


def lines(*children, **info):
    return schema(delimited("F", "\r\n", *children, order="postfix"), **info)


@pytest.mark.parametrize(
    "content",
    [
        ORDERS_TEXT,
        ORDERS_TEXT.replace("\r\n", "\n"),
        ORDERS_TEXT.replace("\r\n", "\r\n\r\n"),
        ORDERS_TEXT.replace("1.10", "1.10   "),
        ORDERS_TEXT.rstrip(),
        ORDERS_TEXT + "\x1a",
        ORDERS_TEXT.encode("utf-16"),
    ],
)
def test_nested_delimited_and_positional_records_however_they_were_saved(parse, content):
    assert parse(ORDERS_XSD, content) == (
        "Orders(Order(Head(Po=PO-1 Date=20270104 Name=Åsa) Line(Sku=WIDGET Qty=12 Price=1.10)"
        " Line(Sku=GADGET Qty=3 Price=2.20)) Order(Head(Po=PO-2 Date=20270105 Name=Bo)"
        " Line(Sku=SPROCKET Qty=150 Price=0.35)))"
    )


@pytest.mark.parametrize(
    ("old", "new", "line", "reason"),
    [
        ("0003  2.20", "0003  2.", 3, "Line ends within Price"),
        ("  0.35\r\n", "  0.", 5, "Line ends within Price"),
        ("  2.20", "  2.20 x", 3, "more text than Line has fields"),
        (",Bo", ",Bo,Ek", 4, "more text than Head has fields"),
        (",Bo", "", 4, "Head ends before Name"),
        ("LGADGET", "XGADGET", 3, 'with the tag "L"'),
        ("LSPROCKET  0150  0.35\r\n", "", 5, "the file ends before Line"),
        ("Bo", "B\x01", 4, "control character"),
    ],
)
def test_a_file_that_leaves_its_schema_is_refused_at_that_line(parse, old, new, line, reason):
    with pytest.raises(InputError, match=reason) as caught:
        parse(ORDERS_XSD, ORDERS_TEXT.replace(old, new))
    assert (caught.value.problems[0].code, caught.value.problems[0].place) == ("bad-flat-file", f"f.txt:{line}")


def test_repeats_within_a_line_and_attributes_in_their_place(parse):
    item = delimited(
        "Item", "|", field("a"), field("c", least=0), attributes=attribute("b", sequence_number=2), most="unbounded"
    )
    xsd = lines(field("note", least=0), delimited("Items", ",", item, order="prefix", tag_name="ITEMS"))
    assert parse(xsd, "Hurry, please\nITEMS,1|2|3,4|5\n") == (
        "F(note=Hurry, please Items(Item(@b=2 a=1 c=3) Item(@b=5 a=4)))"
    )
    assert parse(xsd, "ITEMS,1|2\n") == "F(Items(Item(@b=2 a=1)))"


def test_records_without_a_tag_are_known_by_order_and_leave_a_tagged_one(parse):
    row = delimited("Row", ",", field("a"), field("b"), most="unbounded")
    trailer = delimited("End", ",", field("n"), tag_name="T", order="prefix", least=0)
    xsd = lines(positional("Head", field("h", pos_length=3)), row, trailer)
    assert parse(xsd, "abc\nTotal,2\nT,1\n") == "F(Head(h=abc) Row(a=Total b=2) End(n=1))"


def test_a_blank_record_that_is_known_by_its_order_never_takes_the_next_line(parse):
    line = positional("Line", field("v", pos_offset=1, pos_length=2), tag_name="L", most="unbounded")
    xsd = lines(positional("Head", field("h", pos_length=3)), positional("Note", field("n", pos_length=3)), line)
    assert parse(xsd, "abc\n   \nL01\nL02\n") == "F(Head(h=abc) Note(n=) Line(v=01) Line(v=02))"
    with pytest.raises(InputError, match="f.txt:3: .* expected Note"):
        parse(xsd, "abc\n\nL01\nL02\n")


def test_a_choice_takes_records_in_any_order(parse):
    records = "".join(delimited(tag, ",", field("v"), tag_name=tag, order="prefix") for tag in "AB")
    xsd = lines(f'<xs:choice maxOccurs="unbounded">{records}</xs:choice>')
    assert parse(xsd, "B,1\nA,2\nB,3\n") == "F(B(v=1) A(v=2) B(v=3))"


def test_a_root_that_occurs_again_is_another_message(parse):
    assert parse(schema(delimited("R", ";", field("a"), field("b"))), "1;2\n3;4\n") == "R(a=1 b=2) + R(a=3 b=4)"


def test_quotes_escapes_and_dates(parse):
    quoted = field("q", wrap_char_type="char", wrap_char="&quot;")
    dated = field("d", type="date", datetime_format="dd/MM/yyyy")
    xsd = lines(delimited("R", ",", quoted, field("e"), dated, escape_char_type="char", escape_char="\\"))
    assert parse(xsd, '"a,""b""",c\\,d,04/01/2027\n') == 'F(R(q=a,"b" e=c,d d=2027-01-04))'


def test_the_schemas_options(parse):
    row = positional("R", field("a", pos_length=3), field("b", pos_length=3), field("c", pos_length=2, least=0))
    assert parse(lines(row, allow_early_termination="true"), "abcd\n") == "F(R(a=abc b=d))"
    assert parse(lines(row, suppress_empty_nodes="true"), "abc   de\n") == "F(R(a=abc c=de))"
    assert parse(lines(row, count_positions_by_byte="true"), "Åbcdefg\n") == "F(R(a=Åb b=cde c=fg))"
    assert parse(lines(row, codepage="1252"), "€bcdefgh\n".encode("cp1252")) == "F(R(a=€bc b=def c=gh))"


@pytest.mark.parametrize(
    ("xsd", "message"),
    [
        (ORDERS_XSD.replace("Flat File", "XML"), "not a flat-file schema"),
        (ORDERS_XSD.replace('pos_length="4"', ""), "Qty lies in a positional record"),
        (lines('<xs:element ref="other"/>'), "other is not defined"),
        (lines('<xs:element ref="F"/>'), "32 levels"),
    ],
)
def test_a_mistake_in_the_schema_is_named(parse, xsd, message):
    with pytest.raises(ConfigError, match=message):
        parse(xsd, "")


def test_the_public_samples(shared):
    def first(xsd, text):
        folder = shared / "corpus/biztalk/flat-files"
        with (folder / text).open("rb") as file:
            [message] = read_messages(file, load_schema(folder / xsd, xsd), text)
        return message

    order = first("PO.xsd", "FlatFileReceive_in.txt")
    assert (order.get("orderDate"), order.findtext("billTo/zip")) == ("1999-10-20", "95819")
    assert [(item.get("partNum"), item.findtext("shipDate")) for item in order.iter("item")] == [
        ("872-AA", None),
        ("926-AA", "1999-05-21"),
    ]
    people = first("FF_DSYMBOL_PEOPLE.xsd", "FF_DSYMBOL_PEOPLE.txt")
    assert [person.findtext("Birthyear") for person in people] == ["1978", "1981", "1972", "1975"]
