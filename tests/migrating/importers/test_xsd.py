import io

import pytest
from support.imports import INVOICE_XSD, field, import_file, read_yaml, record, rule, xsd

from edibatch.core.documents import DocumentType
from edibatch.core.problems import InputError
from edibatch.edi.schema import Library
from edibatch.migrating.biztalk import read_xml

NEUTRAL = str.maketrans("*:~", "\x01\x02\x04")
INVOICE = DocumentType("x12", "810", "004010")
BIG = "BIG*20270104*1~"


def imported(root, text=INVOICE_XSD, name="invoice.xsd", encoding="utf-8"):
    (root / name).write_text(text, encoding=encoding)
    result = import_file(root / name, root)
    assert Library(root / "schemas").check() == []
    return result


def faults(root, body, kind=INVOICE):
    problems = Library(root / "schemas").validator(kind).validate([body.translate(NEUTRAL)]).get(0, [])
    return [problem.element or problem.segment for problem in problems]


@pytest.fixture(scope="module")
def invoices(tmp_path_factory):
    imported(root := tmp_path_factory.mktemp("invoices"), encoding="utf-16")
    return root


def test_the_schema_reads_like_the_guide(invoices):
    schema = read_yaml(invoices / "schemas/invoice.yaml")
    loop = {"loop": "N1Loop1", "usage": "optional", "repeat": "2", "structure": ["N1 M", "ZA O"]}
    assert schema["structure"] == ["BIG M", loop, "YNQ O many"]
    assert schema["segments"]["BIG"]["elements"] == {"01": "M DT 8 Value: #BIG01", "02": "M AN 1/5 Value: #BIG02"}
    rules = {tag: segment.get("rules") for tag, segment in schema["segments"].items()}
    assert rules == {"BIG": None, "N1": "R0203 P0304", "YNQ": "E0102 L050304", "ZA": "C0201"}
    assert (schema["elements"]["98"]["codes"], schema["elements"]["C999"]["rules"]) == ("BT NO 01", "C0201")


@pytest.mark.parametrize(
    ("body", "segment"),
    [
        ("N1*BT*A~", "BIG"),
        ("BIG*20270231*1~", "BIG01"),
        ("BIG*20270104*123456~", "BIG02"),
        (BIG + "N1*ST*A~", "N101"),
        (BIG + "N1*BT~", "N102"),
        (BIG + "N1*BT**92~", "N104"),
        (BIG + "N1*BT*A~" * 3, "N1"),
        (BIG + "N1*BT*A~ZA**A~", "ZA01"),
        (BIG + "YNQ*A*B~", "YNQ"),
        (BIG + "YNQ*****E~", "YNQ"),
    ],
)
def test_each_kind_of_rule_is_enforced(invoices, body, segment):
    assert faults(invoices, BIG + "N1*NO*A~ZA*1*A:2**1.5~N1*01**92*7~YNQ*A***D*E~") == []
    (found,) = faults(invoices, body)
    assert found.startswith(segment)


def test_xml_takes_places_and_decimals_from_the_imported_schema(invoices):
    text = b"""<X12_00401_810><ZA_2><ZA01>1.5</ZA01><C999_2><C99902>2</C99902></C999_2><ZA04>1.50</ZA04></ZA_2>
        </X12_00401_810>"""
    before, after = (read_xml(io.BytesIO(text), "in.xml", Library(folder)) for folder in (None, invoices / "schemas"))
    assert [problem.code for problem in before.problems[0]] == ["xml-needs-schema"] * 3
    assert (after.bodies, after.problems, after.keys) == (["ZA*15000*:20**1.50~".translate(NEUTRAL)], {}, before.keys)


def test_hipaa_slots_are_told_apart_by_their_qualifiers(tmp_path):
    def name(label, code, most):
        segment = record(
            f"NM1_{label}", field("NM101_Entity", occurs="", codes=[code]) + field("NM102_Name", most=most)
        )
        return record(f"TS837_{label}_Loop", segment)

    def level(code, inner=""):
        elements = field("HL01_Id") + field("HL02_Parent") + field("HL03_Level", occurs="", codes=[code])
        return record(
            f"TS837_{code}_Loop", record(f"HL_{code}", elements) + inner, occurs='minOccurs="0" maxOccurs="9"'
        )

    header = record("ST", field("ST03_Guide", codes=["005010X222A1"]))
    names = record("NM1_SubLoop", name("Submitter", "41", 2) + name("Receiver", "40", 5))
    imported(tmp_path, xsd(header + names + level("22", level("23")), "X12_00501_837_P"))
    kind = DocumentType("x12", "837", "005010X222A1")
    assert read_yaml(tmp_path / "schemas/invoice.yaml")["version"] == "005010X222"
    assert faults(tmp_path, "NM1*40*ABCDE~NM1*41*AB~HL*1**22~HL*2**22~HL*3*2*23~", kind) == []
    assert faults(tmp_path, "NM1*41*ABCDE~NM1*40*AB~", kind) == ["NM102"]


