# Warehouse shipping order
standard: x12
type: 940
version: 004010
open: true
definitions: x12-004010
structure:
  - W05 M
  - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, PER many]}
  - N9 many
  - G61 3
  - G62 many
  - NTE many
  - W66
  - loop: LX
    repeat: many
    structure:
      - LX
      - MAN many
      - SDQ many
      - N1
      - G62 many
      - loop: W01
        repeat: many
        structure: [W01, G69 many, N9 many, NTE many, QTY many, AMT many, G62 many, N1 many, PER many]
  - W76
