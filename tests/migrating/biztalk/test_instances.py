import io

import pytest

from edibatch.core.documents import DocumentType
from edibatch.core.problems import InputError
from edibatch.migrating.biztalk import read_xml

SHOWN = str.maketrans("\x01\x02\x03\x04", "*:^~")
BIG = "<BIG><BIG01>20270104</BIG01></BIG>"


def read(text):
    return read_xml(io.BytesIO(text.encode()), "in.xml")


def document(body, root="X12_00401_810"):
    return read(f'<ns0:{root} xmlns:ns0="http://schemas.microsoft.com/BizTalk/EDI/X12/2006">{body}</ns0:{root}>')


def written(body, root="X12_00401_810"):
    chunk = document(body, root)
    assert not chunk.problems
    return chunk.bodies[0].translate(SHOWN)


def test_loops_are_flattened_and_elements_keep_their_places():
    body = """<ST><ST01>810</ST01><ST02>0001</ST02></ST>
        <ns0:BIG><BIG01>20270104</BIG01><BIG04>A&amp;B </BIG04><BIG05/></ns0:BIG>
        <ns0:N1Loop1><ns0:N1><N101>ST</N101><N102>1.50</N102></ns0:N1><ns0:N2><N201/></ns0:N2>
          <ns0:REF_2><REF01>DP</REF01><ns0:C040_2><C04001>A</C04001><C04003>B</C04003></ns0:C040_2></ns0:REF_2>
        </ns0:N1Loop1><SE><SE01>99</SE01><SE02>0001</SE02></SE>"""
    assert written(body) == "BIG*20270104***A&B ~N1*ST*1.50~REF*DP***A::B~"
    assert document(body).kinds == [DocumentType("x12", "810", "004010")]


def test_an_element_whose_name_looks_like_a_composites_is_read_as_an_element():
    body = "<C3><C301>USD</C301></C3><S5Loop1><S5><S502>LD</S502></S5></S5Loop1>"
    assert written(body, "X12_00401_210") == "C3*USD~S5**LD~"


@pytest.mark.parametrize(
    ("value", "implied"),
    [("12.34", "1234"), ("1234.5", "123450"), ("100", "10000"), ("-.05", "-5"), ("0.00", "0"), ("1.2300", "123")],
)
def test_implied_decimals_lose_their_point(value, implied):
    assert written(f"<TDS><TDS01>{value}</TDS01></TDS>") == f"TDS*{implied}~"


@pytest.mark.parametrize("value", ["1.234", "1,50", "1e3", ".", "٣"])
def test_an_amount_is_never_rounded_or_guessed(value):
    (problem,) = document(f"{BIG}\n<TDS><TDS01>{value}</TDS01></TDS>").problems[0]
    assert (problem.code, problem.place, problem.value) == ("bad-implied-decimal", "in.xml:2", value)
    assert (problem.segment, problem.position, problem.element) == ("TDS", 3, "TDS01")


def test_hipaa_names_and_st03():
    body = """<ST><ST01_Id>837</ST01_Id><ST02_Number>1</ST02_Number><ST03_Guide>005010X222A1</ST03_Guide></ST>
        <TS837_2300_Loop><NM1_SubLoop_2><NM1_Name><NM101_Entity>85</NM101_Entity></NM1_Name></NM1_SubLoop_2>
        <LS_LoopHeader><LS01_Id>2120</LS01_Id></LS_LoopHeader>
        <HI_Diagnosis><C022_Code><C02201_List>ABK</C02201_List><C02202_Code>J10</C02202_Code></C022_Code>
        <C022_Code_2><C02201_List>ABF</C02201_List></C022_Code_2></HI_Diagnosis></TS837_2300_Loop>"""
    assert written(body, "X12_00501_837_P") == "NM1*85~LS*2120~HI*ABK:J10*ABF~"
    assert document(body, "X12_00501_837_P").kinds == [
        DocumentType("x12", "837", "005010X222A1", header="005010X222A1")
    ]


def test_an_element_that_comes_twice_is_a_repetition():
    assert written("<EB><EB03>1</EB03><EB03>33</EB03></EB>", "X12_00501_271") == "EB***1^33~"


