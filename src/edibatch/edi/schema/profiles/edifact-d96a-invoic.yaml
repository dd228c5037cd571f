# Invoice
standard: edifact
type: INVOIC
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
  - {loop: CUX, repeat: many, structure: [CUX, DTM many]}
  - {loop: PAT, repeat: many, structure: [PAT, DTM many, PCD, MOA]}
  - loop: TDT
    repeat: many
    structure:
      - TDT
      - {loop: LOC, repeat: many, structure: [LOC, DTM many]}
      - {loop: RFF, repeat: many, structure: [RFF, DTM many]}
  - {loop: TOD, repeat: many, structure: [TOD, LOC 2]}
  - {loop: PAC, repeat: many, structure: [PAC, MEA many]}
  - loop: ALC
    repeat: many
    structure:
      - ALC
      - {loop: RFF, repeat: many, structure: [RFF, DTM many]}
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
      - PCD
      - DTM many
      - FTX many
      - {loop: MOA, repeat: many, structure: [MOA, CUX]}
      - {loop: PAT, repeat: many, structure: [PAT, DTM many, PCD many, MOA]}
      - {loop: PRI, repeat: many, structure: [PRI, DTM many]}
      - {loop: RFF, repeat: many, structure: [RFF, DTM many]}
      - {loop: PAC, repeat: many, structure: [PAC, MEA many]}
      - {loop: LOC, repeat: many, structure: [LOC, QTY many, DTM many]}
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
  - CNT many
  - loop: MOA
    usage: required
    repeat: many
    structure:
      - MOA
      - {loop: RFF, structure: [RFF, DTM many]}
  - {loop: TAX, repeat: many, structure: [TAX, MOA 2]}
  - {loop: ALC, repeat: many, structure: [ALC, MOA 2]}
