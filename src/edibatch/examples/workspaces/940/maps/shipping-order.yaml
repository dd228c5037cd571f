name: shipping-order
standard: x12
type: 940
version: 004010
for_each: orders
key: order_id
properties:
  partner: "'warehouse'"  # or a column that names the trading partner
segments:
  - W05*N*{order_id}*{po_number}
  - N1*ST*{name}
  - N3*{street}
  - N4*{city}*{state}*{zip}
  - G62*10*{ccyymmdd(ship_on)}
  - W66*PP*M********{scac}

  - for_each: lines  # they follow their order in the file, so they need no `match`
    totals:
      units: sum(num(qty))
    segments:
      - LX*{position}
      - W01*{num(qty)}*{uom}**VN*{sku}
      - optional: G69*{description}

  - W76*{units}
