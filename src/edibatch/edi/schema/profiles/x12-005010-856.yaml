# Ship notice
standard: x12
type: 856
version: 005010
extends: x12-004010-856
default: true
definitions: x12-005010
