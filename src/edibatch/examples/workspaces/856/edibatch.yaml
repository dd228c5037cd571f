sources:
  packing: data/packing.csv
  carriers: data/carriers.csv

partners:
  acme:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: ACME}
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  acme-ship-notices:
    partner: acme
    filter: type = '856'
    release:
      documents: 1  # a notice must arrive before its truck

ports:
  acme-out:
    filter: partner = 'acme'
    to: out/acme
