sources:
  invoices:
    file: data/invoices.csv
    types:
      invoice_date: date %m/%d/%Y
      po_date: date %m/%d/%Y
      discount: decimal
      freight: decimal
      tax: decimal
  lines:
    file: data/lines.csv
    types: {qty: decimal, price: decimal, allowance: decimal}

partners:
  acme:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: ACME}
    values: {vendor: V1042}  # our vendor number with this partner
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  acme-invoices:
    partner: acme
    filter: type = '810'
    release:
      schedule: 0 18 * * *

ports:
  acme-out:
    filter: partner = 'acme'
    to: out/acme
