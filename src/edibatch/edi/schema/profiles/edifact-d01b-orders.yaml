# Purchase order
standard: edifact
type: ORDERS
version: D:01B
extends: edifact-d96a-orders
default: true
definitions: edifact-d01b
change:
  IMD: many
  LIN/RFF/MOA: {after: DTM, repeat: many}
  LIN/LOC/PCD: {after: QTY}
