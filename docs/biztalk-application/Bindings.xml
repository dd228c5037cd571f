<?xml version="1.0" encoding="utf-8"?>
<!-- An invented application, shortened to what the walk-through needs. -->
<BindingInfo xmlns:z="http://schemas.microsoft.com/2003/10/Serialization/">
  <SendPortCollection>
    <SendPort Name="ToAcme">
      <TransmitPipeline Name="Microsoft.BizTalk.Edi.DefaultPipelines.EdiSend" />
      <PrimaryTransport>
        <Address>D:\edi\acme\PO_%MessageID%.txt</Address>
        <TransportType Name="FILE" />
      </PrimaryTransport>
      <Filter>&lt;Filter&gt;&lt;Group&gt;&lt;Statement Property="BTS.ReceivePortName" Operator="0" Value="FromErp" /&gt;&lt;/Group&gt;&lt;/Filter&gt;</Filter>
    </SendPort>
  </SendPortCollection>
  <ReceivePortCollection>
    <ReceivePort Name="FromErp">
      <ReceiveLocations>
        <ReceiveLocation Name="FromErp_FILE">
          <Address>D:\erp\export\*.*</Address>
          <ReceiveLocationTransportType Name="FILE" />
          <ReceivePipeline Name="Shop.Orders.FlatFileReceive" />
        </ReceiveLocation>
      </ReceiveLocations>
      <Transforms>
        <Transform FullName="Shop.Orders.OrderTo850" />
      </Transforms>
    </ReceivePort>
  </ReceivePortCollection>
  <PartyCollection>
    <ArrayOfPartner>
      <Partner>
        <CustomSettings>
          <KeyValuePairOfstringstring><key>biztalk.HostParty</key><value>True</value></KeyValuePairOfstringstring>
        </CustomSettings>
        <Name>Shop</Name>
      </Partner>
      <Partner><Name>Acme</Name></Partner>
    </ArrayOfPartner>
    <ArrayOfPartnership>
      <Partnership>
        <Agreements>
          <Agreement>
            <Enabled>true</Enabled>
            <Name>Shop and Acme</Name>
            <OnewayAgreementAtoB>
              <ProtocolSettings>
                <ComponentSeparator>62</ComponentSeparator>
                <ControlVersionNumber>00401</ControlVersionNumber>
                <DataElementSeparator>42</DataElementSeparator>
                <SegmentTerminator>126</SegmentTerminator>
                <SegmentTerminatorSuffix>2</SegmentTerminatorSuffix>
                <TrailingSeparatorPolicy>1</TrailingSeparatorPolicy>
                <UsageIndicator>2</UsageIndicator>
              </ProtocolSettings>
              <ReceiverIdentity z:Id="i1"><Qualifier>ZZ</Qualifier><Value>ACME</Value></ReceiverIdentity>
              <SendPorts><SendPortReference><Name>ToAcme</Name></SendPortReference></SendPorts>
              <SenderIdentity z:Id="i2"><Qualifier>ZZ</Qualifier><Value>SHOP</Value></SenderIdentity>
            </OnewayAgreementAtoB>
            <Protocol>x12</Protocol>
          </Agreement>
        </Agreements>
        <PartnerA>Shop</PartnerA>
        <PartnerB>Acme</PartnerB>
      </Partnership>
    </ArrayOfPartnership>
  </PartyCollection>
</BindingInfo>
