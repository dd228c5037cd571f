name: invoice
standard: edifact
type: INVOIC
version: D:96A:UN:EAN008
for_each: invoices
key: invoice
properties:
  partner: "'nordic'"  # or a column that names the trading partner
segments:
  - BGM+380+{invoice}+9
  - DTM+137:{ccyymmdd(invoiced_on)}:102
  - RFF+ON:{order_number}
  - optional: RFF+DQ:{despatch}
  - NAD+BY+{gtin(partner_value('buyer_gln'))}::9
  - NAD+SU+9520000000011::9
  - RFF+VA:SE000000000001
  - NAD+DP+{gtin(delivery_gln)}::9
  - CUX+2:{currency}:4
  - PAT+3
  - DTM+13:{ccyymmdd(due_on)}:102

  - for_each: lines
    match: invoice
    order_by: line
    values:
      amount: round(quantity * price, 2)
    totals:
      line_count: count(*)
      net: sum(amount)
    segments:
      - LIN+{position}++{gtin(gtin)}:EN
      - IMD+F++:::{left(description, 35)}:{substr(description, 36)}  # two parts of 35 characters
      - QTY+47:{quantity}
      - MOA+203:{fixed(amount, 2)}
      - PRI+AAA:{price}
      - TAX+7+VAT+++:::{required(vat_rate)}+S

  - UNS+S
  - CNT+2:{line_count}
  - MOA+86:{fixed(net + vat, 2)}  # to pay
  - MOA+79:{fixed(net, 2)}
  - MOA+176:{fixed(vat, 2)}

  # The same lines again, by rate. Tax is rounded once for each rate, not on each line.
  - for_each: lines
    match: invoice
    key: vat_rate
    order_by: vat_rate
    values:
      taxable: sum(round(quantity * price, 2))
      tax: round(taxable * vat_rate / 100, 2)
    totals:
      vat: sum(tax)
    segments:
      - TAX+7+VAT+++:::{vat_rate}+S
      - MOA+124:{fixed(tax, 2)}
      - MOA+125:{fixed(taxable, 2)}
