# Purchase order
standard: x12
type: 850
version: 004010
open: true
definitions: x12-004010
structure:
  - BEG M
  - CUR
  - REF many
  - PER 3
  - FOB many
  - CTP many
  - {loop: SAC, repeat: many, structure: [SAC, CUR]}
  - ITD many
  - DTM many
  - LIN many
  - PID many
  - MEA many
  - TD1 2
  - TD5 many
  - MAN many
  - TXI many
  - {loop: AMT, repeat: many, structure: [AMT, REF many, DTM]}
  - {loop: N9, repeat: many, structure: [N9, DTM many, MSG many]}
  - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4 many, REF many, PER many, FOB, TD1 2, TD5 many]}
  - loop: PO1
    usage: required
    repeat: many
    structure:
      - PO1
      - LIN many
      - CUR
      - {loop: CTP, repeat: many, structure: [CTP, CUR]}
      - MEA many
      - {loop: PID, repeat: many, structure: [PID, MEA many]}
      - PO4 many
      - REF many
      - PER 3
      - {loop: SAC, repeat: many, structure: [SAC, CUR, CTP]}
      - ITD 2
      - FOB many
      - SDQ many
      - DTM many
      - TD1
      - TD5 many
      - MAN many
      - MSG many
      - TXI many
      - QTY many
      - {loop: SCH, repeat: many, structure: [SCH, TD1 2, TD5 many, REF many]}
      - {loop: N9, repeat: many, structure: [N9, DTM many, MEA many, MSG many]}
      - loop: N1
        repeat: many
        structure: [N1, N2 2, N3 2, N4, QTY many, REF many, PER 3, DTM, FOB, SCH many, TD1 2, TD5 many]
      - loop: SLN
        repeat: many
        structure:
          - SLN
          - MSG many
          - PID many
          - MEA many
          - DTM many
          - CTP many
          - PO4
          - {loop: N9, repeat: many, structure: [N9, DTM many, MSG many]}
          - {loop: SAC, repeat: many, structure: [SAC, CUR, CTP]}
          - QTY many
          - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, REF many, PER 3]}
      - {loop: AMT, repeat: many, structure: [AMT, REF many]}
  - {loop: CTT, structure: [CTT, AMT]}
