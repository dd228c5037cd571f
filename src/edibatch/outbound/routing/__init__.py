"""Which partners get a document, in which batch, and through which ports."""

from edibatch.outbound.routing.filters import Filters
from edibatch.outbound.routing.router import Router, Routes, Target

__all__ = ["Filters", "Router", "Routes", "Target"]
