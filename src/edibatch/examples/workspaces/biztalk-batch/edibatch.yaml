inboxes:
  FlatFileOrders:
    from: in/orders
    source: order_rows  # each file dropped here is this source, once
  ControlMessages:
    from: in/control

partners:
  Part_Receiver:
    standard: x12
    sender: {qualifier: ZZ, id: PART_SENDER}
    receiver: {qualifier: ZZ, id: PART_RECEIVER}
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  Batch850:
    partner: Part_Receiver
    id: 1  # no release rules: it waits for a control message

ports:
  SendBatch850:
    filter: EDI.DestinationPartyName = 'Part_Receiver' and EDI.ToBeBatched = false and EDI.BatchName = 'Batch850'
    to: out/Part_Receiver
