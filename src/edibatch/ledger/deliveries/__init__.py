"""Every write to deliveries and to their requests and receipts, and the reads that sending needs."""
