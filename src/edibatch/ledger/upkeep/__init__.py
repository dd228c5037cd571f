"""Looking after the ledger: verifying, backing up, restoring, moving and purging it."""
