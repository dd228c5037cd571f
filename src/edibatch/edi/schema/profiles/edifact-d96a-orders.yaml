# Purchase order
standard: edifact
type: ORDERS
version: D:96A
open: true
definitions: edifact-d96a
structure:
  - BGM M
  - DTM M many
  - IMD
  - FTX many
  - {loop: RFF, repeat: many, structure: [RFF, DTM many]}
  - loop: NAD
    repeat: many
    structure:
      - NAD
      - LOC many
      - {loop: RFF, repeat: many, structure: [RFF, DTM many]}
      - {loop: CTA, repeat: many, structure: [CTA, COM many]}
  - {loop: TAX, repeat: many, structure: [TAX, MOA, LOC many]}
  - {loop: CUX, repeat: many, structure: [CUX, PCD many, DTM many]}
  - {loop: PAT, repeat: many, structure: [PAT, DTM many, PCD, MOA many]}
  - loop: TDT
    repeat: many
    structure:
      - TDT
      - {loop: LOC, repeat: many, structure: [LOC, DTM many]}
  - {loop: TOD, repeat: many, structure: [TOD, LOC 2]}
  - {loop: PAC, repeat: many, structure: [PAC, MEA many]}
  - loop: ALC
    repeat: many
    structure:
      - ALC
      - DTM many
      - QTY
      - PCD
      - MOA 2
      - {loop: TAX, repeat: many, structure: [TAX, MOA]}
  - loop: LIN
    repeat: many
    structure:
      - LIN
      - PIA many
      - IMD many
      - MEA many
      - QTY many
      - PCD many
      - DTM many
      - MOA many
      - FTX many
      - {loop: PAT, repeat: many, structure: [PAT, DTM many, PCD, MOA many]}
      - {loop: PRI, repeat: many, structure: [PRI, CUX, DTM many]}
      - {loop: RFF, repeat: many, structure: [RFF, DTM many]}
      - loop: PAC
        repeat: many
        structure:
          - PAC
          - MEA many
          - QTY many
          - DTM many
          - {loop: RFF, structure: [RFF, DTM many]}
      - {loop: LOC, repeat: many, structure: [LOC, QTY, DTM many]}
      - {loop: TAX, repeat: many, structure: [TAX, MOA, LOC many]}
      - loop: NAD
        repeat: many
        structure:
          - NAD
          - LOC many
          - {loop: RFF, repeat: many, structure: [RFF, DTM many]}
          - {loop: CTA, repeat: many, structure: [CTA, COM many]}
      - loop: ALC
        repeat: many
        structure:
          - ALC
          - DTM many
          - QTY
          - PCD
          - MOA 2
          - {loop: TAX, repeat: many, structure: [TAX, MOA]}
      - loop: TDT
        repeat: many
        structure:
          - TDT
          - {loop: LOC, repeat: many, structure: [LOC, DTM many]}
      - {loop: TOD, repeat: many, structure: [TOD, LOC 2]}
  - UNS M
  - MOA many
  - CNT many
  - {loop: ALC, repeat: many, structure: [ALC, MOA M 2]}
