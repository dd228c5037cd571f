# Purchase order
standard: x12
type: 850
version: 005010
extends: x12-004010-850
default: true
definitions: x12-005010
