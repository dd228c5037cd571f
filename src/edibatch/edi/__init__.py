"""The EDI standards: reading, writing and validating. Pure: no clock, ledger or network."""
