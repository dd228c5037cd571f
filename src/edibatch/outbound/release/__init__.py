"""When batches go, and the transaction that seals them into numbered interchanges."""

from edibatch.outbound.release.releaser import Releaser
from edibatch.outbound.release.sealing import Sealed

__all__ = ["Releaser", "Sealed"]
