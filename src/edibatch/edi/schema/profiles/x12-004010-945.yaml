# Warehouse shipping advice
standard: x12
type: 945
version: 004010
open: true
definitions: x12-004010
structure:
  - W06 M
  - {loop: N1, usage: required, repeat: many, structure: [N1, N2, N3 2, N4, PER many]}
  - N9 many
  - G61 3
  - G62 many
  - NTE many
  - W27
  - loop: LX
    repeat: many
    structure:
      - LX
      - MAN many
      - N9 many
      - {loop: W12, repeat: many, structure: [W12, G69 many, N9 many, G62 many, QTY many, MEA many, AMT, W27, N1 many]}
  - W03
