sources:
  orders: data/confirmations.json
  lines:
    within: orders  # each order's nested array
    array: lines

partners:
  acme:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: ACME}
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  acme-acknowledgments:
    partner: acme
    filter: type = '855'
    release:
      age: 15m

ports:
  acme-out:
    filter: partner = 'acme'
    to: out/acme
