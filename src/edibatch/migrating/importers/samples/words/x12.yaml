# The words that drafted maps use. vocabulary.py explains the notation.
documents:
  {204: tender, 210: invoice, 214: status, 277: response, 315: status, 810: invoice, 820: payment, 824: advice,
   832: catalog, 834: enrollment, 835: remittance, 837: submission, 846: report, 850: order, 855: order, 856: notice,
   860: change, 864: message, 940: order, 945: shipment, 990: response}
lines:
  {PO1: line, POC: line, IT1: line, LIN: line, LX: line, W01: line, W12: line, G68: line, S5: stop, INS: member,
   HD: coverage, CLM: claim, CLP: claim, SVC: service, ENT: entity, RMR: remittance, OTI: transaction, MIT: message,
   AK2: transaction}
blocks:
  N1: N2 N3 N4 PER G61
  NM1: N2 N3 N4 PER DMG
trailers: CTT TDS ISS L3 PLB AK9 W03 W76 W14 G76
totals:
  CTT01: [lines]
  CTT02: [hash_total(quantity)]
  TDS01: ["sum(round(quantity * unit_price, 2))"]
  ISS01: [sum(quantity)]
segments:
  ACK: line_status confirmed_quantity:number confirmed_unit dates:qualifies date:date
  AK1: functional_id group_number version
  AK2: transaction_type transaction_number
  AK5: transaction_verdict
  AK9: group_verdict sets_included sets_received sets_accepted
  AMT: amounts:selects amount:number
  AT7: status status_reason appointment_status appointment_reason status_date:date status_time:time time_zone
  AT8: weight_kind:code weight_unit weight:number piece_count
  B10: pro_number shipment_number carrier_code
  B2: "- carrier_code - shipment_number - payment_method"
  B2A: purpose:code
  B3: "- invoice_number shipment_number payment_method - invoice_date:date amount_due - delivery_date:date - carrier_code"
  BAK: purpose:code answer po_number po_date:date release_number - contract_number order_number answer_date:date
  BCH: purpose:code order_type:code po_number release_number change_number po_date:date
  BEG: purpose:code order_type:code po_number release_number po_date:date contract_number
  BGN: purpose:code reference created_date:date created_time:time time_zone original_reference - action:code
  BHT: structure:code purpose:code reference created_date:date created_time:time transaction_type:code
  BIA: purpose:code report_type:code report_number report_date:date report_time:time
  BIG: invoice_date:date invoice_number po_date:date po_number release_number - invoice_type:code purpose:code
  BPR: handling:code payment_amount:number credit_or_debit:code payment_method payment_format
  BSN: purpose:code shipment_number notice_date:date notice_time:time structure:code
  CAD: transport_method - - carrier_code routing
  CAS: adjustment_group adjustment_reason adjustment_amount:number
  CLM: claim_number claim_amount:number - - place_of_service/place_kind:code/frequency
  CLP: claim_number claim_status charged_amount:number paid_amount:number patient_amount:number
  CTP: "- price_kind:code price:number"
  CTT: line_count hash_total
  CUR: currency_party:code currency
  DMG: date_form:code birth_date:date gender
  DTM: dates:selects date:date time:time time_zone
  DTP: dates:selects date_form:code date:date
  FOB: freight_terms fob_place_kind:code fob_place
  G61: contacts:selects name numbers:qualifies number
  G62: dates:selects date:date time_kind:code time:time
  HD: maintenance_type - insurance_line plan coverage_level
  HI: diagnosis_kind:code/diagnosis
  HL: hl_number hl_parent hl_level hl_has_children
  INS: is_subscriber relationship maintenance_type maintenance_reason benefit_status
  ISS: total_quantity:number total_unit total_weight:number weight_unit
  IT1: line_number:position quantity:number unit unit_price:number price_basis:code items:pairs
  ITD: terms_type:code terms_basis:code discount_percent:number discount_date:date discount_days due_date:date net_days
  L11: reference reference_kind
  LIN: line_number:position items:pairs
  LX: line_number:position
  MAN: marks:qualifies mark
  MEA: measure_use:code measure_kind:code measure:number measure_unit
  MS1: city state country
  MSG: message
  N1: parties:selects name id_kind:code id
  N2: name_2 name_3
  N3: address address_2
  N4: city state zip country
  N9: references:selects _ description
  NM1: parties:selects entity_type:code name first_name middle_name - suffix id_kind:code id
  NTE: note_kind:code note
  PER: contacts:selects name numbers:qualifies number numbers:qualifies number numbers:qualifies number
  PID: description_type:code characteristic:code agency:code description_code description
  PO1: line_number:position quantity:number unit unit_price:number price_basis:code items:pairs
  PO4: pack size:number size_unit
  POC: line_number change_type ordered_quantity:number quantity:number unit unit_price:number price_basis:code items:pairs
  PRF: po_number release_number - po_date:date
  PRV: provider_role:code taxonomy_kind:code taxonomy
  QTY: quantities:selects quantity:number unit
  REF: references:selects _ description
  RMR: reference_kind:code invoice_number - paid_amount:number invoice_amount:number
  S5: stop_number:position stop_reason
  SAC: allowance_or_charge charge_code - - charge_amount:cents
  SBR: payer_sequence relationship group_number group_name insurance_type - - - filing_indicator
  SDQ: store_unit store_kind:code store store_quantity:number store store_quantity:number
  SN1: shipped_line quantity:number unit
  STC: status_category/status_code status_date:date action status_amount:number
  SV1: procedure_kind:code/procedure/modifier charge:number unit quantity:number - - diagnosis_pointer
  SVC: procedure_kind:code/procedure/modifier charged_amount:number paid_amount:number
  TD1: packaging package_count - - - weight_kind:code weight:number weight_unit
  TD3: equipment_type equipment_prefix equipment_number
  TD5: routing_sequence:code carrier_kind:code carrier_code transport_method routing
  TDS: invoice_total:cents
  TRN: trace_type:code trace_number originator
  TXI: tax_type:code tax_amount:number tax_percent:number
  W01: quantity:number unit case_code items:pairs
  W05: order_status:code order_number po_number
  W06: report_type:code order_number ship_date:date shipment_number - po_number
