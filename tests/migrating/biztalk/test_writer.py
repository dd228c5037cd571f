from io import BytesIO

from lxml import etree
from support.imports import import_file
from support.supplier import Supplier, order

from edibatch import edi
from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT, DocumentType
from edibatch.edi.schema import Library
from edibatch.migrating.biztalk import read_xml
from edibatch.migrating.biztalk.writer import InstanceWriter


def neutral(text):
    return text.translate(str.maketrans("*:^~", ELEMENT + COMPONENT + REPETITION + SEGMENT))


def test_an_instance_has_biztalks_names_and_reads_back_the_same():
    kind = DocumentType("x12", "810", "004010")
    body = neutral(
        "BIG*20270104*<1>&~REF*DP*1~N1*ST*A~N3*B~N1*BT*C~IT1*1*2*EA*1.5~REF*LI*2**X:Y~IT1*2*1*EA*1~ZZZ*a^b*c:d~TDS*405~"
    )
    xml = InstanceWriter(kind, Library(None).find(kind)).write(body, "0007")
    root = etree.fromstring(xml)
    assert root.tag == "{http://schemas.microsoft.com/BizTalk/EDI/X12/2006}X12_00401_810"
    names = [etree.QName(child).localname for child in root]
    assert names == ["ST", "BIG", "REF", "N1Loop1", "N1Loop1", "IT1Loop1", "IT1Loop1", "TDS", "SE"]
    assert [root.findtext(path) for path in ("ST/ST02", "{*}TDS/TDS01", "SE/SE01")] == ["0007", "4.05", "12"]
    assert root.findtext("{*}IT1Loop1//C04002") == "Y"
    assert read_xml(BytesIO(xml), "a.xml").bodies == [body]


def test_a_port_gives_one_instance_for_each_received_document(tmp_path):
    with Supplier(tmp_path) as supplier:
        supplier.erp["format"] = "biztalk-xml"
        supplier.receive(order("P1"), order("P2"))
        files = sorted((tmp_path / supplier.erp["to"]).glob("orders-*.xml"))
        assert [etree.parse(path).findtext("{*}BEG/BEG03") for path in files] == ["P1", "P2"]
        assert "import" in " ".join(note.remedy for note in supplier.workspace.check().notes)


def test_instances_are_valid_by_the_xsd_that_was_imported(shared, tmp_path):
    xsd = shared / "corpus/biztalk-xsd/Integration__EFACT_D96A_ORDERS.xsd"
    import_file(xsd, tmp_path)
    library, microsofts, checked = Library(tmp_path / "schemas"), etree.XMLSchema(file=xsd), 0
    for path in shared.glob("corpus/edifact/*"):
        with path.open("rb") as file:
            documents = [
                each for chunk in edi.read(file, path.name) for each in zip(chunk.kinds, chunk.bodies, strict=True)
            ]
        for kind, body in documents:
            schema = library.find(kind)
            if schema and not schema.built_in and not library.validator(kind).validate([body]):
                microsofts.assertValid(etree.fromstring(InstanceWriter(kind, schema).write(body, "1")))
                checked += 1
    assert checked >= 3
