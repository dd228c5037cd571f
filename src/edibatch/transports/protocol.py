"""What every port does, in two steps: `stage` shows the partner nothing, and `publish` hands over."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from edibatch.core.limits import MIB
from edibatch.core.problems import Problem

NAME_TAKEN = "name-taken"


@dataclass(frozen=True, slots=True)
class Request:
    """A message that cannot be made the same way twice, and so is stored."""

    message_id: str
    headers: Mapping[str, str]
    body: bytes
    digest: str
    """What the receipt must quote."""
    basis: str
    """A digest of the settings and certificates it was made with."""


@dataclass(frozen=True, slots=True)
class Receipt:
    message_id: str
    disposition: str
    signed: bool
    content: bytes
    """The whole MIME entity, so that its signature can be checked again."""


@dataclass(frozen=True, slots=True)
class OutgoingFile:
    """One interchange on its way through one port."""

    id: int
    name: str
    standard: str
    key: str
    """The same on every retry, and for no other delivery of any ledger."""
    read: Callable[[], bytes]
    again: bool = False
    """A person asked for it once more, so the same bytes found under its name are this interchange."""
    request: Request | None = None


@dataclass(frozen=True, slots=True)
class Arrival:
    location: str
    receipt: Receipt | None = None
    awaits_receipt: bool = False


class Failure(Exception):
    """Its class says what is known of whether the partner has the parcel."""

    def __init__(self, problem: Problem, receipt: Receipt | None = None) -> None:
        super().__init__(problem.message)
        self.problem = problem
        self.receipt = receipt


class Refused(Failure):
    """This attempt gave the partner nothing."""


class Unconfirmed(Failure):
    """The partner may have it, and publishing it again either finds that out or does no harm."""


class InDoubt(Failure):
    """The partner may have it, and only a person can find out."""


class Port(Protocol):
    """Used by one thread. The defaults suit a port that keeps nothing at the far end between the two steps."""

    round_size: int = 1
    """How many parcels may be staged together."""
    round_bytes: int = 16 * MIB
    """No more are added once they come to this."""

    def stage(self, attempt: str, parcels: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        """Does all that can be done unseen, or raises Failure. Returns the parcels, with any request to be stored."""
        return parcels

    def publish(self, attempt: str, parcels: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival | Failure]:
        """What became of each, in order. Those past the end of the answer were not touched.

        `resumed` says that they may have been published already. To raise Failure is to answer with it for the first.
        """

    def clear(self, attempt: str) -> Sequence[str]:
        """Removes what an attempt left, if it can, and names the other attempts that have left something."""
        return ()

    def close(self) -> None:
        return


def name_taken(location: str) -> Refused:
    remedy = "A port never replaces a file. Move that one away, or change the port's `name`."
    return Refused(Problem("name-taken", f"{location} is already there", remedy))


def in_doubt(cause: str) -> InDoubt:
    remedy = "Ask the partner whether it arrived, then run `edibatch settle DELIVERY` with --arrived or --lost."
    return InDoubt(Problem("in-doubt", f"it may or may not have arrived: {cause}", remedy))


def unreachable(label: str, cause: str) -> Problem:
    remedy = "Nothing is lost, and it will be tried again. If this lasts, check the address and ask the partner."
    return Problem("unreachable", f"the connection to {label} failed: {quoted(cause)}", remedy)


def quoted(text: str) -> str:
    """A server's words, made fit for one line of a log."""
    return "".join(character if character.isprintable() else " " for character in " ".join(text.split())[:200])


def media_type(standard: str) -> str:
    """As RFC 1767 names them."""
    return {"x12": "application/edi-x12", "edifact": "application/edifact"}.get(standard, "application/octet-stream")
