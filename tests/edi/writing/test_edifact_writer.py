import pytest
from mockedi import edifact, validate
from support.interchanges import NOW, ORDERS, body, edifact_partner, faults, read, written

from edibatch import edi

BGM = body("BGM|220|1|9")


def test_the_default_envelope():
    assert written(edifact_partner(), ORDERS, BGM, BGM, number=7) == (
        b"UNA:+.? 'UNB+UNOC:3+MYCO:ZZ+ACME:ZZ+270104:1530+7'"
        b"UNH+1+ORDERS:D:96A:UN'BGM+220+1+9'UNT+3+1'UNH+2+ORDERS:D:96A:UN'BGM+220+1+9'UNT+3+2'UNZ+2+7'"
    )


def test_every_envelope_field_can_be_set():
    partner = edifact_partner(
        syntax="UNOY:4",
        sender={"id": "A+B", "qualifier": "14", "routing": "R", "sub_id": "S"},
        password={"value": "WORD", "qualifier": "BB"},
        application_reference="APP",
        priority="A",
        request_acknowledgment="true",
        agreement="EANCOM",
        test="true",
        ung="true",
        delimiters={"suffix": "\n"},
        group={"receiver": {"id": "DEPT"}, "password": "PW"},
        document_types={"ORDERS": {"functional_id": "BUY", "version": "D:01B", "agency": "EN"}},
        numbers={"interchange": {"prefix": "I"}, "group": {"suffix": "G"}, "document": {"start": "5"}},
    )
    assert written(partner, ORDERS._replace(header="REF"), BGM, BGM).decode().split("'\n") == [
        "UNA:+.?*",
        "UNB+UNOY:4+A?+B:14:R:S+ACME:ZZ+20270104:1530+I1+WORD:BB+APP+A+1+EANCOM+1",
        "UNG+BUY+A?+B:14+DEPT+20270104:1530+1G+EN+D:01B+PW",
        *["UNH+5+ORDERS:D:96A:UN+REF", "BGM+220+1+9", "UNT+3+5", "UNH+6+ORDERS:D:96A:UN+REF", "BGM+220+1+9", "UNT+3+6"],
        "UNE+2+1G",
        "UNZ+1+I1",
        "",
    ]
    assert "PW" not in partner.writer().group_key(ORDERS)


def test_groups_follow_the_type_and_version_only_with_ung():
    grouped, plain = edifact_partner(ung="true").writer(), edifact_partner().writer()
    kinds = [ORDERS, ORDERS._replace(type="INVOIC"), ORDERS._replace(version="D:96A:UN:EAN008")]
    assert len(set(map(grouped.group_key, kinds))) == 3
    assert set(map(plain.group_key, kinds)) == {""}


def test_without_una_and_without_documents():
    assert edifact_partner(una="false").writer().interchange(2, [], NOW) == (
        b"UNB+UNOC:3+MYCO:ZZ+ACME:ZZ+270104:1530+2'UNZ+0+2'"
    )


@pytest.mark.parametrize(
    ("settings", "text"),
    [({}, b"FTX+why????+1.5*?:?+?''"), ({"syntax": "UNOC:4"}, b"FTX+why????+1.5?*?:?+?''")],
)
def test_delimiters_are_released_and_the_decimal_mark_is_not(settings, text):
    assert text in written(edifact_partner(**settings), ORDERS, body("FTX|why??|1.5*:+'"))


def test_a_repeated_element_needs_syntax_4():
    assert faults(edifact_partner(), ORDERS, body("COM|1‖2")) == [("no-separator", "COM01")]


@pytest.mark.parametrize(
    ("level", "text", "codec"),
    [
        ("UNOA", "MALMO", "ascii"),
        ("UNOB", "Malmo", "ascii"),
        ("UNOC", "Malmö", "iso8859-1"),
        ("UNOD", "Łódź", "iso8859-2"),
        ("UNOE", "Москва", "iso8859-5"),
        ("UNOF", "Αθήνα", "iso8859-7"),
        ("UNOG", "Ħamrun", "iso8859-3"),
        ("UNOH", "Rīga", "iso8859-4"),
        ("UNOI", "دبي", "iso8859-6"),
        ("UNOJ", "חיפה", "iso8859-8"),
        ("UNOK", "İzmir", "iso8859-9"),
        ("UNOL", "5 €", "iso8859-15"),
        ("UNOW", "東京", "utf-8"),
        ("UNOX", "a_b", "ascii"),
        ("UNOY", "東京", "utf-8"),
    ],
)
def test_the_syntax_identifier_picks_the_codec(level, text, codec):
    content = written(edifact_partner(syntax=f"{level}:4"), ORDERS, body(f"NAD|{text}"))
    assert b"NAD+" + text.encode(codec) + b"'" in content
    assert read(content)[0].body == body(f"NAD|{text}")


