name: ship-notice
standard: x12
type: 856
version: 004010
for_each: customer_orders
key: po_number
after: {map: confirmation, key: po_number}
segments:
  - BSN*00*SH{po_number}*{ccyymmdd(po_date)}*1500
  - level: S
    segments:
      - N1*ST*{site}
      - level: O
        segments:
          - PRF*{po_number}
          - for_each: customer_lines
            match: document_id
            level: I
            segments:
              - LIN*{line}*VN*{item}
              - SN1**{quantity}*{unit}
