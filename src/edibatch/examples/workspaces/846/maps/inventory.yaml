name: inventory
standard: x12
type: 846
version: 004010
for_each: stock
key: [as of, warehouse]  # a new day's list is a new document
properties:
  partner: "'acme'"  # or a column that names the trading partner
segments:
  - BIA*00*MB*{warehouse}-{ccyymmdd("as of")}*{ccyymmdd("as of")}
  - N1*WH**92*{warehouse}

  # One item for all of its bins
  - key: sku
    order_by: sku
    totals:
      item_count: count(*)
    segments:
      - LIN*{position}*VN*{sku}*UP*{gtin(upc)}
      - PID*F****{description}
      - optional: DTM*018*{ccyymmdd(min(restock))}
      - QTY*33*{greatest(sum(num("on hand") - num(reserved)), 0)}*EA

  - CTT*{item_count}
