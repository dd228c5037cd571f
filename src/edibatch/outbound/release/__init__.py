"""When batches go, and the transaction that seals them into numbered interchanges."""
