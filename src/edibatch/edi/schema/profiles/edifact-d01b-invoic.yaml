# Invoice
standard: edifact
type: INVOIC
version: D:01B
extends: edifact-d96a-invoic
default: true
definitions: edifact-d01b
change:
  LOC: {after: FTX, repeat: many}
  RFF: {structure: [RFF, DTM many, LOC 2, MEA many, QTY 2, FTX many, MOA 2]}
  NAD/MOA: {after: LOC, repeat: many}
  LIN/PRI/CUX: {after: PRI}
  LIN/TAX/MOA: 2
  ALC:
    structure:
      - ALC
      - FTX
      - {loop: RFF, repeat: many, structure: [RFF, DTM many]}
      - QTY
      - PCD
      - {loop: MOA, repeat: many, structure: [MOA, CUX, DTM]}
      - {loop: TAX, repeat: many, structure: [TAX, MOA]}
  LIN/ALC:
    structure:
      - ALC
      - DTM many
      - FTX
      - QTY
      - PCD
      - {loop: MOA, repeat: many, structure: [MOA, CUX, DTM]}
      - {loop: TAX, repeat: many, structure: [TAX, MOA 2]}
  TAX#2/MOA: many
  ALC#2/FTX: {after: MOA}
