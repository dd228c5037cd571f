# The warehouse knows only order numbers, line numbers and quantities. The rest is looked up in this customer's order.
name: ship-notice
standard: x12
type: 856
version: 004010
for_each: shipments
key: shipment
properties:
  partner: customer
segments:
  - BSN*00*{shipment}*{ccyymmdd(shipped_at)}*{hhmm(shipped_at)}
  - level: S
    segments:
      - DTM*011*{ccyymmdd(shipped_at)}
      - N1*ST**92*{lookup('orders', 'po_number', 'ship_code', po_number)}
      - level: O
        segments:
          - PRF*{po_number}***{ccyymmdd(lookup('orders', 'po_number', 'po_date', po_number))}
          - key: line_no
            level: I
            values:
              upc: lookup('order_lines', ['order_number', 'line_no'], 'upc', po_number, line_no)
              uom: lookup('order_lines', ['order_number', 'line_no'], 'uom', po_number, line_no)
            segments:
              - LIN*{line_no}*UP*{upc}
              - SN1**{sum(num(shipped))}*{uom}
  - CTT*{level_count}
