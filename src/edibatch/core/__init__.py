"""What every stage shares: problems, documents in the neutral form, limits and the YAML reader."""
