timezone: Europe/Stockholm

sources:
  packing: data/packing.csv

partners:
  nordic:
    standard: edifact
    sender: {qualifier: 14, id: 9520000000011}
    receiver: {qualifier: 14, id: 9520001000010}
    values: {buyer_gln: 9520001000010}
    syntax: UNOC:3  # Latin-1
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  nordic-despatches:
    partner: nordic
    filter: type = 'DESADV'
    release:
      documents: 1  # an advice must arrive before its goods

ports:
  nordic-out:
    filter: partner = 'nordic'
    to: out/nordic
