"""Each example is run as its README says. Readers that we did not write must accept what it sends."""

import io
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from mockedi import edifact, validate, x12
from pydifact.segmentcollection import Interchange
from pyx12.params import params
from pyx12.x12file import X12Reader
from pyx12.x12n_document import x12n_document

import edibatch
from edibatch import examples

NOW = datetime(2027, 1, 14, 15, 30, tzinfo=UTC)


class Example:
    def __init__(self, name, folder):
        examples.write(name, folder)
        self.folder = folder
        self.workspace = edibatch.Workspace(folder, clock=lambda: NOW)

    def run(self, flush=True):
        return self.workspace.run(flush=flush).exit_status

    def sent(self, partner="*", encoding="ascii"):
        return [path.read_text(encoding) for path in sorted(self.folder.glob(f"out/{partner}/*.*"))]

    def edit(self, file, old, new):
        path = self.folder / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))


def send(name, folder, encoding="ascii"):
    example = Example(name, folder)
    assert example.workspace.check().exit_status == 0
    assert example.run() == 0
    sent = example.sent(encoding=encoding)
    assert (example.run(), example.sent(encoding=encoding)) == (0, sent)
    return sent


def transaction_sets(interchanges):
    """The bodies, as pyx12 reads them, with a line for each segment."""
    bodies = []
    for text in interchanges:
        reader = X12Reader(io.StringIO(text))
        for segment in reader:
            if segment.get_seg_id() == "ST":
                bodies.append("")
            elif segment.get_seg_id() not in ("ISA", "GS", "SE", "GE", "IEA"):
                bodies[-1] += segment.format("\n", "*", ":")
        reader.cleanup()
        assert reader.pop_errors() == []
    return bodies


def messages(interchanges):
    """The same for EDIFACT, as pydifact reads it, so nothing is released."""
    return [
        "".join(
            "+".join([segment.tag, *(e if isinstance(e, str) else ":".join(e) for e in segment.elements)]) + "\n"
            for segment in message.segments
        )
        for text in interchanges
        for message in Interchange.from_str(text).get_messages()
    ]


def assert_mock_edi_accepts(interchanges, but_for=""):
    """mock-edi knows only part of each standard. `but_for` lists exactly the segments and codes that it does not."""
    unknown = set()
    for text in interchanges:
        report = validate.validate((x12 if text.startswith("ISA") else edifact).parse(text))
        assert (report.envelope_errors, report.group_errors, report.interchange_findings) == ([], {}, [])
        for message in report.messages:
            assert [note for _, note in message.set_errors if note != "one or more segments in error"] == []
            for segment in message.segments:
                unknown |= {f"{segment.tag}:{element.value}" for element in segment.elements} or {segment.tag}
    assert unknown == set(but_for.split())


def assert_hipaa_valid(interchanges):
    for text in interchanges:
        acknowledgment = io.StringIO()
        assert x12n_document(params(), io.StringIO(text), acknowledgment, None), acknowledgment.getvalue()
        assert "AK9*A*" in acknowledgment.getvalue()


def lines(text):
    return "".join(f"{line.strip()}\n" for line in text.strip().splitlines())


def test_850(tmp_path):
    sent = send(examples.DEFAULT, tmp_path)
    assert_mock_edi_accepts(sent)
    first, second, third = transaction_sets(sent)
    assert first == lines("""
        BEG*00*SA*PO-1001**20270104
        REF*DP*038
        DTM*002*20270118
        N1*ST*Store 12
        N3*40 Canal Street
        N4*Lowell*MA*01852
        PO1*1*24*EA*3.50**VP*MUG-12*UP*040000000013
        PID*F****Stoneware mug 12 oz
        PO1*2*6*CA*41.25**VP*TWL-06*UP*040000000020
        PID*F****Cotton tea towels
        CTT*2*30
    """)
    assert second.endswith("PO1*1*12.5*LB*8.40**VP*TEA-BK\nPID*F****Loose black tea\nCTT*1*125\n")
    assert "N1" not in third


def test_850_suspends_the_impossible_date_of_its_readme(tmp_path):
    example = Example("850", tmp_path)
    example.edit("data/orders.csv", "PO-1003,2027-01-05", "PO-1003,2027-02-31")
    assert (example.run(), len(transaction_sets(example.sent()))) == (1, 2)
    example.edit("data/orders.csv", "2027-02-31", "2027-02-28")
    assert (example.run(), len(transaction_sets(example.sent()))) == (0, 3)


def test_855(tmp_path):
    sent = send("855", tmp_path)
    assert_mock_edi_accepts(sent)
    changed, accepted = transaction_sets(sent)
    assert changed == lines("""
        BAK*00*AC*4500017*20270104****SO-88120*20270105
        N1*ST*Acme DC 3*92*0003
        PO1*1*24*EA*3.50**UP*040000000013
        ACK*IA*24*EA*068*20270111
        PO1*2*6*CA*41.25**UP*040000000020
        ACK*IQ*4*CA*068*20270111
        PO1*3*100*EA*0.99**UP*040000000037
        ACK*IR*100*EA
        CTT*3
    """)
    assert accepted.startswith("BAK*00*AD*4500018*")


