name: order-acknowledgment
standard: x12
type: 855
version: 004010
for_each: orders
key: po_number
properties:
  partner: "'acme'"  # or a column that names the trading partner
segments:
  # AD: accepted as it is. AC: accepted with changes. A loop's totals can be used before the loop.
  - BAK*00*{if(changed_lines = 0, 'AD', 'AC')}*{po_number}*{ccyymmdd(po_date)}****{sales_order}*{ccyymmdd(confirmed_on)}
  - N1*ST*{ship_to_name}*92*{ship_to_code}

  - for_each: lines  # nested in their order, so they need no `match`
    totals:
      line_count: count(*)
      changed_lines: count(*) filter (where confirmed <> ordered)
    segments:
      - PO1*{line}*{ordered}*{uom}*{price}**UP*{gtin(upc)}
      # IA: accepted. IQ: quantity changed. IR: rejected.
      - when: required(confirmed) > 0
        segment: ACK*{if(confirmed = ordered, 'IA', 'IQ')}*{confirmed}*{uom}*068*{ccyymmdd(required(ships_on))}
      - when: confirmed = 0
        segment: ACK*IR*{ordered}*{uom}

  - CTT*{line_count}