@pytest.mark.parametrize(
    ("segment", "expected"),
    [
        ("<NAD><NAD01>BY</NAD01><C080_2><C08001>Ann</C08001></C080_2><NAD06>Lund</NAD06></NAD>", "NAD*BY***Ann**Lund~"),
        ("<CUX><C504_4><C50401>3</C50401></C504_4></CUX>", "CUX**3~"),
        ("<CUX><C504><C50401>2</C50401></C504><C504><C50401>3</C50401></C504></CUX>", "CUX*2*3~"),
        (
            "<PIA><PIA01>1</PIA01><C212_2><C21201>a</C21201></C212_2><C212_4><C21201>b</C21201></C212_4></PIA>",
            "PIA*1*a**b~",
        ),
        ("<STS><STS01>1</STS01><C555><C55501>a</C55501></C555><STS03>3</STS03></STS>", "STS*1*a*3~"),
        ("<STS><STS01>1</STS01><C555><C55501/></C555></STS>", "STS*1~"),
    ],
)
def test_composites_find_their_place(segment, expected):
    assert written(segment, "EFACT_D96A_ORDERS") == expected


def test_a_composite_whose_place_is_unknown_is_not_guessed():
    (problem,) = document("<STS><C555><C55501>a</C55501></C555></STS>", "EFACT_D96A_IFTSTA").problems[0]
    assert (problem.code, problem.segment) == ("xml-needs-schema", "STS")


def test_unh_gives_the_full_version_and_its_further_elements():
    parts = "".join(f"<UNH2.{n}>{text}</UNH2.{n}>" for n, text in enumerate(["INVOIC", "D", "96A", "UN", "EAN008"], 1))
    uns = "<UNS><UNS01>S</UNS01></UNS>"
    chunk = document(f"<UNH><UNH1>1</UNH1><UNH2>{parts}</UNH2><UNH3>R</UNH3></UNH>{uns}", "EFACT_D96A_INVOIC")
    assert chunk.kinds == [DocumentType("edifact", "INVOIC", "D:96A:UN:EAN008", header="R")]
    assert chunk.properties["unh2_5"].values == ["EAN008"]
    assert document(uns, "EFACT_D01B_ORDERS").kinds == [DocumentType("edifact", "ORDERS", "D:01B:UN")]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("", "xml-empty-document"),
        (f"<ST><ST01>850</ST01></ST>{BIG}", "xml-wrong-type"),
        (f"{BIG}<ST><ST01>810</ST01></ST>{BIG}", "xml-misplaced"),
        (f"{BIG}<Note>lost?</Note>", "xml-misplaced"),
        (f"{BIG}<X12_00401_810>{BIG}</X12_00401_810>", "xml-misplaced"),
        ("<BIG>20270104</BIG>", "xml-misplaced"),
        ("<BIG><BEG01>00</BEG01></BIG>", "xml-misplaced"),
        ("<REF><C040>A</C040></REF>", "xml-misplaced"),
        ("<REF><C040><C04001>A</C04001><C04001>B</C04001></C040></REF>", "xml-misplaced"),
    ],
)
def test_no_value_is_dropped_in_silence(body, code):
    assert [problem.code for problem in document(body).problems[0]] == [code]


def test_a_key_follows_the_values_and_not_the_layout():
    (key,) = document(BIG).keys
    assert key.startswith("810-")
    assert read(f"<X12_00401_810>\n  {BIG}\n  <N1/>\n</X12_00401_810>").keys == [key]
    assert document(BIG.replace("04", "05")).keys != [key]


def test_a_preserved_interchange_gives_its_documents_and_its_envelope():
    good = f"<TransactionSet><X12_00401_810>{BIG}</X12_00401_810></TransactionSet>"
    chunk = read(f"""<X12InterchangeXml><ISA><ISA04>SECRET</ISA04><ISA06>MYCO   </ISA06></ISA><FunctionalGroup>
        <GS><GS01>IN</GS01><GS08>004010VICS</GS08></GS>{good}<TransactionSet><X12_00401_810/></TransactionSet>{good}
        <GE><GE01>3</GE01></GE></FunctionalGroup><IEA><IEA01>1</IEA01></IEA></X12InterchangeXml>""")
    assert chunk.kinds == [DocumentType("x12", "810", "004010VICS", "IN")] * 3
    assert (len(set(chunk.keys)), list(chunk.problems), list(chunk.rows)) == (3, [1], [1, 2, 3])
    assert chunk.properties["isa06"].values == ["MYCO"] * 3
    assert chunk.properties.keys() == {"isa06", "gs01", "gs08"}


@pytest.mark.parametrize(
    "text", ["<Order/>", f"<All><X12_00401_810>{BIG}</X12_00401_810><X12_401_810>{BIG}</X12_401_810></All>"]
)
def test_other_xml_is_refused_whole(text):
    with pytest.raises(InputError, match="unknown-xml"):
        read(text)


def test_a_number_that_may_have_implied_decimals_is_not_guessed():
    [problem] = document(f"{BIG}<G84><G8401>x</G8401><G8402>100</G8402></G84>").problems[0]
    assert (problem.code, problem.element) == ("xml-needs-schema", "G8402")
