name: order
standard: edifact
type: ORDERS
version: D:96A:UN
for_each: orders
key: number
missing_rows: withdraw
properties:
  partner: partner
segments:
  - BGM+220+{number}+9
  - DTM+137:{ccyymmdd(date)}:102
  - NAD+BY+9520000000011::9
  - NAD+SU+9520001000010::9
  - NAD+DP+++{site}
  - key: line
    totals:
      line_count: count(*)
    segments:
      - LIN+{line}++{item}:SA
      - IMD+F++:::{description}
      - QTY+21:{num(quantity)}
      - PRI+AAA:{num(price)}
  - UNS+S
  - CNT+2:{line_count}
