"""Matches partners' acknowledgments to what was sent, down to each document, and finds what is still unanswered.

Every command reads the lists. Only one that takes in files needs `recording`, and imports it.
"""

from edibatch.ledger.acknowledgments import Kept, Overdue, answers_to, overdue

__all__ = ["Kept", "Overdue", "answers_to", "overdue"]
