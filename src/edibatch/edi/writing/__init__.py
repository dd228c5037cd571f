"""What the writers of all standards share: a partner's settings, encoding, and putting documents in envelopes."""
