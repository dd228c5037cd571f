# Purchase order acknowledgment
standard: x12
type: 855
version: 004010
open: true
definitions: x12-004010
structure:
  - BAK M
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
  - {loop: N9, repeat: many, structure: [N9, DTM many, MSG many]}
  - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, REF many, PER many, FOB, TD1 2, TD5 many, MSG many]}
  - loop: PO1
    repeat: many
    structure:
      - PO1
      - LIN many
      - CUR
      - CTP many
      - MEA many
      - {loop: PID, repeat: many, structure: [PID, MEA many]}
      - PO4 many
      - REF many
      - PER 3
      - {loop: SAC, repeat: many, structure: [SAC, CUR]}
      - ITD 2
      - FOB many
      - SDQ many
      - DTM many
      - TD1
      - TD5 many
      - {loop: ACK, repeat: many, structure: [ACK, DTM]}
      - MAN many
      - AMT
      - TXI many
      - QTY many
      - {loop: SCH, repeat: many, structure: [SCH, TD1 2, TD5 many, REF many]}
      - {loop: N9, repeat: many, structure: [N9, DTM many, MSG many]}
      - loop: N1
        repeat: many
        structure: [N1, N2 2, N3 2, N4, REF many, PER 3, DTM, FOB, SCH many, TD1 2, TD5 many, QTY many]
      - loop: SLN
        repeat: many
        structure:
          - SLN
          - MSG many
          - PID many
          - MEA many
          - CTP many
          - ACK many
          - {loop: SAC, repeat: many, structure: [SAC, CUR]}
          - DTM many
          - PO4
          - QTY many
          - {loop: N9, repeat: many, structure: [N9, DTM many, MSG many]}
          - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, REF many, PER 3]}
  - {loop: CTT, structure: [CTT, AMT]}