@pytest.mark.parametrize(("level", "text"), [("UNOA", "Malmo"), ("UNOA", "A@B"), ("UNOB", "Malmö"), ("UNOC", "5 €")])
def test_a_character_outside_the_level_suspends(level, text):
    assert faults(edifact_partner(syntax=f"{level}:3"), ORDERS, body(f"NAD|1¦{text}")) == [("character-set", "NAD01-2")]


def test_transliteration_changes_only_what_it_must_and_is_seen_by_later_checks():
    name = body("NAD|Malmo\u0308 Straße \u2019 Łódź")
    unoa = edifact_partner(syntax="UNOA:3", transliterate="true")
    assert unoa.writer().prepare(ORDERS, [name]).bodies == [body("NAD|MALMO STRASSE ' LODZ")]
    assert "NAD+Malmö Straße ?' Lódz'".encode("latin-1") in written(edifact_partner(transliterate="true"), ORDERS, name)


def test_the_decimal_comma_is_for_numbers_only():
    text = body(
        "QTY|21¦-1.5", "NAD|St. Louis|1.2", "LIN|1.2", "DIM|1|MTR¦1.1¦2¦3.3", "TAX|7|VAT|||1.2¦¦¦19.5", "MOA|1.2¦.5"
    )
    content = written(edifact_partner(decimal=","), ORDERS, text, text)
    assert content.startswith(b"UNA:+,? '")
    expected = b"QTY+21:-1,5'NAD+St. Louis+1.2'LIN+1.2'DIM+1+MTR:1,1:2:3,3'TAX+7+VAT+++1.2:::19,5'MOA+1.2:,5'"
    assert content.count(expected) == 2


def test_a_partner_with_a_point_gets_points_even_when_commas_are_replaced():
    text = body("PRI|AAA¦14,5", "FTX|AAI|||1,5")
    assert b"PRI+AAA:14.5'FTX+AAI+++1,5'" in written(edifact_partner(), ORDERS, text)
    assert b"PRI+AAA:14.5'FTX+AAI+++1 5'" in written(edifact_partner(replace={",": " "}), ORDERS, text)


@pytest.mark.parametrize("mark", ".,")
def test_a_comma_that_may_group_thousands_is_not_guessed(mark):
    partner = edifact_partner(decimal=mark)
    assert faults(partner, ORDERS, body("QTY|21¦1,234")) == [("ambiguous-number", "QTY01-2")]
    assert faults(partner, ORDERS, body("QTY|21¦0,234", "QTY|21¦1234,567")) == []


def test_a_message_without_its_identifier_is_a_problem():
    kind = ORDERS._replace(type="", version="")
    assert faults(edifact_partner(), kind, BGM) == [("bad-document-type", "UNH02-1"), ("bad-version", "UNH02-2")]


@pytest.mark.parametrize("ung", ["false", "true"])
def test_an_outside_reader_accepts_the_counts(ung):
    order = BGM + body("DTM|137¦20270104¦102", "LIN|1||4006381333931¦EN", "QTY|21¦4.5¦PCE", "UNS|S", "CNT|2¦1")
    report = validate.validate(
        edifact.parse(written(edifact_partner(ung=ung, decimal=","), ORDERS, order, order).decode())
    )
    assert (report.clean, report.accepted) == (True, 2)


def test_without_a_partner():
    documents = edi.default_writer("edifact").documents(edi.OutgoingGroup(1, 1, [ORDERS], [body("NAD|é+")]))
    assert documents.decode() == "UNH+1+ORDERS:D:96A:UN'NAD+é?+'UNT+3+1'"
