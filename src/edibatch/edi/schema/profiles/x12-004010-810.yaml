# Invoice
standard: x12
type: 810
version: 004010
open: true
definitions: x12-004010
structure:
  - BIG M
  - NTE many
  - CUR
  - REF many
  - PER 3
  - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, REF many, PER 3]}
  - ITD many
  - DTM many
  - FOB
  - PID many
  - MEA many
  - {loop: N9, repeat: many, structure: [N9, MSG many]}
  - loop: IT1
    repeat: many
    structure:
      - IT1
      - QTY many
      - CUR
      - TXI many
      - CTP many
      - MEA many
      - {loop: PID, repeat: many, structure: [PID, MEA many]}
      - PO4
      - ITD 2
      - REF many
      - PER many
      - SDQ many
      - DTM many
      - CAD many
      - {loop: SAC, repeat: many, structure: [SAC, TXI many]}
      - {loop: SLN, repeat: many, structure: [SLN, DTM, REF many, PID many, SAC many, TXI many]}
      - {loop: N1, repeat: many, structure: [N1, N2 2, N3 2, N4, REF many, PER 3]}
  - TDS M
  - TXI many
  - CAD
  - AMT many
  - {loop: SAC, repeat: many, structure: [SAC, TXI many]}
  - {loop: ISS, repeat: many, structure: [ISS, PID]}
  - CTT
