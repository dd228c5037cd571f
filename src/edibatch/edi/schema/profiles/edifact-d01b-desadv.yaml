# Despatch advice
standard: edifact
type: DESADV
version: D:01B
extends: edifact-d96a-desadv
default: true
definitions: edifact-d01b
change:
  CPS/LIN/NAD: {after: DTM, repeat: many}
  CPS/LIN/TDT: {after: NAD}
  CPS/LIN/RFF: {structure: [RFF, NAD, CTA, DTM]}
