# Confirms each order as it came. A map over a received table answers the partner who sent it.
name: order-acknowledgment
standard: x12
type: 855
version: 004010
for_each: orders
key: [partner, po_number]
segments:
  - BAK*00*AD*{po_number}*{ccyymmdd(po_date)}
  - N1*ST*{ship_name}*92*{ship_code}
  - for_each: order_lines
    match: document_id
    totals:
      line_count: count(*)
    segments:
      - PO1*{line_no}*{qty}*{uom}*{price}**UP*{upc}
      - ACK*IA*{qty}*{uom}
  - CTT*{line_count}