def test_an_instance_without_st_gets_the_one_imported_guide(tmp_path):
    def guide(name):
        header = record("ST", field("ST03_Guide", codes=[name]))
        imported(tmp_path, xsd(header + record("BHT", field("BHT01", most=2)), "X12_00501_837_P"), f"{name}.xsd")

    guide("005010X222A1")
    text = b"<X12_00501_837_P><BHT><BHT01>LONG</BHT01></BHT></X12_00501_837_P>"
    [kind] = read_xml(io.BytesIO(text), "in.xml", Library(tmp_path / "schemas")).kinds
    assert faults(tmp_path, "BHT*LONG~", kind) == ["BHT01"]
    guide("005010X223A2")
    assert Library(tmp_path / "schemas").find(kind) is None


def test_a_hipaa_wrapper_is_no_loop(tmp_path):
    def date(label, *codes, most):
        elements = field("DTM01_Kind", occurs="", codes=codes) + field("DTM02_Date")
        return record(f"DTM_{label}", elements, occurs=f'minOccurs="0" maxOccurs="{most}"')

    dates = date("Statement", "232", "233", most=2) + date("Received", "050", most=1)
    imported(tmp_path, xsd(record("CLP", field("CLP01")) + record("TS835_DTM_Loop", dates), "X12_00501_835"))
    kind = DocumentType("x12", "835", "005010X221A1")
    assert faults(tmp_path, "CLP*1~DTM*050~DTM*232~DTM*233~", kind) == []
    assert faults(tmp_path, "CLP*1~DTM*050~DTM*050~", kind) == ["DTM"]


def test_rules_that_the_xsd_turns_off_are_left_out(tmp_path):
    result = imported(tmp_path, INVOICE_XSD.replace('_Check="Yes"', '_Check="No"'))
    assert faults(tmp_path, BIG + "N1*BT~") == []
    assert "rules were left out" in result.notes[0]


def test_a_second_schema_for_the_same_documents_gives_way(tmp_path):
    imported(tmp_path)
    result = imported(tmp_path, INVOICE_XSD.replace('"BT"', '"ST"'), "acme.xsd")
    assert "invoice is for the same documents" in result.notes[-1]
    assert Library(tmp_path / "schemas").find(INVOICE).name == "invoice"
    assert faults(tmp_path, BIG + "N1*ST*A~", INVOICE._replace(schema="acme")) == []
    assert imported(tmp_path).files == ()


def test_what_is_not_converted_is_said(tmp_path):
    pattern = field("BIG01").replace("<xs:minLength", '<xs:pattern value="A+"/><xs:minLength')
    body = record("BIG", pattern + field("BIG02", "xs:dateTime"), rule("Paired", "BIG01", "BIG09")) + "<xs:any/>"
    notes = imported(tmp_path, xsd(body)).notes
    assert len(notes) == 4
    assert all(word in note for word, note in zip(["pattern", "dateTime", "BIG09", "xs:any"], notes, strict=True))


def doubling(count):
    return "".join(record(f"Loop{n}", f'<xs:element ref="Loop{n + 1}"/>' * 2) for n in range(count))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (xsd(record("BIG", ""), "Order"), "not of a BizTalk EDI document"),
        (xsd(""), "has no segments"),
        (xsd('<xs:element ref="BIG"/>'), "BIG is not defined"),
        (xsd(record("BIG", "", occurs='maxOccurs="lots"')), "not a whole number"),
        (xsd(record("BIG", field("BIG01", least=9, most=2))), "would not give a valid schema"),
        (xsd(record("BIG", "", occurs='minOccurs="3" maxOccurs="2"')), "would not give a valid schema"),
        (xsd('<xs:element ref="X12_00401_810"/>'), "too-large"),
        (xsd('<xs:element ref="Loop0"/>', definitions=doubling(30) + record("Loop30", "")), "too-large"),
    ],
    ids=["root", "empty", "reference", "number", "length", "occurs", "cycle", "doubling"],
)
def test_a_bad_xsd_writes_nothing(tmp_path, monkeypatch, text, said):
    monkeypatch.setattr("edibatch.core.limits.IMPORTED_PARTS", 1000)
    with pytest.raises(InputError, match=said):
        imported(tmp_path, text)
    assert not (tmp_path / "schemas").exists()
