<?xml version="1.0" encoding="utf-8"?>
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:msxsl="urn:schemas-microsoft-com:xslt" xmlns:s0="http://Shop.Orders.Order"
    xmlns:ns0="http://schemas.microsoft.com/BizTalk/EDI/X12/2006"
    xmlns:userCSharp="http://schemas.microsoft.com/BizTalk/2003/userCSharp">
  <xsl:template match="/s0:Order">
    <ns0:X12_00401_850>
      <ns0:BEG>
        <BEG01>00</BEG01>
        <BEG02>SA</BEG02>
        <BEG03><xsl:value-of select="userCSharp:StringConcat('PO-', string(Header/Number))" /></BEG03>
        <BEG05><xsl:value-of select="Header/Date" /></BEG05>
      </ns0:BEG>
      <xsl:for-each select="Line">
        <ns0:PO1Loop1>
          <ns0:PO1>
            <PO101><xsl:value-of select="position()" /></PO101>
            <PO102><xsl:value-of select="Quantity" /></PO102>
            <PO103><xsl:value-of select="userCSharp:UnitCode(string(Unit))" /></PO103>
            <PO106>VP</PO106>
            <PO107><xsl:value-of select="Item" /></PO107>
          </ns0:PO1>
        </ns0:PO1Loop1>
      </xsl:for-each>
    </ns0:X12_00401_850>
  </xsl:template>
  <msxsl:script language="C#" implements-prefix="userCSharp"><![CDATA[
public string StringConcat(string first, string second) { return first + second; }

public string UnitCode(string unit) { return unit == "case" ? "CA" : "EA"; }
]]></msxsl:script>
</xsl:stylesheet>
