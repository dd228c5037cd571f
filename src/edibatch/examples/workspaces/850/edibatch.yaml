timezone: America/Chicago

sources:
  orders: data/orders.csv
  lines: data/lines.csv

partners:
  acme:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: ACME}
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  acme-orders:
    partner: acme
    release:
      documents: 1000  # or at 17:00 on a weekday, whichever comes first
      schedule: 0 17 * * 1-5

ports:
  acme-out:
    filter: partner = 'acme'
    to: out/acme
