# Benefit enrollment and maintenance
standard: x12
type: 834
version: 005010X220
definitions: x12-005010-health
segments:
  BGN:
    name: Heading
    elements:
      1: {name: Original or sent again, usage: M, codes: 00 15 22}
      2: M reference Number of this set
      3: M DT 8 Date
      4: M TM 4/8 Time
      5: ID 2 Time zone
      6: reference Number of the earlier set
      8: {name: "Changes, audit or replacement", usage: M, codes: 2 4 RX}
  QTY: {name: Count of records, elements: [{usage: M, codes: DT ET TO}, M quantity]}
  N1: {name: Party, elements: [M ID 2/3 Role, AN 1/60 Name, party-id-kind, party-id], rules: R0203 P0304}
  INS:
    name: Member
    rules: P1112
    elements:
      1: M yes-or-no Is the subscriber
      2: M ID 2 Relation to the subscriber
      3: {name: Kind of change, usage: M, codes: 001 021 024 025 030}
      4: ID 2/3 Reason for the change
      5: {name: Status of benefits, usage: M, codes: A C S T}
      6: {name: Medicare, components: [ID 1 Plan, ID 1 Reason]}
      7: ID 1/2 COBRA event
      8: ID 2 Employment
      9: ID 1 Student
      10: yes-or-no Disabled
      11: ID 2/3 Form of date
      12: date Date of death
      13: ID 1 Confidential
      17: N0 1/9 Order of birth
  NM1: {elements: {6: AN 1/10 Prefix, 10: ID 2}}
  N4: {elements: {5: ID 1/2 Kind of place, 6: AN 1/30 Place}, rules: C0605}
  DMG:
    rules: P1011
    elements:
      4: ID 1 Marital status
      5: {name: Race or ethnicity, repeat: 10, components: [ID 1, ID 1/3, AN 1/30]}
      6: ID 1/2 Citizenship
      10: ID 1/3
      11: AN 1/30
  HD:
    name: Coverage
    elements:
      1: {name: Kind of change, usage: M, codes: 001 002 021 024 025 026 030 032}
      3: M ID 2/3 Line of insurance
      4: AN 1/50 Plan
      5: ID 3 Who is covered
      9: yes-or-no Late enrollment
  COB: {name: Other insurance, elements: [M ID 1 Order of payers, reference Policy, M ID 1, {type: ID, length: 1/2, repeat: 9}]}
structure:
  - BGN M
  - REF*38
  - DTP many
  - QTY 3
  - {loop: 1000A, name: Sponsor, qualifier: P5, usage: M, elements: &identified {3: M, 4: M}, structure: [N1]}
  - {loop: 1000B, name: Payer, qualifier: IN, usage: M, elements: *identified, structure: [N1]}
  - {loop: 1000C, name: Broker or administrator, qualifier: BO TV, repeat: 2, elements: {2: M, 3: M, 4: M}, structure: [N1, ACT]}
  - loop: 2000
    name: Member
    usage: M
    repeat: many
    structure:
      - INS
      - {segment: REF, name: Subscriber's id, qualifier: 0F, usage: M}
      - REF many
      - DTP many
      - loop: 2100A
        name: Member's name
        qualifier: IL 74
        usage: M
        elements: {2: {codes: "1"}}
        structure: [NM1, PER, N3, N4, DMG, EC many, ICM, AMT 7, HLH, LUI many]
      - loop: 2100B
        name: What was wrong before
        qualifier: 70
        structure: [NM1, {segment: DMG, elements: [O, O, O]}]
      - {loop: 2100C, name: Mailing address, qualifier: 31, elements: &unnamed {3: O}, structure: [NM1, N3 M, N4 M]}
      - loop: 2100
        name: Employer, school, parent or other person
        qualifier: 36 M8 S3 6Y 9K E1 EI EXS GB GD J6 LR QD S1 TZ X4 45
        repeat: many
        elements: *unnamed
        structure: [NM1, PER, N3, N4]
      - {loop: 2200, name: Disability, repeat: many, structure: [DSB, DTP 2]}
      - loop: 2300
        name: Coverage
        repeat: 99
        structure:
          - HD
          - DTP M 6
          - AMT 9
          - REF 15
          - IDC 3
          - loop: 2310
            name: Provider
            repeat: 30
            structure: [LX, {segment: NM1, usage: M, elements: *unnamed}, N3 2, N4, PER 2, PLA]
          - loop: 2320
            name: Other insurance
            repeat: 5
            structure:
              - COB
              - REF 4
              - DTP 2
              - {loop: 2330, name: Other insurer, repeat: 3, elements: *unnamed, structure: [NM1, N3, N4, PER]}
      - loop: 2700
        name: Reporting categories
        structure:
          - LS
          - {loop: 2710, repeat: many, structure: [LX, {loop: 2750, structure: [N1, REF 16, DTP]}]}
          - LE M
