"""The database that remembers every document, number and delivery."""

from edibatch.ledger.ledger import Ledger
from edibatch.ledger.tables import NOBODY, NOT_KEPT, SUBMITTED

__all__ = ["NOBODY", "NOT_KEPT", "SUBMITTED", "Ledger"]
