name: invoice
standard: x12
type: 810
version: 004010
for_each: invoices
key: number
properties:
  partner: partner
segments:
  - BIG*{ccyymmdd(date)}*{number}**{reference}
  - N1*RE*My Company*92*V1042
  - N1*ST*{site}
  - ITD*01*3*****30
  - key: line
    totals:
      line_count: count(*)
      amount: sum(num(quantity) * num(price))
    segments:
      - IT1*{line}*{num(quantity)}*{unit}*{num(price)}**VN*{item}
      - PID*F****{description}
  - TDS*{implied(amount, 2)}
  - CTT*{line_count}