qualifiers:
  amounts: {1: line, TT: total, GV: gross, T: tax}
  contacts: {BD: buyer_contact, IC: contact, CN: contact, IP: insured_contact, OC: order_contact, DC: delivery_contact}
  dates:
    {001: cancel_after, 002: requested_delivery, 003: invoice, 004: po, 007: effective, 010: requested_ship,
     011: shipped, 017: estimated_delivery, 037: ship_not_before, 038: ship_no_later, 063: deliver_no_later,
     064: deliver_not_before, 067: scheduled_delivery, 068: scheduled_ship, 348: benefit_begin, 349: benefit_end,
     356: eligibility_begin, 357: eligibility_end, 405: production, 472: service}
  items:
    {BP: buyer_item, IN: buyer_item, CB: catalog_number, EN: ean, UK: gtin, UP: upc, UA: case_upc, VN: vendor_item,
     VP: vendor_part, VC: vendor_catalog, SK: sku, MG: maker_part, IB: isbn, LT: lot, PD: item_name}
  levels: {S: shipment, O: order, T: pallet, P: carton, I: item, 19: provider, 20: provider, 21: receiver,
           22: subscriber, 23: patient, PT: patient}
  marks: {GM: sscc, CP: tracking_number, UC: case_code}
  numbers: {TE: phone, FX: fax, EM: email, HP: home_phone, WP: work_phone, EX: extension}
  parties:
    {BT: bill_to, BY: buyer, CA: carrier, CN: consignee, MF: maker, RE: remit_to, RI: remit_to, SE: seller,
     SF: ship_from, SH: shipper, ST: ship_to, SU: supplier, VN: vendor, WH: warehouse, Z7: mark_for, PE: payee,
     PR: payer, IL: insured, QC: patient, P5: sponsor, IN: insurer, 40: receiver, 41: submitter, 82: rendering,
     85: billing, 87: pay_to}
  quantities: {33: available, 17: on_hand, 38: ordered, 39: shipped}
  references:
    {0F: subscriber_number, 1L: policy_number, 2I: tracking_number, AN: associated_po, BM: bill_of_lading,
     CN: pro_number, CO: customer_order, CR: customer_reference, DP: department, EI: tax_id, IA: vendor_number,
     IV: invoice_number, MR: merchandise_type, PD: promotion, PK: packing_list, PO: po_number, VN: vendor_order,
     VR: vendor_id}
