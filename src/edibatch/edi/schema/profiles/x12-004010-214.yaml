# Shipment status
standard: x12
type: 214
version: 004010
open: true
definitions: x12-004010
structure:
  - B10 M
  - L11 many
  - MAN many
  - K1 many
  - {loop: N1, repeat: many, structure: [N1, N2, N3 2, N4, G61, G62, L11 many]}
  - MS3 many
  - loop: LX
    repeat: many
    structure:
      - LX
      - {loop: AT7, repeat: many, structure: [AT7, MS1, MS2]}
      - L11 many
      - MAN many
      - K1 many
      - AT8 many
