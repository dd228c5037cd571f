"""What the ledger knows, as commands show it. Nothing here changes it."""
