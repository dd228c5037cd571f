settle: 1s

sources:
  invoices: data/invoices.csv
  orders: data/orders.csv
  customer_orders: {received: customer_orders}
  customer_lines: {received: customer_lines}

inboxes:
  partners: {from: in}

partners:
  acme:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: ACME}
    numbers: {interchange: {start: 5001}}
    acknowledge_within: 24h
  harbor:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: HARBOR}
    numbers: {interchange: {start: 301}}
    acknowledge_within: 24h
  summit:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: SUMMIT}
  nordic:
    standard: edifact
    sender: {qualifier: 14, id: 9520000000011}
    receiver: {qualifier: 14, id: 9520001000010}
    numbers: {interchange: {start: 8801}}

batches:
  acme-confirmations:
    partner: acme
    filter: type = '855'
    release: {age: 5m}
  acme-ship-notices:
    partner: acme
    filter: type = '856'
    release: {age: 4h}
  acme-invoices:
    partner: acme
    filter: type = '810'
    release: {documents: 50, schedule: 0 17 * * *}
  harbor-invoices:
    partner: harbor
    release: {documents: 25, bytes: 20000, age: 8h}
  summit-invoices:
    partner: summit
  nordic-orders:
    partner: nordic
    release: {documents: 40, age: 12h}

ports:
  acme-out: {filter: partner = 'acme', to: out/acme}
  harbor-out: {filter: partner = 'harbor', to: out/harbor}
  summit-out: {filter: partner = 'summit', to: out/summit}
  nordic-out: {filter: partner = 'nordic', to: out/nordic}
  erp: {map: customer-order, to: out/erp}
