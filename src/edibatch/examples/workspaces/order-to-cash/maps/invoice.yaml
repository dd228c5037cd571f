# Bills what was shipped, at the prices of the order.
name: invoice
standard: x12
type: 810
version: 004010
for_each: shipments
key: invoice
properties:
  partner: customer
after: {map: ship-notice, key: shipment, state: delivered}
segments:
  - BIG*{ccyymmdd(shipped_at)}*{invoice}*{ccyymmdd(lookup('orders', 'po_number', 'po_date', po_number))}*{po_number}
  - optional: REF*DP*{lookup('orders', 'po_number', 'department', po_number)}
  - N1*ST**92*{lookup('orders', 'po_number', 'ship_code', po_number)}
  - key: line_no
    values:
      billed: sum(num(shipped))
      upc: lookup('order_lines', ['order_number', 'line_no'], 'upc', po_number, line_no)
      uom: lookup('order_lines', ['order_number', 'line_no'], 'uom', po_number, line_no)
      price: lookup('order_lines', ['order_number', 'line_no'], 'price', po_number, line_no)
    totals:
      line_count: count(*)
      amount: sum(round(billed * price, 2))
    segments:
      - IT1*{line_no}*{billed}*{uom}*{price}**UP*{upc}
  - TDS*{implied(amount, 2)}
  - CTT*{line_count}
