name: invoice
standard: x12
type: 810
version: 004010
for_each: invoices
key: invoice
properties:
  partner: "'acme'"  # or a column that names the trading partner
segments:
  - BIG*{ccyymmdd(invoice_date)}*{invoice}*{ccyymmdd(po_date)}*{po_number}
  - N1*RE*My Company*92*{partner_value('vendor')}
  - N1*ST*{ship_name}*92*{ship_code}
  - ITD*01*3*****{net_days}

  - for_each: lines
    match: invoice
    order_by: line_no
    totals:
      line_count: count(*)
      goods: sum(round(qty * price, 2) - coalesce(allowance, 0))
    segments:
      - IT1*{line_no}*{qty}*{uom}*{price}**UP*{gtin(upc)}
      - PID*F****{description}
      - optional: SAC*A*F800***{implied(allowance, 2)}  # the line's promotional allowance

  # TDS01 and SAC05 have two implied decimals: 10.00 is written 1000.
  - TDS*{implied(goods - coalesce(discount, 0) + coalesce(freight, 0) + coalesce(tax, 0), 2)}
  - optional: TXI*ST*{fixed(tax, 2)}
  - optional: SAC*A*C310***{implied(discount, 2)}
  - optional: SAC*C*D240***{implied(freight, 2)}
  - CTT*{line_count}
