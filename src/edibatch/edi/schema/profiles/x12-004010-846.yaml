# Inventory advice
standard: x12
type: 846
version: 004010
open: true
definitions: x12-004010
structure:
  - BIA M
  - CUR
  - DTM many
  - REF many
  - PER 3
  - MEA many
  - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, REF many, PER 3]}
  - loop: LIN
    usage: required
    repeat: many
    structure:
      - LIN
      - PID many
      - MEA many
      - DTM many
      - CTP many
      - CUR
      - SAC many
      - REF many
      - PER 3
      - SDQ many
      - loop: QTY
        repeat: many
        structure:
          - QTY
          - MEA many
          - DTM many
          - {loop: SCH, repeat: many, structure: [SCH, MEA many]}
      - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, REF many, PER 3]}
  - CTT
