"""What every port and every inbox does.

A port works in two steps: `stage` shows the partner nothing, and `publish` hands the files over.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, Protocol

from edibatch.core.limits import MIB
from edibatch.core.problems import Problem

NAME_TAKEN = "name-taken"
SETTLE_REMEDY = "Ask the partner whether it arrived, then run `edibatch settle DELIVERY` with --arrived or --lost."


@dataclass(frozen=True, slots=True)
class Request:
    """An AS2 message. It is stored for its retries, since signing and encrypting never give the same bytes twice."""

    message_id: str
    headers: Mapping[str, str]
    body: bytes
    digest: str
    """The MICs, one of which the receipt must quote."""
    basis: str
    """A digest of the settings and certificates it was made with."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """The partner's answer to a Request, kept as proof. In AS2 it is the MDN."""

    message_id: str
    disposition: str
    signed: bool
    content: bytes
    """The whole MIME entity, so that its signature can be checked again."""


@dataclass(frozen=True, slots=True)
class OutgoingFile:
    """One file on its way through one port."""

    id: int
    name: str
    media_type: str
    key: str
    """The same on every retry, and for no other delivery of any ledger."""
    read: Callable[[], bytes]
    again: bool = False
    """A person asked for it once more, so the same bytes found under its name are this file."""
    request: Request | None = None
    problem: Problem | None = None
    """Why its last attempt failed."""


@dataclass(frozen=True, slots=True)
class Arrival:
    """The partner has the file."""

    location: str
    receipt: Receipt | None = None
    receipt_within: timedelta | None = None
    """Set if the receipt is still to be posted: how long to wait for it."""
    refusals: Mapping[int, Problem] | None = None
    """By document id, the rows that a database would not take. It has all the others."""


class Failure(Exception):
    """Its class says what is known of whether the partner has the file."""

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


Result = Arrival | Failure | None
"""What became of one file. None means that it was not touched."""


EarlierDestinations = Callable[[], Collection[str]]
"""Asks the ledger where a port's `to` has been delivered to before: one place, or with {partner} one for each."""


class Port(Protocol):
    """Used by one thread. The defaults suit a port that keeps nothing at the far end between the two steps."""

    most_files: int = 1
    """How many files may be staged together."""
    most_bytes: int = 16 * MIB
    """No more are added once they come to this."""
    stores_requests: bool = False
    """Whether `stage` makes requests, which must then come back with the file on every retry."""

    def stage(self, attempt: str, outgoing: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        """Does all that can be done unseen, or raises Failure. Returns the files, with any request to be stored."""
        return outgoing

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Result]:
        """What became of each, in order. Those past the end of the answer were not touched.

        `resumed` says that they may have been published already. To raise Failure is to answer with it for the first.
        """

    def clear(self, attempt: str) -> Sequence[str]:
        """Removes what an attempt left, if it can, and names the other attempts that have left something."""
        return ()

    def close(self) -> None:
        return


class Dropped(NamedTuple):
    """A file in an inbox."""

    name: str
    version: Hashable
    """Changes when the file does."""
    being_written: bool = False
    """Whether it is known to be open for writing."""


class Filed(NamedTuple):
    """A file that an inbox has moved to done/ or failed/."""

    path: str
    """From the inbox's folder."""
    size: int


class Folder(Protocol):
    """An inbox, open for one pass."""

    label: str

    def files(self) -> list[Dropped]:
        """Oldest first."""

    def fetch(self, file: Dropped) -> Path | None:
        """Where it can be read. None if it has changed or gone since it was listed."""

    def finish(self, file: Dropped, reason: str | None) -> Filed | None:
        """Moves it to done/, or to failed/ with the reason beside it. One that has changed stays, to be read again."""

    def failed(self) -> list[str]:
        """The paths of the refused files that nobody has removed yet."""

    def take_back(self, filed: Filed) -> bool:
        """Moves a file back into the inbox if it has grown since it was filed, and says whether it had."""


class InboxMemory(Protocol):
    """What a remote inbox keeps between passes."""

    @property
    def folder(self) -> Path:
        """For files that have arrived and are not in the ledger yet. It may not exist."""

    def recall(self, keys: Collection[str]) -> set[str]:
        """Which of these files have been read."""

    def remember(self, key: str) -> None: ...

    def forget(self, key: str) -> None: ...


def name_taken(location: str) -> Refused:
    remedy = "A port never replaces a file. Move that one away, or change the port's `to` or `name`."
    return Refused(Problem(NAME_TAKEN, f"{location} is already there", remedy))


def in_doubt(cause: str) -> InDoubt:
    return InDoubt(Problem("in-doubt", f"it may or may not have arrived: {cause}", SETTLE_REMEDY))


def unreachable(label: str, cause: str) -> Problem:
    remedy = "Nothing is lost, and it will be tried again. If this lasts, check the address and ask the partner."
    return Problem("unreachable", f"the connection to {label} failed: {one_line(cause)}", remedy)


def untrusted_certificate(label: str, cause: str) -> Problem:
    remedy = "If the partner has its own certificate authority, give its certificate as `ca_file`."
    return Problem("tls-certificate", f"the certificate of {label} is not trusted: {cause}", remedy)


def one_line(text: str) -> str:
    """A server's words as one short line of printable characters, fit for a message or a log."""
    return "".join(character if character.isprintable() else " " for character in " ".join(text.split())[:200])
