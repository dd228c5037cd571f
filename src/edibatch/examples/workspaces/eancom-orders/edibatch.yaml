timezone: Europe/Stockholm

sources:
  orders:
    file: data/orders.csv
    types:
      ordered_on: date %d.%m.%Y
      deliver_on: date %d.%m.%Y
  lines:
    file: data/lines.csv
    decimal: ","
    types: {quantity: decimal, price: decimal}

partners:
  nordic:
    standard: edifact
    sender: {qualifier: 14, id: 9520000000011}
    receiver: {qualifier: 14, id: 9520001000010}
    syntax: UNOC:3  # Latin-1
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  nordic-orders:
    partner: nordic
    filter: type = 'ORDERS'
    release:
      documents: 500
      age: 1h

ports:
  nordic-out:
    filter: partner = 'nordic'
    to: out/nordic
