# Warehouse shipping advice
standard: x12
type: 945
version: 005010
extends: x12-004010-945
default: true
definitions: x12-005010
change:
  LX/W12:
    structure:
      - W12
      - G69 many
      - N9 many
      - G62 many
      - QTY many
      - MEA many
      - AMT
      - W27
      - {loop: N1, repeat: many, structure: [N1, N2, N3, N4, PER]}
