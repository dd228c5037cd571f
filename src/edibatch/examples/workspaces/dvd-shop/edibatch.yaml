sources:
  orders:
    database: sqlite:///data/shop.db  # any SQLAlchemy URL; keep a password in a variable
    query: >
      select o.id as order_id, o.placed_at, o.shipping, c.account, c.city, c.country
      from orders o join customers c on c.id = o.customer_id
      where o.status = 'paid'
      order by o.id
  items:
    database: sqlite:///data/shop.db
    query: >
      select i.order_id, i.line, i.quantity, i.price, f.catalog_number, f.title, f.year
      from order_items i join films f on f.id = i.film_id

partners:
  fulfilment:
    standard: custom

batches:
  paid-orders:
    partner: fulfilment
    release:
      documents: 100
      age: 30m

ports:
  fulfilment-out:
    filter: partner = 'fulfilment'
    to: out/fulfilment
