name: ship-notice
standard: x12
type: 856
version: 004010
for_each: packing
key: shipment  # all of a shipment's rows make one notice
properties:
  partner: "'acme'"  # or a column that names the trading partner
segments:
  - BSN*00*{shipment}*{ccyymmdd(shipped_at)}*{hhmm(shipped_at)}*0001

  # Shipment. Each `level` writes its own HL segment.
  - level: S
    segments:
      - TD1*CTN25*{count(distinct carton)}****G*{sum(num(weight_lb))}*LB
      - TD5**2*{lookup('carriers', 'name', 'scac', carrier)}*M
      - REF*BM*{bill_of_lading}
      - DTM*011*{ccyymmdd(shipped_at)}
      - N1*ST*{ship_name}*92*{ship_code}

      # Order
      - key: po_number
        level: O
        segments:
          - PRF*{po_number}***{ccyymmdd(po_date)}

          # Pack. The SSCC is an extension digit, the company prefix, the carton's number and a check digit.
          # `unique` suspends a notice that uses one again.
          - key: carton
            level: P
            segments:
              - MAN*GM*00{unique('sscc', gs1('0' || '9520000' || lpad(carton, 9, '0')))}

              # Item
              - key: upc
                level: I
                segments:
                  - LIN**UP*{gtin(upc)}
                  - SN1**{sum(num(qty))}*{uom}

  - CTT*{level_count}
