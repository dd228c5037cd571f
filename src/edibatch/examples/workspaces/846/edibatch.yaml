sources:
  stock: data/stock.tsv

partners:
  acme:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: ACME}
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  acme-inventory:
    partner: acme
    filter: type = '846'
    release:
      schedule: 0 6 * * *

ports:
  acme-out:
    filter: partner = 'acme'
    to: out/acme
