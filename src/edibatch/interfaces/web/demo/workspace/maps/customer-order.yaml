name: customer-order
direction: inbound
standard: x12
type: 850
into: customer_orders
key: po_number
segments:
  - BEG*00*SA*{po_number}**{ccyymmdd(po_date)}
  - N1*ST*{site}
  - into: customer_lines
    segments:
      - PO1*{line}*{num(quantity)}*{unit}*{num(price)}**{qualifier('VN', item)}*{item}
