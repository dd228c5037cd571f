timezone: Europe/Stockholm

sources:
  invoices: data/invoices.csv
  lines:
    file: data/lines.csv
    types: {quantity: decimal, price: decimal, vat_rate: decimal}

partners:
  nordic:
    standard: edifact
    sender: {qualifier: 14, id: 9520000000011}
    receiver: {qualifier: 14, id: 9520001000010}
    values: {buyer_gln: 9520001000010}
    syntax: UNOC:3  # Latin-1
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  nordic-invoices:
    partner: nordic
    filter: type = 'INVOIC'
    release:
      schedule: 0 18 * * 1-5

ports:
  nordic-out:
    filter: partner = 'nordic'
    to: out/nordic