def test_856(tmp_path):
    sent = send("856", tmp_path)
    assert_mock_edi_accepts(sent, but_for="MAN")
    assert len(sent) == 2
    assert transaction_sets(sent)[0] == lines("""
        BSN*00*SH-501*20270111*1430*0001
        HL*1**S
        TD1*CTN25*3****G*48.2*LB
        TD5**2*NRFT*M
        REF*BM*BOL-7731
        DTM*011*20270111
        N1*ST*Acme DC 3*92*0003
        HL*2*1*O
        PRF*4500017***20270104
        HL*3*2*P
        MAN*GM*00095200000000000011
        HL*4*3*I
        LIN**UP*040000000013
        SN1**12*EA
        HL*5*2*P
        MAN*GM*00095200000000000028
        HL*6*5*I
        LIN**UP*040000000013
        SN1**12*EA
        HL*7*5*I
        LIN**UP*040000000020
        SN1**4*CA
        HL*8*1*O
        PRF*4500019***20270106
        HL*9*8*P
        MAN*GM*00095200000000000035
        HL*10*9*I
        LIN**UP*040000000037
        SN1**200*EA
        CTT*10
    """)


def test_810(tmp_path):
    sent = send("810", tmp_path)
    assert_mock_edi_accepts(sent)
    first, second = transaction_sets(sent)
    assert first.startswith("BIG*20270112*INV-9001*20270104*4500017\n")
    assert "PID*F****Stoneware mug 12 oz\nSAC*A*F800***420\n" in first
    # 84.00 - 4.20 + 165.00 - 10.00 + 18.50 + 14.68
    assert first.endswith("TDS*26798\nTXI*ST*14.68\nSAC*A*C310***1000\nSAC*C*D240***1850\nCTT*2\n")
    # 45 at 3.345 is 150.525.
    assert second.endswith("TDS*15053\nCTT*1\n")


def test_846(tmp_path):
    first, second = transaction_sets(send("846", tmp_path))
    assert first == lines("""
        BIA*00*MB*WH1-20270111*20270111
        N1*WH**92*WH1
        LIN*1*VN*MUG-12*UP*040000000013
        PID*F****Stoneware mug 12 oz
        QTY*33*348*EA
        LIN*2*VN*SPN-01*UP*040000000037
        PID*F****Tea spoon
        DTM*018*20270201
        QTY*33*0*EA
        CTT*2
    """)
    assert second.endswith("QTY*33*72*EA\nCTT*1\n")


def test_940(tmp_path):
    first, second = transaction_sets(send("940", tmp_path))
    assert first == lines("""
        W05*N*SO-88120*4500017
        N1*ST*Acme DC 3
        N3*900 Depot Road
        N4*Nashua*NH*03060
        G62*10*20270111
        W66*PP*M********NRFT
        LX*1
        W01*24*EA**VN*MUG-12
        G69*Stoneware mug 12 oz
        LX*2
        W01*4*CA**VN*TWL-06
        G69*Cotton tea towels
        W76*28
    """)
    assert second.endswith("W76*48\n")


def test_837p(tmp_path):
    sent = send("837p", tmp_path)
    assert_hipaa_valid(sent)
    [claims] = transaction_sets(sent)
    outline = re.findall(r"^HL.*|^CLM\*[^*]*", claims, re.MULTILINE)
    assert outline == ["HL*1**20*1", "HL*2*1*22*0", "CLM*C-3001", "CLM*C-3003", "HL*3*1*22*0", "CLM*C-3002"]
    assert "HL*2*1*22*0\nSBR*P*18*GRP100******CI\n" in claims
    assert "CLM*C-3001*157.5***11:B:1*Y*A*Y*Y\nHI*ABK:J029*ABF:R509\nLX*1\nSV1*HC:99213:25*125*UN*1***1:2\n" in claims
    assert "REF*G1*AUTH5521\nHI*ABK:I10\nLX*1\nSV1*HC:99214*180*UN*1***1\n" in claims


def test_834(tmp_path):
    sent = send("834", tmp_path)
    assert_hipaa_valid(sent)
    [enrollment] = transaction_sets(sent)
    assert [line for line in enrollment.splitlines() if line.startswith(("INS", "HD", "DTP*349"))] == [
        "INS*Y*18*021**A***FT",
        "HD*021**HLT*GOLD*ESP",
        "HD*021**DEN*BASIC*EMP",
        "INS*N*01*021**A",
        "HD*021**HLT*GOLD",
        "INS*Y*18*024**A***TE",
        "HD*024**HLT*SILVER*EMP",
        "DTP*349*D8*20270131",
    ]


def test_eancom_orders(tmp_path):
    sent = send("eancom-orders", tmp_path, "latin-1")
    assert_mock_edi_accepts(sent)
    first, second = messages(sent)
    assert "DTM+137:20270104:102\nDTM+2:20270111:102\nFTX+AAI+++Ring först: port 2+3\n" in first
    assert "port 2?+3'" in sent[0]
    assert "IMD+F++:::Mörkrostat kaffe\nQTY+21:12.5:KGM\nPRI+AAA:11.80\n" in first
    assert first.endswith("QTY+21:2000\nPRI+AAA:0.06\nUNS+S\nCNT+2:2\n")
    assert "++Lager Väst++Göteborg\n" in second


