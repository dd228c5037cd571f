"""What a map says about when its documents may be sent. Intake applies these rules; making documents ignores them."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, NamedTuple

MissingRows = Literal["suspend", "withdraw", "send"]
AfterState = Literal["delivered", "accepted"]

SEND_NUMBER = "send_number"


class After(NamedTuple):
    """The document that must have got so far first."""

    map: str
    key_properties: tuple[str, ...]
    """The hidden properties that hold the parts of its key."""
    state: AfterState
    place: str


class Repeat(NamedTuple):
    schedule: str
    place: str


@dataclass(frozen=True, slots=True)
class SendingRules:
    """The defaults are also the rules of submitted documents, but for `broadcast`."""

    missing_rows: MissingRows = "suspend"
    broadcast: bool = False
    after: After | None = None
    hold_for: timedelta | None = None
    sends_changes: bool = False
    repeat: Repeat | None = None

    @property
    def defers(self) -> bool:
        """Whether a document waits for something before it joins its batch."""
        return bool(self.after or self.hold_for)

    @property
    def times_changes(self) -> bool:
        """Whether the ledger records when each copy's values were made."""
        return bool(self.hold_for or self.sends_changes or self.repeat)
