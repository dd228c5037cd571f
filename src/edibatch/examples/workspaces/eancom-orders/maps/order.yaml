name: order
standard: edifact
type: ORDERS
version: D:96A:UN:EAN008
for_each: orders
key: order_number
properties:
  partner: "'nordic'"  # or a column that names the trading partner
segments:
  - BGM+220+{order_number}+9
  - DTM+137:{ccyymmdd(ordered_on)}:102
  - optional: DTM+2:{ccyymmdd(deliver_on)}:102
  - optional: FTX+AAI+++{note}

  # Buyer, supplier and delivery party, by GLN
  - NAD+BY+9520000000011::9
  - NAD+SU+9520001000010::9
  - NAD+DP+{gtin(required(delivery_gln))}::9++{delivery_name}++{delivery_city}
  - CUX+2:EUR:9

  - for_each: lines
    match: order_number
    order_by: line
    totals:
      line_count: count(*)
    segments:
      - LIN+{position}++{gtin(required(gtin))}:EN
      - IMD+F++:::{left(description, 35)}:{substr(description, 36)}  # two parts of 35 characters
      - QTY+21:{required(quantity)}:{unit}
      - PRI+AAA:{price}

  - UNS+S
  - CNT+2:{line_count}
