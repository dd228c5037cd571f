<?xml version="1.0" encoding="utf-8"?>
<ControlMessage xmlns="http://SQLControlMessage.IssueSelect">
  <PAM_Control>
    <BatchId>1</BatchId>
    <BatchName>Batch850</BatchName>
    <DestinationPartyName>Part_Receiver</DestinationPartyName>
    <EdiMessageType>0</EdiMessageType>
    <ActionType>EdiBatchOverride</ActionType>
  </PAM_Control>
</ControlMessage>
