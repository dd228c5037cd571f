"""Which partners get a document, in which batch, and through which ports."""

from edibatch.routing.filters import Filters
from edibatch.routing.router import Router, Target

__all__ = ["Filters", "Router", "Target"]
