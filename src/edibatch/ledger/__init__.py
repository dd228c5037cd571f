"""The database that remembers every document, number and delivery."""

from edibatch.ledger.ledger import Ledger

__all__ = ["Ledger"]
