"""What a command that changes the ledger did."""

from __future__ import annotations

from dataclasses import dataclass, field

from edibatch.core.problems import InputError, Problem
from edibatch.inbound.tally import InboundTally
from edibatch.outbound.delivery import Delivered
from edibatch.outbound.intake.admission import Tally
from edibatch.outbound.intake.uploads import Received
from edibatch.outbound.release.sealing import Sealed


@dataclass
class Outcome:
    documents: Tally = field(default_factory=Tally)
    files: list[Received] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """The files that were still being written, and are left for the next pass."""
    sealed: list[Sealed] = field(default_factory=list)
    delivered: list[Delivered] = field(default_factory=list)
    waiting: int | None = None
    """The copies that wait in batches, at the end of a pass."""
    attention: list[Problem] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    """Input that could not be read. The rest of the work was done."""
    inbound: InboundTally = field(default_factory=InboundTally)
    """What became of the documents that partners sent."""

    @property
    def exit_status(self) -> int:
        needs_person = self.attention or self.documents.suspended or self.inbound.not_taken
        return 2 if self.errors else 1 if needs_person else 0

    def add_file(self, received: Received) -> None:
        self.files.append(received)
        self.inbound.add(received.inbound)
        self.errors += received.refusal
        self.attention += received.notices

    def checked(self) -> Outcome:
        """Raises PartlyDone if it has errors, so that even a program which ignores the result notices them."""
        self.attention = list(dict.fromkeys(self.attention))
        if self.errors:
            raise PartlyDone(self)
        return self


class PartlyDone(InputError):
    """Some input could not be read. `outcome` says what was done with the rest."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(*dict.fromkeys(outcome.errors))
        self.outcome = outcome
