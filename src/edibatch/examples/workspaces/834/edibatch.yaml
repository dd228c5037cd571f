sources:
  enrollment: data/enrollment.csv
  codes: data/codes.csv

partners:
  insurer:
    standard: x12
    sender: {qualifier: ZZ, id: SPONSOR01}
    receiver: {qualifier: ZZ, id: INSURER01}
    test: true
    delimiters: {component: ":", suffix: "\n"}

batches:
  enrollments:
    partner: insurer
    filter: type = '834'
    release:
      schedule: 0 7 * * 1

ports:
  insurer-out:
    filter: partner = 'insurer'
    to: out/insurer
