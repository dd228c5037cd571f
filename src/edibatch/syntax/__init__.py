"""Reading, encoding and enveloping. Pure: no clock, ledger or network."""
