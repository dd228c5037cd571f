# The words that drafted maps use. vocabulary.py explains the notation.
documents:
  {ORDERS: order, ORDRSP: order, ORDCHG: change, INVOIC: invoice, DESADV: despatch, RECADV: receipt, INVRPT: report,
   PRICAT: catalog, REMADV: remittance, DELFOR: schedule, IFTMIN: instruction}
lines: {LIN: line, DOC: paid_document, GID: goods_item, SEQ: sequence, CNI: consignment}
blocks:
  NAD: RFF CTA COM FII
trailers: UNS CNT
totals:
  CNT+2: [lines]
  CNT+1: [sum(quantity), sum(despatched_quantity)]
  MOA+79: [sum(line_amount)]
segments:
  ALC: allowance_or_charge - - - charge_code
  BGM: document_kind:code/-/agency:code/document_name document_number purpose:code answer_wanted:code
  CNT: counts:selects/_
  COM: contact_number/contact_channel:code
  CPS: cps_number cps_parent cps_level
  CTA: contacts:selects id/name
  CUX: currency_use:code/currency/currency_kind:code
  DTM: dates:selects/date:date/date_form:code
  EQD: equipment_kind:code equipment_number
  FTX: texts:selects - - text/text_2/text_3/text_4/text_5
  GIN: marks:qualifies mark
  IMD: description_type:code characteristic:code description_code/-/agency:code/description/description_2
  LIN: line_number:position line_action item_number/item_kind:code/-/agency:code
  LOC: places:selects _/-/agency:code/name
  MEA: measure_use:code measure_kind:code measure_unit/measure:number
  MOA: amounts:selects/amount:number/currency
  NAD: parties:selects id/-/agency:code address_line name/name_2 street/street_2 city region postcode country
  PAC: package_count - packaging
  PAT: terms_type:code
  PCD: percent_kind:code/percent:number
  PCI: marking:code
  PIA: other_item_use:code other_item/other_item_kind:code/-/agency:code
  PRI: prices:selects/price:number/price_type:code/price_kind:code/price_basis:number/price_unit
  QTY: quantities:selects/quantity:number/unit
  RFF: references:selects/_/line
  TAX: tax_function:code tax_type:code - - -/-/-/tax_rate:number tax_category
  TDT: transport_stage:code journey transport_mode
  UNS: section:code
qualifiers:
  amounts: {9: due, 8: charge, 77: invoice, 79: lines, 86: total, 124: tax, 125: taxable, 176: total_tax, 203: line}
  contacts: {IC: contact, OC: order_contact, PD: purchasing_contact, DL: delivery_contact}
  counts: {1: total_quantity, 2: line_count}
  dates:
    {2: requested_delivery, 3: invoice, 4: order, 11: despatch, 13: due, 17: estimated_delivery, 35: delivery,
     63: latest_delivery, 64: earliest_delivery, 132: arrival, 133: departure, 137: document, 171: reference,
     361: best_before}
  levels: {1: inner_pack, 2: middle_pack, 3: outer_pack, 1E: pallet}
  marks: {BJ: sscc, AW: sscc, BX: batch}
  parties:
    {BY: buyer, SU: supplier, SE: seller, DP: delivery, IV: invoicee, CN: consignee, CZ: consignor, CA: carrier,
     ST: ship_to, SF: ship_from, PE: payee, UC: final_consignee, MS: message_sender, MR: message_receiver}
  places: {7: delivery_place, 9: loading_port, 11: discharge_port, 147: stowage_cell}
  prices: {AAA: net, AAB: gross, AAE: list}
  quantities: {21: "", 47: "", 12: despatched, 46: delivered, 48: received, 52: per_pack, 59: per_unit}
  references:
    {"ON": order_number, IV: invoice_number, DQ: delivery_note, AAK: despatch_number, CT: contract_number,
     VA: vat_number, VN: supplier_order, CR: customer_reference, BM: bill_of_lading, IA: vendor_number}
  texts: {AAI: general, DEL: delivery, PUR: purchasing, REG: regulatory, ZZZ: agreed}
