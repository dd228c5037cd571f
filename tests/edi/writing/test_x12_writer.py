import io

import pytest
from mockedi import validate, x12
from pyx12.x12file import X12Reader
from support.interchanges import CLAIM, NOW, ORDER, body, faults, read, written, x12_partner

from edibatch import edi
from edibatch.core.documents import DocumentType

BEG = body("BEG|00|SA|PO-1||20270102")


def segments_of(content):
    return content.decode().split("~")


def test_the_default_envelope():
    assert written(x12_partner(sender={"qualifier": "ZZ", "id": "AB"}), ORDER, BEG, BEG, number=7) == (
        b"ISA*00*          *00*          *ZZ*AB             *ZZ*ACME           *270104*1530*U*00401*000000007*0*P*>~"
        b"GS*PO*AB*ACME*20270104*1530*7*X*004010~"
        b"ST*850*0001~BEG*00*SA*PO-1**20270102~SE*3*0001~ST*850*0002~BEG*00*SA*PO-1**20270102~SE*3*0002~"
        b"GE*2*7~IEA*1*000000007~"
    )


def test_every_envelope_field_can_be_set():
    partner = x12_partner(
        authorization={"qualifier": "03", "value": "USER"},
        security={"qualifier": "01", "value": "WORD"},
        version="00501",
        request_acknowledgment="true",
        usage="I",
        delimiters={"element": "|", "component": ":", "repetition": "!", "segment": "\r", "suffix": "\n"},
        group={"sender": "ALL", "receiver": "THEM", "agency": "T", "time_format": "HHMMSSDD"},
        document_types={
            "850": {"sender": "BUY", "functional_id": "OG", "version": "004010UCS", "date_format": "YYMMDD"},
        },
        numbers={"document": {"start": "9", "end": "10", "wrap": "true", "prefix": "A", "suffix": "Z"}},
    )
    isa, gs, *rest = written(partner, ORDER, BEG, BEG, BEG).decode().split("\r\n")
    assert (
        isa
        == "ISA|03|USER      |01|WORD      |ZZ|MYCO           |ZZ|ACME           |270104|1530|!|00501|000000001|1|I|:"
    )
    assert gs == "GS|OG|BUY|THEM|270104|15304567|1|T|004010UCS"
    assert rest[0:9:3] == ["ST|850|A0009Z", "ST|850|A0010Z", "ST|850|A0009Z"]


@pytest.mark.parametrize(
    ("version", "isa", "date"),
    [
        ("003010", "U*00301", "270104"),
        ("003070", "U*00307", "270104"),
        ("004010VICS", "U*00401", "20270104"),
        ("004020", "^*00402", "20270104"),
        ("005010", "^*00501", "20270104"),
        ("008010", "^*00801", "20270104"),
    ],
)
def test_isa11_isa12_and_gs04_follow_the_version(version, isa, date):
    header, group, st, *_ = segments_of(written(x12_partner(test="true"), DocumentType("x12", "850", version), BEG))
    assert len(header) == 105
    assert header.endswith(f"*{isa}*000000001*0*T*>")
    assert (group, st) == (f"GS*PO*MYCO*ACME*{date}*1530*1*X*{version}", "ST*850*0001")


@pytest.mark.parametrize(
    ("kind", "settings", "st"),
    [
        (CLAIM, {}, "ST*837*0001*005010X222A1"),
        (CLAIM._replace(header="005010X222"), {}, "ST*837*0001*005010X222"),
        (CLAIM, {"group": {"implementation": ""}}, "ST*837*0001"),
        (DocumentType("x12", "835", "005010X221A1"), {}, "ST*835*0001"),
        (DocumentType("x12", "837", "004010X098A1"), {}, "ST*837*0001"),
    ],
)
def test_st03(kind, settings, st):
    assert segments_of(written(x12_partner(**settings), kind, BEG))[2] == st


def test_what_shares_a_group_and_an_interchange():
    writer, pinned = x12_partner().writer(), x12_partner(version="00501").writer()
    assert writer.group_key(ORDER) == writer.group_key(ORDER._replace(group="PO", schema="strict"))
    assert writer.group_key(ORDER) != writer.group_key(ORDER._replace(type="810"))
    assert writer.group_key(ORDER) != writer.group_key(ORDER._replace(version="004010VICS"))
    assert writer.envelope_key(ORDER) != writer.envelope_key(CLAIM)
    assert pinned.envelope_key(ORDER) == pinned.envelope_key(CLAIM)


def test_an_envelope_that_cannot_be_filled_in_is_a_problem():
    unknown = ORDER._replace(type="001")
    assert faults(x12_partner(), unknown, BEG) == [("unknown-functional-id", "GS01")]
    assert faults(x12_partner(), unknown._replace(group="ZZ"), BEG) == []
    assert faults(x12_partner(document_types={"001": {"functional_id": "ZZ"}}), unknown, BEG) == []
    assert faults(x12_partner(), ORDER._replace(version="4010"), BEG) == [("bad-version", "GS08")]
    assert faults(x12_partner(group={"version": "004010"}), ORDER._replace(version=""), BEG) == []
    assert faults(x12_partner(), ORDER._replace(type="85"), BEG) == [("bad-document-type", "ST01")]
    assert faults(x12_partner(), ORDER._replace(header="A~B"), BEG) == [("delimiter-in-data", "ST03")]


