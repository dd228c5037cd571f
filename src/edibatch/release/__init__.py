"""When batches go, and the transaction that seals them into numbered interchanges."""

from edibatch.release.releaser import Releaser
from edibatch.release.sealing import Sealed

__all__ = ["Releaser", "Sealed"]
