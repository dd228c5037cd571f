name: claim
standard: x12
type: 837
version: 005010X222A1
child_flag: true  # HL04
for_each: claims
key: claim  # each claim is checked, traced and repaired by itself
combine: 5000  # the most claims in one transaction set
properties:
  partner: "'payer'"  # or a column that names the trading partner
segments:
  - BHT*0019*00*{set_id}*{ccyymmdd(now)}*{hhmm(now)}*CH

  # 1000A submitter, 1000B receiver
  - NM1*41*2*EXAMPLE CLINIC*****46*CLINIC01
  - PER*IC*BILLING OFFICE*TE*9375550100
  - NM1*40*2*EXAMPLE HEALTH PLAN*****46*PAYER01

  # 2000A billing provider
  - level: 20
    segments:
      - NM1*85*2*EXAMPLE CLINIC*****XX*1234567893
      - N3*100 MAIN STREET
      - N4*DAYTON*OH*454021234
      - REF*EI*001234567

      # 2000B subscriber, who is also the patient
      - level: 22
        segments:
          - SBR*P*18*{group_number}******{'CI'}  # in braces, so that a missing group is no fault
          - NM1*IL*1*{last_name}*{first_name}****MI*{required(member_id)}
          - N3*{street}
          - N4*{city}*{state}*{zip}
          - DMG*D8*{ccyymmdd(born)}*{sex}
          - NM1*PR*2*EXAMPLE HEALTH PLAN*****PI*PAYER01

          # 2300 claim. The levels around it are written once for all their claims.
          # Diagnosis codes go without their point.
          - own: true
            segments:
              - CLM*{claim}*{total_charge}***{place_of_service}:B:1*Y*A*Y*Y
              - optional: REF*G1*{prior_authorization}
              - HI*ABK:{replace(required(diagnosis_1), '.', '')}*{qualifier('ABF', diagnosis_2)}:{replace(diagnosis_2, '.', '')}

              # 2400 service lines
              - for_each: services
                match: claim
                order_by: line_no
                totals:
                  total_charge: sum(num(charge))
                segments:
                  - LX*{position}
                  - SV1*HC:{procedure}:{modifier}*{num(charge)}*UN*{num(units)}***{pointer_1}:{pointer_2}
                  - DTP*472*D8*{ccyymmdd(served_on)}
