sources:
  orders:
    file: data/orders.txt
    record: H
    columns:
      order_id: 2-9
      po_number: 10-19
      ship_on: 20-27
      name: 28-47
      street: 48-67
      city: 68-79
      state: 80-81
      zip: 82-86
      scac: 87-90
    ignore_records: T  # the trailer
  lines:
    within: orders  # a D line belongs to the H line above it
    record: D
    columns: {sku: 2-11, qty: 12-17, uom: 18-19, description: 20-49}

partners:
  warehouse:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: WAREHOUSE}
    delimiters: {suffix: "\n"}  # a line break after each segment; leave it out if the partner wants none

batches:
  shipping-orders:
    partner: warehouse
    filter: type = '940'
    release:
      age: 10m

ports:
  warehouse-out:
    filter: partner = 'warehouse'
    to: out/warehouse
