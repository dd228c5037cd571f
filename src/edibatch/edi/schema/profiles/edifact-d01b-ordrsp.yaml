# Purchase order response
standard: edifact
type: ORDRSP
version: D:01B
extends: edifact-d96a-ordrsp
default: true
definitions: edifact-d01b
change:
  IMD: many
  LIN/LOC/PCD: {after: QTY}
