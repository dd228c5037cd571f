"""A small BizTalk application: its compiled map, its bindings, and agreements in JSON."""

from xml.sax.saxutils import escape

SCRIPT = """
// public string Commented(string text)
public int lines = 0;
public string NextLine() { return (++lines).ToString(); }
public bool IsBulk(string qty) { return decimal.Parse(qty) > 100; }
"""
FUNCTIONS = """
lines = 0

def NextLine():
    global lines
    lines += 1
    return lines

def IsBulk(qty):
    return "true" if int(qty) > 100 else "false"
"""


def stylesheet(body, script=SCRIPT):
    return f"""<?xml version="1.0" encoding="UTF-16"?>
<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:msxsl="urn:schemas-microsoft-com:xslt"
 xmlns:s0="urn:shop" xmlns:ns0="http://schemas.microsoft.com/BizTalk/EDI/X12/2006" xmlns:ScriptNS0="urn:assembly"
 xmlns:userCSharp="http://schemas.microsoft.com/BizTalk/2003/userCSharp" version="1.0">
<xsl:template match="/"><xsl:apply-templates select="/s0:Orders"/></xsl:template>
<xsl:template match="/s0:Orders">{body}</xsl:template>
<msxsl:script language="C#" implements-prefix="userCSharp"><![CDATA[{script}]]></msxsl:script>
</xsl:stylesheet>"""


ORDER_MAP = """
<xsl:for-each select="Order"><ns0:X12_00401_850>
<xsl:variable name="start" select="userCSharp:InitCumulativeSum(0)"/>
<ns0:BEG><BEG01>00</BEG01><BEG02>SA</BEG02><BEG03><xsl:value-of select="Head/Po"/></BEG03>
<BEG05><xsl:value-of select="translate(userCSharp:DateCurrentDate(), '-', '')"/></BEG05></ns0:BEG>
<xsl:for-each select="Line"><ns0:PO1Loop1><ns0:PO1>
<xsl:variable name="added" select="userCSharp:AddToCumulativeSum(0, userCSharp:MathMultiply(Qty, Price), '1000')"/>
<PO101><xsl:value-of select="userCSharp:NextLine()"/></PO101><PO102><xsl:value-of select="Qty"/></PO102>
<PO103><xsl:choose><xsl:when test="userCSharp:IsBulk(Qty)">CA</xsl:when><xsl:otherwise>EA</xsl:otherwise></xsl:choose>
</PO103></ns0:PO1></ns0:PO1Loop1></xsl:for-each>
<ns0:CTTLoop1><ns0:CTT><CTT01><xsl:value-of select="count(Line)"/></CTT01></ns0:CTT>
<ns0:AMT><AMT01>TT</AMT01><AMT02><xsl:value-of select="userCSharp:GetCumulativeSum(0)"/></AMT02></ns0:AMT>
</ns0:CTTLoop1></ns0:X12_00401_850></xsl:for-each>"""


def compiled(xslt):
    """As a build leaves it in NAME.btm.cs."""
    return (
        'namespace Shop {\n  class Map {\n    private const string _strMap = @"' + xslt.replace('"', '""') + '";\n}}\n'
    )


def tags(**values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def send_port(name, *groups, address=r"\\files\edi\PO_%MessageID%.txt", pipeline="EdiSend", more=""):
    """Each group is a list of a property and the value that it must equal."""
    statements = (
        "".join(f'<Statement Property="{name}" Operator="0" Value="{value}"/>' for name, value in group)
        for group in groups
    )
    filter_ = f"<Filter>{''.join(f'<Group>{each}</Group>' for each in statements)}</Filter>"
    return (
        f'<SendPort Name="{name}"><TransmitPipeline Name="Microsoft.BizTalk.Edi.DefaultPipelines.{pipeline}"/>'
        f'<PrimaryTransport><Address>{address}</Address><TransportType Name="FILE"/></PrimaryTransport>{more}'
        f"<Filter>{escape('<?xml version=' + chr(34) + '1.0' + chr(34) + '?>' + filter_)}</Filter></SendPort>\n"
    )


X12_SETTINGS = {
    "DataElementSeparator": 124,
    "ComponentSeparator": 58,
    "SegmentTerminator": 126,
    "SegmentTerminatorSuffix": 2,
    "ControlStandardsId": 85,
    "ControlVersionNumber": "00401",
    "UsageIndicator": 2,
    "CharacterSet": 1,
    "SenderApplicationId": "SHOPAPP",
    "GroupResponsibleAgencyCode": 88,
    "GroupDateFormat": 0,
    "InterchangeControlNumberLowerBound": 500,
    "InterchangeControlNumberUpperBound": 999999999,
    "TSApplyNewId": "true",
    "PreserveInterchange": "true",
}


def bindings(*send_ports, names=("ToAcme",), settings=X12_SETTINGS):
    """We are the host, and partner B of the partnership with Acme Stores."""
    host = tags(KeyValuePairOfstringstring=tags(key="biztalk.HostParty", value="True"))
    parties = tags(Partner=tags(Name="Acme Stores")) + tags(Partner=tags(Name="Shop", CustomSettings=host))
    identities = (
        f'<SenderIdentity z:Id="i1">{tags(Qualifier="01", Value="ACME")}</SenderIdentity>'
        f'<ReceiverIdentity z:Id="i2">{tags(Qualifier="ZZ", Value="SHOP")}</ReceiverIdentity>'
    )
    ports = "".join(tags(SendPortReference=tags(Name=name)) for name in names)
    agreement = tags(
        Name="Orders",
        Protocol="x12",
        OnewayAgreementAtoB=identities + tags(ProtocolSettings=tags(NeedFunctionalAck="true")),
        OnewayAgreementBtoA='<SenderIdentity z:Ref="i2"/><ReceiverIdentity z:Ref="i1"/>'
        + tags(ProtocolSettings=tags(**settings), SendPorts=ports),
    )
    partnership = tags(PartnerA="Acme Stores", PartnerB="Shop", Agreements=tags(Agreement=agreement))
    return f"""<?xml version="1.0" encoding="utf-8"?>
<BindingInfo xmlns:z="http://schemas.microsoft.com/2003/10/Serialization/">
<SendPortCollection>{"".join(send_ports)}</SendPortCollection>
<ReceivePortCollection><ReceivePort Name="FromErp"><ReceiveLocations><ReceiveLocation Name="FromErp_FILE">
<Address>D:\\erp\\export\\*.*</Address><ReceiveLocationTransportType Name="FILE"/>
<ReceivePipeline Name="Shop.Pipelines.OrdersFlatFile"/></ReceiveLocation></ReceiveLocations>
<Transforms><Transform FullName="Shop.Maps.OrderTo850"/></Transforms></ReceivePort></ReceivePortCollection>
<PartyCollection>{tags(ArrayOfPartner=parties, ArrayOfPartnership=tags(Partnership=partnership))}</PartyCollection>
</BindingInfo>
"""


BINDINGS = bindings(send_port("ToAcme", [("BTS.ReceivePortName", "FromErp")]))
