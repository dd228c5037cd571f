# The commonly used X12 segments, as far as their elements are commonly used. Code lists are not checked.
elements:
  amount: R 1/18 Amount
  cents: N2 1/15 Amount
  contact: AN 1/80 Number or address
  contact-kind: ID 2 How to reach them
  date: DT 8 Date
  description: AN 1/80 Description
  item: AN 1/48 Item id
  item-kind: ID 2 Kind of item id
  line: AN 1/20 Line number
  order: AN 1/22 Order number
  party-id: AN 2/80 Party id
  party-id-kind: ID 1/2 Kind of party id
  price: R 1/17 Unit price
  quantity: R 1/15 Quantity
  reference: AN 1/30 Reference
  reference-kind: ID 2/3 Kind of reference
  release: AN 1/30 Release number
  scac: ID 2/4 Carrier code
  time: TM 4/8 Time
  unit: ID 2 Unit
  units: {name: Unit, components: [M unit]}
  volume: R 1/8 Volume
  weight: R 1/10 Weight

segments:
  # The first segment of each type
  B10:
    name: Status heading
    elements: [reference, AN 1/30 Shipment id, M scac, N0 1/3, reference-kind, reference]
    rules: R0106 P0506
  BAK:
    name: Acknowledgment heading
    elements: [M ID 2 Purpose, M ID 2 Kind of answer, M order, M date Order date, release, AN 1/45, AN 1/30, reference, date]
  BEG:
    name: Order heading
    elements: [M ID 2 Purpose, M ID 2 Kind of order, M order, release, M date Order date, AN 1/30 Contract, ID 2]
  BIA:
    name: Stock report heading
    elements: [M ID 2 Purpose, M ID 2 Kind of report, M reference, M date, time, ID 1/2]
  BIG:
    name: Invoice heading
    elements: [M date Invoice date, M AN 1/22 Invoice number, date Order date, order, release, AN 1/8, ID 2, ID 2]
  BSN:
    name: Ship notice heading
    elements: [M ID 2 Purpose, M AN 2/30 Shipment id, M date, M time, ID 4 Order of levels, ID 2, ID 3]
    rules: C0706
  W05:
    name: Shipping order heading
    elements: [M ID 1 Status, M AN 1/22 Depositor's order, order, N0 1/6, AN 1/22, ID 2, ID 1/2]
  W06:
    name: Shipping advice heading
    elements: [M ID 1 Kind of report, AN 1/22 Depositor's order, date, AN 1/30 Shipment id, AN 1/12, order]

  # Parties
  N1:
    name: Party
    elements: [M ID 2/3 Role, AN 1/60 Name, party-id-kind, party-id, ID 2, ID 2/3]
    rules: R0203 P0304
  N2: {name: More of the name, elements: [M AN 1/60 Name, AN 1/60 Name]}
  N3: {name: Street, elements: [M AN 1/55 Street, AN 1/55 Street]}
  N4:
    name: City
    elements: [AN 2/30 City, ID 2 State, AN 3/15 Postal code, ID 2/3 Country, ID 1/2, AN 1/30]
    rules: C0605
  PER:
    name: Contact
    elements: [M ID 2 Role, AN 1/60 Name, contact-kind, contact, contact-kind, contact, contact-kind, contact]
    rules: P0304 P0506 P0708
  G61: {name: Contact, elements: [M ID 2 Role, M AN 1/60 Name, contact-kind, contact], rules: P0304}

  # References, dates and text
  REF: {name: Reference, elements: [M reference-kind, reference, description], rules: R0203}
  N9:
    name: Reference
    elements: [M reference-kind, reference, AN 1/45 Description, date, time, ID 2 Time zone]
    rules: R0203 C0605
  L11: {name: Reference, elements: [reference, reference-kind, description], rules: R0103 P0102}
  PRF: {name: Order, elements: [M order, release, AN 1/8, date Order date, line, AN 1/30 Contract, ID 2]}
  DTM:
    name: Date
    elements: [M ID 3 Kind of date, date, time, ID 2 Time zone, ID 2/3 Form of period, AN 1/35 Period]
    rules: R020305 C0403 P0506
  G62:
    name: Date
    elements: [ID 2 Kind of date, date, ID 1/2 Kind of time, time, ID 2 Time zone]
    rules: R0103 P0102 P0304
  MSG: {name: Text, elements: [M AN 1/264 Text, ID 2, N0 1/9], rules: C0302}
  NTE: {name: Note, elements: [ID 3 Kind of note, M description]}
  K1: {name: Remark, elements: [M AN 1/30 Text, AN 1/30 Text]}

  # Lines
  HL: {name: Level, elements: [M AN 1/12 Level id, AN 1/12 Parent's id, M ID 1/2 Kind of level, ID 1 Has children]}
  LX: {name: Line, elements: [M N0 1/6 Line number]}
  PO1:
    name: Order line
    elements: [line, quantity, unit, price, ID 2 Price basis,
      item-kind, item, item-kind, item, item-kind, item, item-kind, item, item-kind, item,
      item-kind, item, item-kind, item, item-kind, item, item-kind, item, item-kind, item]
    rules: C0302 C0504 C0607 C0809 C1011 C1213 C1415 C1617 C1819 C2021 C2223 C2425
  IT1:
    name: Invoice line
    elements: [line, R 1/10 Quantity, unit, price, ID 2 Price basis,
      item-kind, item, item-kind, item, item-kind, item, item-kind, item, item-kind, item,
      item-kind, item, item-kind, item, item-kind, item, item-kind, item, item-kind, item]
    rules: P020304 P0607 P0809 P1011 P1213 P1415 P1617 P1819 P2021 P2223 P2425
  LIN:
    name: Item
    elements: [line, M item-kind, M item, item-kind, item, item-kind, item, item-kind, item, item-kind, item,
      item-kind, item, item-kind, item]
    rules: P0405 P0607 P0809 P1011 P1213 P1415
  SLN:
    name: Subline
    elements: [M line, line, M ID 1 Relation to the line, quantity, units, price, ID 2, ID 1, item-kind, item, item-kind, item]
    rules: P0405 C0706 C0806 P0910 P1112
  ACK:
    name: Answer to a line
    elements: [M ID 2 Status, quantity, unit, ID 3 Kind of date, date, AN 1/45, item-kind, item, item-kind, item]
    rules: P0203 C0405 P0708 P0910
  SN1:
    name: Quantity shipped
    elements: [line, M R 1/10 Quantity shipped, M unit, R 1/15 Shipped so far, R 1/15 Quantity ordered, unit]
    rules: P0506
  W01:
    name: Line to ship
    elements: [M quantity, M unit, AN 12 Case code, item-kind, item, item-kind, item]
    rules: P0405 P0607
  W12:
    name: Line shipped
    elements: [M ID 2 Status, quantity, R 1/10 Quantity shipped, R 1/9 Difference, unit, AN 12 Case code, item-kind, item]
    rules: P0708
  G69: {name: Item description, elements: [M AN 1/45 Description]}
  PID:
    name: Item description
    elements: [M ID 1 Kind of description, ID 2/3 Trait, ID 2 Agency, AN 1/12 Code, description, ID 2, AN 1/15, ID 1, ID 2/3]
    rules: R0405 C0403 C0703 C0905
  PO4:
    name: Packing
    elements: [N0 1/6 Pack, R 1/8 Size, unit, AN 3/5 Packaging, ID 1/2, R 1/9 Weight, unit, R 1/9 Volume, unit]
    rules: P0203 C0506 P0607 P0809
  MEA:
    name: Measurement
    elements: [ID 2, ID 1/3 What is measured, R 1/20 Value, units, R 1/20 Least, R 1/20 Most, ID 2, ID 2]
    rules: R03050608 L07030506 E0803
  QTY: {name: Quantity, elements: [M ID 2 Kind of quantity, quantity, units, AN 1/30 Text], rules: R0204 E0204}
  SCH: {name: Schedule, elements: [M quantity, M unit, ID 2/3, AN 1/60 Name, M ID 3 Kind of date, M date, time]}
  SDQ:
    name: Quantities by place
    elements: [M unit, party-id-kind, M party-id, M quantity, party-id, quantity, party-id, quantity, party-id, quantity]
    rules: P0506 P0708 P0910

  # Money
  CUR: {name: Currency, elements: [M ID 2/3 Whose currency, M ID 3 Currency, R 4/10 Exchange rate]}
  AMT: {name: Amount, elements: [M ID 1/3 Kind of amount, M amount, ID 1 Credit or debit]}
  CTP:
    name: Price
    elements: [ID 2, ID 3 Kind of price, price, quantity, units, ID 3, R 1/10 Multiplier, amount]
    rules: C0405 C0607
  ITD:
    name: Payment terms
    elements: [ID 2 Kind of terms, ID 1/2 Counted from, R 1/6 Discount percent, date Discount due, N0 1/3 Discount days,
      date Net due, N0 1/3 Net days, N2 1/10 Discount, date, N2 1/10, R 1/5, description, N0 1/2 Day of month]
    rules: L03040513 L08040513 L091011
  SAC:
    name: Allowance or charge
    elements: [M ID 1 Allowance or charge, ID 4 What for, ID 2 Agency, AN 1/10, cents, ID 1, R 1/6 Percent, R 1/9 Rate,
      unit, quantity, quantity, ID 2 Handling, reference, AN 1/20, description]
    rules: R0203 P0607 P0910 C1110 C1413
  TXI:
    name: Tax
    elements: [M ID 2 Kind of tax, amount, R 1/10 Percent, ID 2, AN 1/10 Jurisdiction, ID 1 Exemption]
    rules: R020306 P0405

  # Transport
  FOB:
    name: Freight terms
    elements: [M ID 2 Who pays, ID 1/2, description, ID 2, ID 3, ID 1/2, description]
    rules: C0302 C0405 C0706
  TD1:
    name: Packages
    elements: [AN 3/5 Packaging, N0 1/7 Number of packages, ID 1, AN 1/30, AN 1/50 Description, ID 1/2, weight, unit, volume, unit]
    rules: C0102 C0304 C0607 P0708 P0910
  TD5:
    name: Carrier
    elements: {1: ID 1/2, 2: party-id-kind, 3: party-id Carrier, 4: ID 1/2 Mode, 5: AN 1/35 Routing, 6: ID 2, 12: ID 2 Service}
    rules: R0204050612 C0203
  CAD:
    name: Carrier
    elements: [ID 1/2 Mode, AN 1/4, AN 1/15, scac, AN 1/35 Routing, ID 2, reference-kind, reference]
    rules: R0504 C0708
  MAN: {name: Marks, elements: [M ID 1/2 Kind of mark, M AN 1/48 Mark, AN 1/48, ID 1/2, AN 1/48], rules: P0405}
  W66: {name: Carrier, elements: {1: M ID 2 Who pays, 2: M ID 1/2 Mode, 5: AN 1/35 Routing, 10: scac}}
  W27: {name: Carrier, elements: [M ID 1/2 Mode, scac, AN 1/35 Routing, ID 2 Who pays]}
  AT7:
    name: Shipment status
    elements: [ID 2 Status, ID 2 Reason, ID 2 Appointment, ID 2 Reason, date, time, ID 2 Time zone]
    rules: E0103 C0201 C0403 C0605 C0706
  AT8:
    name: Weight and count
    elements: [ID 1/2 Kind of weight, ID 1 Unit, weight, N0 1/7 Count, N0 1/7 Count, ID 1, volume]
    rules: P010203 P0607
  MS1: {name: Where it is, elements: [AN 2/30 City, ID 2 State, ID 2/3 Country]}
  MS2: {name: Equipment, elements: [scac, AN 1/15 Equipment number, ID 2], rules: P0102}
  MS3: {name: Other carrier, elements: [M scac, M ID 1/2, AN 2/30 City, ID 1/2 Mode, ID 2 State]}

  # Totals
  CTT:
    name: Totals
    elements: [M N0 1/6 Number of lines, R 1/10 Hash total, weight, unit, volume, unit, description]
    rules: P0304 P0506
  TDS: {name: Invoice total, elements: [M cents Total, cents, cents, cents]}
  ISS: {name: Shipment totals, elements: [R 1/10 Quantity, unit, weight, unit, volume, unit], rules: R010305 P0102 P0304 P0506}
  W76: {name: Order totals, elements: [M quantity, weight, unit, volume, unit], rules: P0203 P0405}
  W03: {name: Shipment totals, elements: [M R 1/10 Quantity shipped, weight, unit, volume, unit], rules: C0203 P0405}
