name: enrollment
standard: x12
type: 834
version: 005010X220A1
for_each: enrollment
key: [export, subscriber_id]  # a family is one document, so no dependent goes without the subscriber
combine: 5000  # the most families in one transaction set
properties:
  partner: "'insurer'"  # or a column that names the trading partner
segments:
  - BGN*00*{set_id}*{ccyymmdd(exported_at)}*{hhmm(exported_at)}****2
  - REF*38*POLICY100

  # 1000A sponsor, 1000B payer
  - N1*P5*EXAMPLE EMPLOYER*FI*001234567
  - N1*IN*EXAMPLE HEALTH PLAN*FI*007654321

  # 2000 member. A subscriber comes before the dependents.
  - own: true
    key: person
    order_by: person
    values:
      relationship_code: lookup('codes', 'word', 'code', required(relationship))
      maintenance_code: lookup('codes', 'word', 'code', required(change))
    segments:
      - when: relationship_code = '18'
        segment: INS*Y*18*{maintenance_code}**A***{if(change = 'end', 'TE', 'FT')}
      - when: relationship_code <> '18'
        segment: INS*N*{relationship_code}*{maintenance_code}**A
      - REF*0F*{subscriber_id}

      # 2100A name
      - NM1*IL*1*{last_name}*{first_name}
      - optional: N3*{street}
      - optional: N4*{city}*{state}*{zip}
      - DMG*D8*{ccyymmdd(born)}*{sex}

      # 2300 health coverage
      - key: coverage
        segments:
          - HD*{maintenance_code}**{coverage}*{plan}*{coverage_level}
          - DTP*348*D8*{ccyymmdd(begins)}
          - optional: DTP*349*D8*{ccyymmdd(ends)}