def test_eancom_desadv(tmp_path):
    sent = send("eancom-desadv", tmp_path, "latin-1")
    assert_mock_edi_accepts(sent, but_for="PCI GIN CNT PIA:NB DTM:361")
    [advice] = messages(sent)
    assert advice[advice.index("CPS") :] == lines("""
        CPS+1
        PAC+2++201
        CPS+2+1
        PAC+1++201
        PCI+33E
        GIN+BJ+395200000000001019
        PAC+20++CT
        LIN+1++9520000000103:EN
        PIA+1+L2652:NB
        QTY+12:240
        DTM+361:20270930:102
        CPS+3+1
        PAC+1++201
        PCI+33E
        GIN+BJ+395200000000001026
        PAC+13++CT
        LIN+2++9520000000103:EN
        PIA+1+L2701:NB
        QTY+12:96
        DTM+361:20271015:102
        LIN+3++9520000000110:EN
        QTY+12:5000
        CNT+2:3
    """)


def test_eancom_invoic(tmp_path):
    sent = send("eancom-invoic", tmp_path, "latin-1")
    assert_mock_edi_accepts(sent, but_for="TAX RFF:VA DTM:13 MOA:86 MOA:125 MOA:176")
    first, second = messages(sent)
    assert first[first.index("UNS") :] == lines("""
        UNS+S
        CNT+2:3
        MOA+86:24925.92
        MOA+79:21875.15
        MOA+176:3050.77
        TAX+7+VAT+++:::12+S
        MOA+124:2232.02
        MOA+125:18600.15
        TAX+7+VAT+++:::25+S
        MOA+124:818.75
        MOA+125:3275.00
    """)
    # 1001 at 0.655 is 655.655, and a quarter of 655.66 is 163.915.
    assert "MOA+86:819.58\nMOA+79:655.66\nMOA+176:163.92\n" in second


def test_dvd_shop(tmp_path):
    example = Example("dvd-shop", tmp_path)
    assert example.run() == 0
    assert example.sent(encoding="utf-8") == [
        lines(r"""
            ORDER|501|202701040912|54.34
            CUSTOMER|C-00041|Portland|US
            ITEM|1|DVD-0012|The General|1926|3|9.95
            ITEM|2|DVD-0031|Metropolis \| Restored|1927|1|19.99
            END|4
            ORDER|502|202701041140|34.00
            CUSTOMER|C-00107|Montréal|CA
            ITEM|1|DVD-0044|Safety Last!|1923|2|12.50
            END|2
        """)
    ]
    with closing(sqlite3.connect(tmp_path / "data/shop.db")) as shop, shop:
        shop.execute("update orders set status = 'paid'")
    assert example.run() == 0
    later = example.sent(encoding="utf-8")[1]
    assert (later.count("ORDER|"), later.splitlines()[0]) == (1, "ORDER|503|202701041503|17.00")


@pytest.mark.parametrize("one_pass", [False, True])
def test_biztalk_batch_waits_for_its_control_message(tmp_path, one_pass):
    example = Example("biztalk-batch", tmp_path)
    if not one_pass:
        assert (example.run(flush=False), example.sent()) == (0, [])
    (tmp_path / "in/control").mkdir(exist_ok=True)
    shutil.copy(tmp_path / "release.xml", tmp_path / "in/control")
    assert example.run(flush=False) == 0
    [interchange] = example.sent("Part_Receiver")
    assert_mock_edi_accepts([interchange])
    assert [body.split("*")[3] for body in transaction_sets([interchange])] == ["PO-2001", "PO-2002", "PO-2003"]
    assert (tmp_path / "in/orders/done/orders.csv").is_file()


def test_biztalk_routing_gives_each_partner_its_own_copy(tmp_path):
    example = Example("biztalk-routing", tmp_path)
    assert example.run() == 1
    [east], [west] = example.sent("east"), example.sent("west")
    assert "*ZZ*EAST           *" in east
    assert "|01|001234567      |ZZ|WEST           |" in west
    assert "|000007001|" in west
    first, second = transaction_sets([east])
    assert "PID*F****Tea towels: blue\n" in second
    assert transaction_sets([west]) == [first]

    example.edit("edibatch.yaml", "    numbers:", '    replace: {":": " -"}\n    numbers:')
    assert example.run() == 0
    assert example.sent("east") == [east]
    assert transaction_sets(example.sent("west")) == [first, second.replace(":", " -")]


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "code"),
    [
        ("810", "data/lines.csv", "040000000013", "040000000019", "not-gtin"),
        ("856", "data/packing.csv", ",1,040000000013", ",1000000001,040000000013", "value-cut"),
    ],
)
def test_a_wrong_item_number_or_a_long_carton_number_is_not_sent(tmp_path, name, file, old, new, code):
    example = Example(name, tmp_path)
    example.edit(file, old, new)
    assert example.run() == 1
    assert {each.code for document in example.workspace.documents("suspended") for each in document.problems} == {code}
