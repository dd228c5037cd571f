# Ship notice
standard: x12
type: 856
version: 004010
open: true
definitions: x12-004010
structure:
  - BSN M
  - DTM many
  - loop: HL
    usage: required
    repeat: many
    structure:
      - HL
      - LIN
      - SN1
      - SLN many
      - PRF
      - PO4
      - PID many
      - MEA many
      - TD1 many
      - TD5 many
      - TD3 many
      - REF many
      - PER 3
      - MAN many
      - DTM many
      - FOB
      - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, REF many, PER 3, FOB]}
      - SDQ many
      - CUR
      - {loop: SAC, repeat: many, structure: [SAC, CUR]}
  - CTT
