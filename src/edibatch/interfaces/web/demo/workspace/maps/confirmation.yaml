name: confirmation
standard: x12
type: 855
version: 004010
for_each: customer_orders
key: po_number
segments:
  - BAK*00*AD*{po_number}*{ccyymmdd(po_date)}
  - for_each: customer_lines
    match: document_id
    segments:
      - PO1*{line}*{quantity}*{unit}*{price}**VN*{item}
      - ACK*IA*{quantity}*{unit}
