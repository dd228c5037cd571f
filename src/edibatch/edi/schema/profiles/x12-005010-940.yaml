# Warehouse shipping order
standard: x12
type: 940
version: 005010
extends: x12-004010-940
default: true
definitions: x12-005010
change:
  LX:
    structure:
      - LX
      - MAN many
      - SDQ many
      - N1
      - G62 many
      - N9 many
      - loop: W01
        repeat: many
        structure:
          - W01
          - G69 many
          - N9 many
          - NTE many
          - QTY many
          - AMT many
          - G62 many
          - {loop: N1, repeat: many, structure: [N1, N2, N3, N4, PER many]}
