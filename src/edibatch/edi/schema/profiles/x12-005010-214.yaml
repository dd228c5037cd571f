# Shipment status
standard: x12
type: 214
version: 005010
extends: x12-004010-214
default: true
definitions: x12-005010
structure:
  - B10 M
  - MS3 many
  - loop: LX
    usage: required
    repeat: many
    structure:
      - LX
      - L11 many
      - MAN many
      - K1 many
      - AT8 many
      - {loop: AT7, usage: required, repeat: many, structure: [AT7, MS1, MS2 2, K1]}
      - {loop: N1, repeat: many, structure: [N1, N2, N3 2, N4, G62, L11 many]}
