# Despatch advice
standard: edifact
type: DESADV
version: D:96A
open: true
definitions: edifact-d96a
structure:
  - BGM M
  - DTM many
  - MEA many
  - MOA many
  - {loop: RFF, repeat: many, structure: [RFF, DTM]}
  - loop: NAD
    repeat: many
    structure:
      - NAD
      - LOC many
      - {loop: RFF, repeat: many, structure: [RFF, DTM]}
      - {loop: CTA, repeat: many, structure: [CTA, COM many]}
  - {loop: TOD, repeat: many, structure: [TOD, LOC many, FTX many]}
  - loop: TDT
    repeat: many
    structure:
      - TDT
      - {loop: LOC, repeat: many, structure: [LOC, DTM many]}
  - loop: CPS
    repeat: many
    structure:
      - CPS
      - FTX many
      - loop: PAC
        repeat: many
        structure:
          - PAC
          - MEA many
          - QTY many
          - {loop: PCI, repeat: many, structure: [PCI, RFF, DTM many, GIN many]}
      - loop: LIN
        repeat: many
        structure:
          - LIN
          - PIA many
          - IMD many
          - MEA many
          - QTY many
          - GIN many
          - DTM many
          - FTX many
          - MOA many
          - {loop: RFF, repeat: many, structure: [RFF, DTM]}
          - {loop: LOC, repeat: many, structure: [LOC, NAD, DTM, QTY many]}
          - {loop: PCI, repeat: many, structure: [PCI, DTM many, MEA many, QTY, GIN many]}
  - CNT many
