name: purchase-order
standard: x12
type: 850
version: 004010
for_each: order_rows
key: po_number
properties:  # what a BizTalk pipeline or orchestration would promote
  EDI.ToBeBatched: true
  EDI.EncodingType: 0
  EDI.BatchId: 1
segments:
  - BEG*00*SA*{po_number}**{ccyymmdd(po_date)}
  - N1*ST*{ship_name}
  - key: line_no
    order_by: line_no
    totals:
      line_count: count(*)
    segments:
      - PO1*{line_no}*{num(qty)}*{uom}*{price}**VP*{sku}
  - CTT*{line_count}
