"""A submitted file, and what became of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.inbound.tally import InboundTally
from edibatch.ledger.received.files import Discarded
from edibatch.outbound.intake.admission import Tally

if TYPE_CHECKING:
    from edibatch.migrating.biztalk.transform import Transform


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    content: Path | bytes
    properties: Mapping[str, str] = field(default_factory=dict)
    actor: str = ""
    """Who submitted it, for the audit trail. Nobody, if an inbox found it."""
    transform: Transform | None = None
    """The BizTalk map that makes documents of it."""
    discarded: Discarded = field(default_factory=dict)
    """For a stored file that is taken in again: the documents that are to stay discarded."""


@dataclass
class Received:
    """What one file held."""

    name: str
    documents: int = 0
    acknowledgments: int = 0
    triggers: list[int] = field(default_factory=list)
    refusal: Sequence[Problem] = ()
    """Why it could not be read."""
    notices: list[Problem] = field(default_factory=list)
    """What is wrong with its acknowledgments."""
    keys: list[str] = field(default_factory=list)
    """Of its first hundred documents."""
    copies: Tally = field(default_factory=Tally)
    """Its own share of a transaction. `skipped` counts the documents of which no copy was made."""
    inbound: InboundTally = field(default_factory=InboundTally)
    """What partners sent us in it. Those are not among its `documents`."""

    def summary(self) -> str:
        if self.refusal:
            return f"{self.name}: refused, {self.refusal[0].code}"
        counts = {
            "document": self.documents,
            "received document": self.inbound.total,
            "acknowledgment": self.acknowledgments,
            "trigger": len(self.triggers),
        }
        return f"{self.name}: {', '.join(counted(n, what) for what, n in counts.items() if n) or 'empty'}"
