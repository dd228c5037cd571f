"""How long work tells its caller that it is moving."""

from __future__ import annotations

from collections.abc import Callable

Progress = Callable[[str, int], None]
"""Called with the name of a step, and how many more documents that step has done."""


def silent(step: str, documents: int) -> None:
    """For callers that do not ask."""
