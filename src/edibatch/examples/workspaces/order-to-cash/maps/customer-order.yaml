name: customer-order
direction: inbound
standard: x12
type: 850
into: orders  # one row for each order
key: po_number  # a second order with this number is suspended as a duplicate
segments:
  # A literal selects: BEG*00 is an original order, and takes no cancellation.
  - BEG*00*{order_type}*{po_number}**{ccyymmdd(po_date)}
  - optional: REF*DP*{department}
  - optional: DTM*002*{ccyymmdd(deliver_by)}
  - N1*ST*{ship_name}*92*{ship_code}

  - into: lines  # one row for each PO1 loop
    values:
      order_number: po_number  # a line can use its order's columns
    segments:
      - PO1*{line_no}*{num(required(qty))}*{uom}*{num(required(price))}**{qualifier('UP', upc)}*{upc}
      - optional: PID*F****{description}
