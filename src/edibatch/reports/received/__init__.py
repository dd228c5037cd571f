"""What the ledger says of the documents that partners sent us."""
