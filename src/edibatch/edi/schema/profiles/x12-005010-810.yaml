# Invoice
standard: x12
type: 810
version: 005010
extends: x12-004010-810
default: true
definitions: x12-005010
change:
  IT1/SAC: {structure: [SAC, {loop: TXI, repeat: many, structure: [TXI, DTM]}]}
  SAC: {structure: [SAC, DTM many, {loop: TXI, repeat: many, structure: [TXI, DTM]}]}
