"""What a person can do to documents and counters. Each repair is recorded in the transaction that makes it."""
