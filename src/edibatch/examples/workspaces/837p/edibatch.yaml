sources:
  claims: data/claims.csv
  services: data/services.csv

partners:
  payer:
    standard: x12
    sender: {qualifier: ZZ, id: CLINIC01}
    receiver: {qualifier: ZZ, id: PAYER01}
    test: true
    delimiters: {component: ":", suffix: "\n"}

batches:
  claims:
    partner: payer
    filter: type = '837'
    release:
      documents: 5000
      schedule: 0 20 * * *

ports:
  payer-out:
    filter: partner = 'payer'
    to: out/payer
