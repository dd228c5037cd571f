# The segments that the HIPAA guides for claims and enrollment share. One that is not here may hold anything.
elements:
  amount: R 1/18 Amount
  contact: AN 1/256 Number or address
  contact-kind: {name: How to reach them, codes: AP BN CP ED EM EX FX HP TE WP}
  date: AN 1/35 Date
  day: {name: Form of date, usage: M, codes: D8}
  health-code:
    name: Diagnosis, procedure or other code
    rules: P0304
    components: [M ID 1/3 Code list, M AN 1/30 Code, ID 2/3 Form of date, date, amount, R 1/15, AN 1/30, AN 1/30, ID 1]
  modifier: AN 2 Modifier
  party-id: AN 2/80 Id
  party-id-kind: ID 1/2 Kind of id
  procedure:
    name: Procedure
    components: [M ID 2 Code list, M AN 1/48 Procedure code, modifier, modifier, modifier, modifier, AN 1/80 Description]
  quantity: R 1/15 Quantity
  reason: ID 1/5 Reason
  reference: AN 1/50 Reference
  yes-or-no: {codes: Y N}

segments:
  BHT:
    name: Heading
    elements:
      - {usage: M, codes: "0019"}
      - {name: Original or reissue, usage: M, codes: 00 18}
      - M reference Number of this set
      - M DT 8 Date
      - M TM 4/8 Time
      - {name: Claims or encounters, usage: M, codes: CH RP 31}
  HL: {name: Level, elements: [M AN 1/12 Level id, AN 1/12 Parent's id, M ID 1/2 Kind of level, {name: Has children, usage: M, codes: 0 1}]}
  NM1:
    name: Name
    rules: P0809
    elements:
      1: M ID 2/3 Role
      2: {name: Person or organization, usage: M, codes: 1 2}
      3: M AN 1/60 Last name, or name of the organization
      4: AN 1/35 First name
      5: AN 1/25 Middle name
      7: AN 1/10 Suffix
      8: party-id-kind
      9: party-id
  N3: {name: Street, elements: [M AN 1/55 Street, AN 1/55 Street]}
  N4:
    name: City
    elements: {1: M AN 2/30 City, 2: ID 2 State, 3: AN 3/15 Postal code, 4: ID 2/3 Country, 7: ID 1/3 Region}
    rules: E0207 C0704
  PER:
    name: Contact
    elements: [M ID 2 Role, AN 1/60 Name, M contact-kind, M contact, contact-kind, contact, contact-kind, contact]
    rules: P0506 P0708
  DMG:
    name: Birth date and sex
    elements: [day, M date Birth date, {name: Sex, usage: M, codes: F M U}]
  REF:
    name: Reference
    elements: {1: M ID 2/3 Kind of reference, 2: M reference, 4: {name: Other payer, components: [M ID 2/3, M reference]}}
  DTP:
    name: Date
    elements: [M ID 3 Kind of date, {name: Form of date, usage: M, codes: D8 RD8 DT TM}, M date]
  AMT: {name: Amount, elements: [M ID 1/3 Kind of amount, M amount]}
  NTE: {name: Note, elements: [M ID 3 Kind of note, M AN 1/80 Text]}
  LX: {name: Line, elements: [M N0 1/6 Line number]}

  PRV: {name: Specialty, elements: [M ID 1/3 Role, {usage: M, codes: PXC}, M reference Taxonomy code]}
  CUR: {name: Currency, elements: [{usage: M, codes: "85"}, M ID 3 Currency]}
  SBR:
    name: Subscriber
    elements:
      1: {name: Order of payers, usage: M, codes: P S T A B C D E F G H U}
      2: ID 2 Relation to the patient
      3: reference Group number
      4: AN 1/60 Group name
      5: ID 1/3 Why Medicare is second
      9: ID 1/2 Kind of insurance
  PAT:
    name: Patient
    elements: {1: ID 2 Relation to the subscriber, 5: ID 2/3, 6: date Date of death, 7: ID 2, 8: R 1/10 Weight, 9: ID 1 Pregnant}
    rules: P0506 P0708
  CLM:
    name: Claim
    elements:
      1: M AN 1/38 Claim number
      2: M amount Total charge
      5: {usage: M, components: [M AN 1/2 Place of service or kind of bill, M ID 1/2, M ID 1 Original or replacement]}
      7: {name: Assignment accepted, usage: M, codes: A B C}
      8: {name: Benefits assigned, usage: M, codes: Y N W}
      9: {name: Release of information, usage: M, codes: Y I}
      20: ID 1/2 Reason for delay
  HI:
    name: Health codes
    elements: [M health-code, health-code, health-code, health-code, health-code, health-code,
      health-code, health-code, health-code, health-code, health-code, health-code]
  CAS:
    name: Adjustment
    elements: [{name: Who bears it, usage: M, codes: CO CR OA PI PR}, M reason, M amount, quantity,
      reason, amount, quantity, reason, amount, quantity, reason, amount, quantity,
      reason, amount, quantity, reason, amount, quantity]
    rules: L050607 C0605 C0705 L080910 C0908 C1008
  OI: {name: Other insurance, elements: {3: {usage: M, codes: Y N W}, 4: ID 1, 6: {usage: M, codes: Y I}}}
  SVD:
    name: What another payer paid for the line
    elements: [M party-id Payer, M amount, procedure, AN 1/48 Revenue code, M quantity, N0 1/6 Bundled into line]
  LIN: {name: Drug, elements: {2: M ID 2 Kind of code, 3: M AN 1/48 Drug code}}
  CTP: {name: Quantity of the drug, elements: {4: M quantity, 5: {usage: M, components: [M ID 2 Unit]}}}
