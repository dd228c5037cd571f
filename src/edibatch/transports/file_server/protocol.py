"""What a file server's connection offers to the ports and the inbox that are built on it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO

from edibatch.core.problems import Problem
from edibatch.transports.address import Address
from edibatch.transports.rename_port import Files


class Disconnected(OSError):
    """There is no connection, so nothing is known of a request that was under way."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


class FolderMissing(FileNotFoundError):
    """The folder that the address names is not on the server."""


class TooLong(Exception):
    """A download has gone on past the size that the caller allows."""


@dataclass(frozen=True, slots=True)
class RemoteFile:
    name: str
    """As the server gave it. It may not be a safe name on this machine."""
    size: int
    """0 if the server does not say."""
    modified: str
    """The server's own time for it, in a form that sorts. Empty if the server does not say."""


class ServerFiles(Files):
    """It connects on first use. Paths are relative to the address's folder, and every fault is an OSError.

    Those of the server or the connection have no `errno`, which tells them from those of the caller's own disk.
    """

    def __init__(self, address: Address) -> None:
        self.address = address
        # As for curl, /~/ is the home folder.
        self.folder = address.path[3:] if address.path.split("/")[1:2] == ["~"] else address.path

    @property
    @abstractmethod
    def is_disconnected(self) -> bool:
        """Whether the connection has failed. Every later request then raises Disconnected."""

    @abstractmethod
    def connect(self) -> None:
        """Logs in, unless that is done already."""

    @abstractmethod
    def write(self, files: Iterable[tuple[str, bytes]], on_open: Callable[[], None] = lambda: None) -> None:
        """Uploads each. `on_open` is called when the server has agreed to take one."""

    @abstractmethod
    def read(self, path: str, into: BinaryIO, most: int, on_end: Callable[[], None] = lambda: None) -> None:
        """Downloads a file to its end, or raises TooLong past `most` bytes.

        `on_end` is called as soon as all of it is here, before the server is told so if the protocol allows.
        """

    @abstractmethod
    def listing(self) -> list[RemoteFile]:
        """The regular files in the address's folder."""

    @abstractmethod
    def describe(self, name: str) -> RemoteFile | None:
        """A file as `listing` would give it now, or None if it has gone."""

    @abstractmethod
    def refusal(self, error: OSError) -> Problem:
        """The problem for a request that the server refused."""

    def location(self, path: str) -> str:
        return path if path.startswith("/") else f"{self.address.label.rstrip('/')}/{path}"

    def require_folder(self) -> None:
        """It is never created: nobody would be watching one that the partner did not make."""
        if not self.exists("."):
            raise FolderMissing

    def has(self, path: str, content: bytes) -> bool:
        try:
            self.read(path, found := BytesIO(), len(content))
        except Disconnected:
            raise
        except (OSError, TooLong):  # Many servers let nobody read what was put there.
            return False
        return found.getvalue() == content

    def explain(self, error: OSError) -> Problem:
        if isinstance(error, Disconnected):
            return error.problem
        if isinstance(error, FolderMissing):
            example = f"{self.address.scheme}://user@host/~/name"
            remedy = f"The path starts at the server's root. For one in the home folder, write {example}."
            return Problem("folder-missing", f"there is no folder {self.address.label}", remedy)
        return self.refusal(error)


REFUSAL_REMEDY = "Ask the server's owner. If it forbids renaming, folders or listing, a port can use `mode: direct`."


def login_refused(label: str) -> Disconnected:
    remedy = "Check the user and the password or key."
    return Disconnected(Problem("login-refused", f"{label} did not accept the login", remedy))
