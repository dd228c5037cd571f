inboxes:
  ReceiveOrders:
    from: in/orders
    forward: true   # the files come from our ERP, addressed to us, and are to be sent on

partners:
  east:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: EAST}
    delimiters: {element: "*", component: ">", segment: "~", suffix: "\n"}
  west:
    standard: x12
    sender: {qualifier: 01, id: 001234567}
    receiver: {qualifier: ZZ, id: WEST}
    delimiters: {element: "|", component: ":", segment: "~", suffix: "\n"}
    numbers: {interchange: {start: 7001}}

batches:
  east-orders:
    partner: east
    filter: BTS.ReceivePortName = 'ReceiveOrders'
    release: {documents: 100, age: 1h}
  west-orders:
    partner: west
    filter: BTS.ReceivePortName = 'ReceiveOrders'
    release: {schedule: 0 17 * * 1-5}

ports:
  SendEast:
    filter: EDI.DestinationPartyName = 'east'
    to: out/east
  SendWest:
    filter: EDI.DestinationPartyName = 'west'
    to: out/west
