"""Small files in the formats that `import` reads, written for the tests."""

import io
import zipfile

from edibatch import Workspace
from edibatch.core.yamlfile import YamlFile


def read_yaml(path):
    return YamlFile.read(path, path.name).data


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content.encode("cp437") if isinstance(content, str) else content)
    return buffer.getvalue()


def edimap(segments, delimiters='segment="&#10;" field="*" component="^" sub-component="~"', before="", version="1.0"):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<medi:edimap xmlns:medi="http://www.milyn.org/schema/edi-message-mapping-{version}.xsd">
  {before}
  <medi:description name="Orders" version="1.0"/>
  <medi:delimiters {delimiters}/>
  <medi:segments xmltag="message">{segments}</medi:segments>
</medi:edimap>"""


def fields(*names):
    return "".join(f'<medi:field xmltag="{name}"/>' for name in names)


ORDERS_EDIMAP = edimap(f"""
    <medi:segment segcode="HDR" xmltag="header" maxOccurs="-1">
      {fields("status", "order-id", "date")}
      <medi:segment segcode="CUS" xmltag="customer">
        <medi:field xmltag="name" required="true">
          <medi:component xmltag="first"/><medi:component xmltag="last"/>
        </medi:field>
        {fields("state")}
      </medi:segment>
      <medi:segment segcode="ORD" xmltag="order-item" maxOccurs="-1">
        {fields("position", "title")}<medi:field xmltag="price" dataType="Double"/>
      </medi:segment>
    </medi:segment>""")


def xsd(body, root="X12_00401_810", definitions=""):
    return f"""<?xml version="1.0"?>
<xs:schema xmlns:b="http://schemas.microsoft.com/BizTalk/2003" xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:annotation><xs:appinfo><b:schemaInfo X12ConditionDesignator_Check="Yes"/></xs:appinfo></xs:annotation>
  {record(root, body)}
  {definitions}
</xs:schema>"""


def record(name, body, rules="", occurs=""):
    return f"""<xs:element name="{name}" {occurs}>
    <xs:annotation><xs:appinfo><b:recordInfo structure="delimited">{rules}</b:recordInfo></xs:appinfo></xs:annotation>
    <xs:complexType><xs:sequence>{body}</xs:sequence></xs:complexType></xs:element>"""


def field(name, base="X12_AN", least=1, most=30, occurs='minOccurs="0"', codes=()):
    listed = "".join(f'<xs:enumeration value="{code}"/>' for code in codes)
    return f"""<xs:element name="{name}" {occurs}>
    <xs:annotation><xs:appinfo><b:fieldInfo notes="Value: #{name}_100"/></xs:appinfo></xs:annotation>
    <xs:simpleType><xs:restriction base="{base}"><xs:minLength value="{least}"/><xs:maxLength value="{most}"/>{listed}
    </xs:restriction></xs:simpleType></xs:element>"""


def rule(kind, *subjects, qualifier=""):
    listed = "".join(f'<b:Subject name="{subject}"/>' for subject in subjects)
    first = f'qualifier="{qualifier}"' if qualifier else ""
    return f'<b:Rule subjects="X12ConditionDesignatorX_{kind}" {first}>{listed}</b:Rule>'


INVOICE_XSD = xsd(
    record("ST", field("ST01") + field("ST02"), occurs='minOccurs="0"')
    + '<xs:element ref="BIG"/><xs:element ref="N1Loop1" minOccurs="0" maxOccurs="2"/>'
    + '<xs:element ref="YNQ" minOccurs="0" maxOccurs="unbounded"/>'
    + record("SE", field("SE01") + field("SE02"), occurs='minOccurs="0"'),
    definitions=record("N1Loop1", '<xs:element ref="N1"/><xs:element ref="ZA_2" minOccurs="0"/>')
    + record("BIG", field("BIG01", "X12_DT", 8, 8, occurs="") + field("BIG02", most=5, occurs=""))
    + record(
        "N1",
        '<xs:element name="N101" type="X12_ID_98"/>' + field("N102") + field("N103") + field("N104"),
        rule("Required", "N102", "N103") + rule("Paired", "N103", "N104"),
    )
    + record(
        "ZA_2",
        field("ZA01", "X12_N4") + '<xs:element ref="C999_2" minOccurs="0"/>' + field("ZA04", "X12_R"),
        rule("Conditional", "ZA01", qualifier="C999_2"),
    )
    + record("C999_2", field("C99901") + field("C99902", "X12_N1"), rule("Conditional", "C99901", qualifier="C99902"))
    + record(
        "YNQ",
        "".join(field(f"YNQ0{position}") for position in range(1, 6)),
        rule("Exclusion", "YNQ01", "YNQ02") + rule("ListConditional", "YNQ03", "YNQ04", qualifier="YNQ05"),
    )
    + """<xs:simpleType name="X12_ID_98"><xs:restriction base="xs:string">
    <xs:enumeration value="BT"/><xs:enumeration value="NO"/><xs:enumeration value="01"/>
    </xs:restriction></xs:simpleType>""",
)

RULE = "─" * 70
DIRECTORY = {
    "EDSD.55A": f"""Segment specifications
{RULE}

       AAA  FIRST THING

       Function: To begin.

010    1111 A KIND OF THING WHOSE NAME DOES NOT FIT ON
            ONE LINE                                   M    1 an..3

020 +  C900 PAIR                                       C    2
       2222  Amount                                    M      n..5
       3333  Terms                                     C      an3
{RULE}

    *  BBB  SECOND THING

010    2222 AMOUNT                                     C    1 n..5
""",
    "EDED.55A": f"""{RULE}
     3333  Terms

     Repr: an3

     Note:
           1 Use ISO 4217 as well.
""",
    "UNCL.55A": f"""{RULE}
*    1111  DocumentType

     Repr: an..3

     1     One
              2 lines of description.
+    X     The letter
X    ZZZ   A name that runs on to
           ANOTHER line
{RULE}
     3333  Terms

     Repr: an3

     ABC   The only one here
""",
    "THINGS_D.55A": """4.3.1  Segment table

0010   UNH Message header                            M   1
0020   AAA First thing                               M   1
0030       ───── Segment group 1  ────────────────── C   9───────────┐
0040   BBB Second thing with a name that                             │
              runs on                                M   1           │
0050 +     ───── Segment group 2  ────────────────── M   99─────────┐│
0060   AAA First thing                               M   1          ││
0070   BBB Second thing                              C   5──────────┴┘
0080   UNS Section control                           M   1
0090   UNT Message trailer                           M   1
""",
}


def import_file(path, root, types=()):
    return Workspace(root).import_(path, types)
