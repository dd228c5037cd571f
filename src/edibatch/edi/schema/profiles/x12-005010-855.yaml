# Purchase order acknowledgment
standard: x12
type: 855
version: 005010
extends: x12-004010-855
default: true
definitions: x12-005010
