# Inventory advice
standard: x12
type: 846
version: 005010
extends: x12-004010-846
default: true
definitions: x12-005010
