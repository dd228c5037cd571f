inboxes:
  acme:
    from: in/acme  # or sftp://..., or as2
    partners: [acme]  # nothing from any other sender is taken here

sources:
  orders: {received: orders}  # the two tables that maps/customer-order.yaml fills
  order_lines: {received: lines}
  shipments: data/shipments.csv  # the warehouse's export: a row for each order line that has shipped

partners:
  acme:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}  # us
    receiver: {qualifier: ZZ, id: ACME}  # the customer, whose orders have these two the other way round
    acknowledge_within: 24h
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:  # our 997s need none: they go at once
  acme-confirmations:
    partner: acme
    filter: type = '855'
    release: {age: 15m}
  acme-ship-notices:
    partner: acme
    filter: type = '856'
    release: {age: 5m}
  acme-invoices:
    partner: acme
    filter: type = '810'
    release: {schedule: 0 18 * * *}

ports:
  acme-out:
    filter: partner = 'acme'
    to: out/acme
  erp:  # the orders as CSV files. `to` may be a database too
    map: customer-order
    to: out/erp