def test_every_fault_of_a_document_is_named_and_the_rest_go():
    bad = body("BEG|00", "N1|ST|A*1", "N3|two\nlines|Malmö", "SV1|HC¦9~9")
    prepared = x12_partner().writer().prepare(ORDER, [BEG, bad, BEG])
    assert list(prepared.problems) == [1]
    assert [(p.code, p.segment, p.position, p.element, p.value) for p in prepared.problems[1]] == [
        ("delimiter-in-data", "N1", 3, "N102", "A*1"),
        ("line-break", "N3", 4, "N301", "two\nlines"),
        ("character-set", "N3", 4, "N302", "Malmö"),
        ("delimiter-in-data", "SV1", 5, "SV101-2", "9~9"),
    ]


def test_a_delimiter_is_one_only_for_the_partner_who_uses_it():
    time, caret = body("MSG|10:30"), body("MSG|A^U")
    assert faults(x12_partner(), ORDER, time) == []
    assert faults(x12_partner(delimiters={"component": ":"}), ORDER, time) == [("delimiter-in-data", "MSG01")]
    assert faults(x12_partner(), ORDER, caret) == []
    assert faults(x12_partner(), CLAIM, caret) == [("delimiter-in-data", "MSG01")]


def test_a_repeated_element_needs_version_00402():
    assert faults(x12_partner(), ORDER, body("EB|1|A‖B")) == [("no-separator", "EB02")]
    assert b"EB*1*A^B~" in written(x12_partner(), CLAIM, body("EB|1|A‖B"))


def test_replace_makes_one_pass_and_drops_what_it_empties():
    partner = x12_partner(replace={"*": None, "\r\n": " ", "\n": "/", "&": "+", "+": "&"})
    content = written(partner, ORDER, body("N3|a\r\nb\nc|&+", "INS|Y|18|021|||*"))
    assert b"N3*a b/c*+&~INS*Y*18*021~" in content


def test_clean_bodies_come_back_as_the_list_they_were():
    bodies = [BEG, BEG]
    assert x12_partner(replace={"*": " "}, transliterate="true").writer().prepare(ORDER, bodies).bodies is bodies


def test_character_sets():
    name = body("N1|ST|Straße é")
    assert "Straße é".encode() in written(x12_partner(encoding="utf-8"), ORDER, name)
    assert b"Stra\xdfe \xe9" in written(x12_partner(encoding="latin-1"), ORDER, name)
    assert b"Strasse e" in written(x12_partner(transliterate="true"), ORDER, name)
    assert b"STRASSE E" in written(x12_partner(transliterate="true", character_set="basic"), ORDER, name)
    assert faults(x12_partner(character_set="basic"), ORDER, body("N1|ST|abc")) == [("character-set", "N102")]


@pytest.mark.parametrize("text", ["1½", "\u200b", "\U0001f600", "\t", "\ud800", "\uf72a"])
def test_what_has_no_faithful_spelling_is_never_dropped(text):
    assert faults(x12_partner(transliterate="true"), ORDER, body(f"N1|ST|{text}")) == [("character-set", "N102")]


def test_text_cannot_pass_for_a_binary_payload():
    partner = x12_partner(encoding="utf-8")
    assert faults(partner, ORDER, body("N1|ST|\uf72a")) == [("character-set", "N102")]
    assert faults(partner, ORDER, body("BIN|1|\uf741\uf77e")) == [("character-set", "BIN02")]


def test_characters_count_st_se_and_delimiters_but_not_the_numbers():
    prepared = x12_partner(encoding="utf-8", delimiters={"suffix": "\r\n"}).writer().prepare(ORDER, [body("N1|é")])
    text = "ST*850*~\r\nN1*é~\r\nSE*3*~\r\n"
    assert (prepared.characters, prepared.bytes) == ([len(text)], [len(text.encode())])


def test_an_empty_envelope():
    writer = x12_partner().writer()
    content = writer.interchange(3, [], NOW)
    assert content.endswith(b"*U*00401*000000003*0*P*>~IEA*0*000000003~")
    assert len(content) == writer.envelope_bytes(3, [])
    assert read(content) == []


def test_without_a_partner():
    documents = edi.default_writer("x12").documents(edi.OutgoingGroup(1, 1, [ORDER], [body("N1|é¦2")]))
    assert documents.decode() == "ST*850*0001~N1*é>2~SE*3*0001~"


def test_outside_readers_accept_an_interchange_of_two_groups():
    order = BEG + body("PO1|1|12|EA|9.90||UP|012345678905", "CTT|1")
    invoice = body("BIG|20270104|I-1", "IT1|1|12|EA|9.90||UP|012345678905", "TDS|11880", "CTT|1")
    groups = [
        edi.OutgoingGroup(8, 1, [ORDER] * 2, [order] * 2),
        edi.OutgoingGroup(9, 1, [ORDER._replace(type="810")], [invoice]),
    ]
    text = x12_partner().writer().interchange(5, groups, NOW).decode()

    reader, errors = X12Reader(io.StringIO(text)), []
    for _ in reader:
        errors += reader.pop_errors()
    reader.cleanup()
    assert errors + reader.pop_errors() == []
    report = validate.validate(x12.parse(text))
    assert (report.clean, report.accepted) == (True, 3)
