"""What became of the documents that partners sent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from edibatch.core.problems import Problem
from edibatch.ledger.received.documents import Verdicts

_SHOWN = 100


@dataclass(frozen=True, slots=True)
class NotTaken:
    """A document that is rejected or suspended."""

    key: str
    type: str
    partner: str | None
    problems: Sequence[Problem]
    direction: str = "inbound"


@dataclass
class InboundTally:
    received: int = 0
    suspended: int = 0
    rejected: int = 0
    repeated: int = 0
    """Those of interchanges that had come before, just as they are."""
    not_taken: list[NotTaken] = field(default_factory=list)
    """The first hundred."""

    @property
    def total(self) -> int:
        return self.received + self.suspended + self.rejected + self.repeated

    def count(self, verdicts: Verdicts, type: str, partner: str | None) -> None:
        """Those that had been discarded are left out."""
        held = {**verdicts.suspended, **verdicts.rejected}
        indexes = sorted(held.keys() - verdicts.discarded)
        shown = [NotTaken(verdicts.keys[index], type, partner, held[index]) for index in indexes[:_SHOWN]]
        rejected = sum(index in verdicts.rejected for index in indexes)
        self.add(
            InboundTally(len(verdicts.keys) - len(verdicts.not_taken), len(indexes) - rejected, rejected, 0, shown)
        )

    def add(self, other: InboundTally) -> None:
        self.received += other.received
        self.suspended += other.suspended
        self.rejected += other.rejected
        self.repeated += other.repeated
        self.not_taken += other.not_taken[: _SHOWN - len(self.not_taken)]
