name: despatch-advice
standard: edifact
type: DESADV
version: D:96A:UN:EAN005
for_each: packing
key: despatch
properties:
  partner: "'nordic'"  # or a column that names the trading partner
segments:
  - BGM+351+{despatch}+9
  - DTM+137:{ccyymmddhhmm(despatched_at)}:203
  - DTM+17:{ccyymmdd(arrives_on)}:102
  - RFF+ON:{order_number}
  - NAD+BY+{gtin(partner_value('buyer_gln'))}::9
  - NAD+SU+9520000000011::9
  - NAD+DP+{gtin(delivery_gln)}::9

  # The whole consignment. Each `level` writes its own CPS segment.
  - level: consignment
    segments:
      - PAC+{count(distinct pallet)}++201

      # Each pallet, with its SSCC. `unique` suspends an advice that uses one again.
      - key: pallet
        level: pallet
        totals:
          line_count: sum(pallet_lines)
        segments:
          - PAC+1++201
          - PCI+33E
          - GIN+BJ+{unique('sscc', gs1(pallet))}
          - PAC+{sum(num(cartons))}++CT

          # What is on it
          - key: [gtin, lot]
            totals:
              pallet_lines: count(*)
            segments:
              - LIN+{document_position}++{gtin(gtin)}:EN
              - optional: PIA+1+{lot}:NB
              - QTY+12:{sum(num(quantity))}
              - optional: DTM+361:{ccyymmdd(best_before)}:102

  - CNT+2:{line_count}
