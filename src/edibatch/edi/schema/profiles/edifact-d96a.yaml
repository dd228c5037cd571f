# The commonly used EDIFACT segments, as far as their elements are commonly used. Code lists are not checked.
elements:
  agency: an..3 Keeper of the code list
  code: ID ..3
  code-list: an..3 Code list
  item: {name: Item, components: [an..35 Item id, code Kind of item id, code-list, agency]}
  line: n..6 Line number
  place: {name: Place, components: [an..25 Place id, code-list, agency, an..70 Name]}
  rate: {name: Currency, components: [M code Use, code Currency, code, n..4]}
  text: an..70 Text
  unit: ID ..3 Unit
  words: an..35

segments:
  BGM:
    name: Heading
    elements:
      - {name: Kind of document, components: [code Kind of document, code-list, agency, words]}
      - an..35 Document number
      - code Purpose
      - code Answer wanted
  DTM:
    name: Date
    elements: [{usage: M, components: [M code Kind of date, words Date, code Form of date]}]
  RFF:
    name: Reference
    elements: [{usage: M, components: [M code Kind of reference, words Reference, an..6 Line, words]}]
  FTX:
    name: Text
    elements: [M code Subject, code, {components: [M code, code-list, agency]}, {components: [M text, text, text, text, text]}, an..3 Language]

  NAD:
    name: Party
    elements:
      - M code Role
      - {name: Party id, components: [M words Party id, code-list, agency]}
      - {name: Name and address, components: [M words, words, words, words, words]}
      - {name: Name, components: [M words, words, words, words, words, code]}
      - {name: Street, components: [M words, words, words, words]}
      - words City
      - an..9 Region
      - an..9 Postal code
      - code Country
  LOC: {name: Place, elements: [M code Kind of place, place, place, place]}
  CTA: {name: Contact, elements: [code Role, {components: [an..17 Contact id, words Name]}]}
  COM:
    name: How to reach them
    elements: [{usage: M, components: [M an..512 Number or address, M code Channel]}]

  LIN: {name: Line, elements: [line, code Action, item, {name: Subline, components: [code, line]}, n..2]}
  PIA: {name: More item ids, elements: [M code Use, M item, item, item, item, item]}
  IMD:
    name: Item description
    elements:
      - code Kind of description
      - code Trait
      - {name: Description, components: [an..17 Code, code-list, agency, words, words, an..3 Language]}
  QTY:
    name: Quantity
    elements: [{usage: M, components: [M code Kind of quantity, M n..15 Quantity, unit]}]
  MEA:
    name: Measurement
    elements:
      - M code Use
      - {name: What is measured, components: [code, code]}
      - {components: [M unit, n..18 Value, n..18 Least, n..18 Most]}

  PRI:
    name: Price
    elements: [{components: [M code Kind of price, n..15 Price, code, code, n..9 Per how many, unit]}]
  MOA:
    name: Amount
    elements: [{usage: M, components: [M code Kind of amount, n..18 Amount, code Currency, code, code]}]
  PCD:
    name: Percentage
    elements: [{usage: M, components: [M code Kind of percentage, n..10 Percent, code]}]
  CUX: {name: Currencies, elements: [rate, rate, n..12 Exchange rate]}
  TAX:
    name: Tax
    elements:
      1: M code Use
      2: {name: Kind of tax, components: [code, code-list, agency, words]}
      4: an..15 Basis
      5: {components: [an..7, code-list, agency, an..17 Rate]}
      6: code Category
  ALC:
    name: Allowance or charge
    elements: [M code Allowance or charge, {components: [words, code]}, code Settlement, code Step]
  PAT:
    name: Payment terms
    elements: {1: M code Kind of terms, 3: {components: [M code Counted from, code, code Kind of period, n..3 Periods]}}

  CPS: {name: Packing level, elements: [M an..12 Level id, an..12 Parent's id, code Kind of level]}
  PAC:
    name: Packages
    elements: [n..8 Number of packages, {components: [code, code, code]}, {components: [an..17 Kind of package]}]
  PCI: {name: Marks, elements: [code Kind of mark, {components: [M words Mark, words]}]}
  GIN: {name: Serial numbers, elements: [M code Kind of number, {usage: M, components: [M words From, words To]}]}
  TDT: {name: Transport, elements: [M code Stage, an..17 Journey, {components: [code Mode, an..17]}]}
  TOD: {name: Delivery terms, elements: [code Use, code Who pays, {components: [code Terms, code-list, agency]}]}

  UNS: {name: Start of the summary, elements: [M a1 Section]}
  CNT:
    name: Control total
    elements: [{usage: M, components: [M code Kind of total, M n..18 Total, unit]}]
