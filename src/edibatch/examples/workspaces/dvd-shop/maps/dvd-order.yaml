name: dvd-order
standard: custom
delimiters: {element: "|", segment: "\n", release: "\\"}
for_each: orders
key: order_id
properties:
  partner: "'fulfilment'"  # SQL, so constant text takes quotes of its own
segments:
  - ORDER|{order_id}|{ccyymmddhhmm(placed_at)}|{fixed(goods + shipping, 2)}
  - CUSTOMER|{account}|{city}|{country}

  - for_each: items
    match: order_id
    order_by: line
    totals:
      discs: sum(quantity)
      goods: sum(quantity * price)
    segments:
      - ITEM|{position}|{catalog_number}|{title}|{year}|{quantity}|{fixed(price, 2)}

  - END|{discs}
