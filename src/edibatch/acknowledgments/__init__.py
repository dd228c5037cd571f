"""Matches partners' acknowledgments to what was sent, down to each document, and finds what is still unanswered."""

from edibatch.acknowledgments.listing import Kept, Overdue, answers_to, overdue, unmatched
from edibatch.acknowledgments.recording import Recorded, record
from edibatch.syntax import is_acknowledgment

__all__ = ["Kept", "Overdue", "Recorded", "answers_to", "is_acknowledgment", "overdue", "record", "unmatched"]
