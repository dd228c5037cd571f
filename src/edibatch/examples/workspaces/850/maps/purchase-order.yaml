name: purchase-order  # with the key, this is what keeps an order from being sent twice
standard: x12
type: 850
version: 004010
for_each: orders
key: order_id
properties:
  partner: partner  # the column that says who gets the order
segments:
  - BEG*00*SA*{po_number}**{ccyymmdd(po_date)}
  - optional: REF*DP*{department}
  - optional: DTM*002*{ccyymmdd(deliver_by)}

  # Ship to
  - when: ship_name is not null
    segments:
      - N1*ST*{ship_name}
      - N3*{ship_street}
      - N4*{ship_city}*{ship_state}*{ship_zip}

  # Line items, without those that were cancelled
  - for_each: lines
    match: order_id
    where: num(qty) > 0
    order_by: line_no
    totals:
      line_count: count(*)
      quantity_hash: hash_total(num(qty))
    segments:
      - PO1*{position}*{num(qty)}*{uom}*{fixed(required(price), 2)}**VP*{sku}*{qualifier('UP', upc)}*{gtin(upc)}
      - optional: PID*F****{description}

  - CTT*{line_count}*{quantity_hash}
