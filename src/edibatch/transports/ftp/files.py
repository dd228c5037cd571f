"""The files on an FTP server.

FTP gives one answer, 550, for a file that is missing and for a request that is forbidden. So a file counts as missing
only on the word of a listing, or of a SIZE command that has been seen to work.
"""

from __future__ import annotations

import ftplib
import posixpath
import re
import socket
import ssl
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.transports.file_server.protocol import (
    REFUSAL_REMEDY,
    Disconnected,
    FolderMissing,
    RemoteFile,
    ServerFiles,
    TooLong,
)
from edibatch.transports.ftp import FtpLogin
from edibatch.transports.ftp.connection import Connection, from_wire, to_wire
from edibatch.transports.protocol import unreachable

_SLICE = 256 << 10
_EMPTY_FOLDER = re.compile(r"[45]50.*(no files|no such|not found|cannot find|empty)", re.IGNORECASE)


class FtpFiles(ServerFiles):
    def __init__(self, login: FtpLogin, root: Path) -> None:
        super().__init__(login.address)
        self._connection = Connection(login, root)
        self._entered: str | None = None
        """The server's name for the address's folder, once it is the working directory."""
        self._size_works = False

    @property
    def is_disconnected(self) -> bool:
        return self._connection.failure is not None

    def connect(self) -> None:
        if self._entered is not None:
            return
        if self.folder and self._try(f"CWD {self.folder}") is None:
            raise FolderMissing
        with self._connection.request() as client:
            self._entered = from_wire(client.pwd())

    def close(self) -> None:
        self._connection.close()

    def refusal(self, error: OSError) -> Problem:
        return Problem("ftp-refused", f"{self.address.label} answered: {error}", REFUSAL_REMEDY)

    def require_folder(self) -> None:
        self.connect()

    def exists(self, path: str) -> bool:
        if self._size(path) is not None:
            return True
        if self._size_works:
            return self._is_folder(path)
        folder, name = posixpath.split(path)
        return (not folder or self._is_folder(folder)) and name in self.names(folder or ".")

    def describe(self, name: str) -> RemoteFile | None:
        size = self._size(name)
        if size is None and (self._is_folder(name) or not self.exists(name)):
            return None
        return RemoteFile(name, size or 0, (self._try(f"MDTM {name}") or "").partition(" ")[2])

    def names(self, path: str) -> list[str]:
        self.connect()
        try:
            self._download("NLST" if path == "." else f"NLST {path}", listing := BytesIO(), limits.LISTING_BYTES)
        except TooLong:
            raise OSError("its listing is too long") from None
        except OSError as error:
            if isinstance(error, Disconnected) or not _EMPTY_FOLDER.match(str(error)):
                raise
        names = (posixpath.basename(line) for line in listing.getvalue().splitlines())
        return [name.decode(errors="surrogateescape") for name in names if name not in (b"", b".", b"..")]

    def listing(self) -> list[RemoteFile]:
        """It asks about each file, since not every server has MLSD, and LIST has no fixed form."""
        return [file for name in self.names(".") if (file := self.describe(name))]

    def make_folder(self, path: str) -> None:
        if not self._is_folder(path):
            try:
                self._command(f"MKD {path}")
            except OSError:
                if not self._is_folder(path):  # Another worker may have made it.
                    raise

    def remove(self, path: str) -> None:
        self._command(f"DELE {path}")

    def remove_folder(self, path: str) -> None:
        self._command(f"RMD {path}")

    def sync_folder(self, path: str) -> None:
        """FTP has no such command."""

    def rename(self, source: str, target: str) -> None:
        """Most servers would replace the target, so the name is looked up just before."""
        if self.exists(target):
            raise FileExistsError("the name is taken")
        try:
            self._command(f"RNFR {source}")
        except OSError as error:
            if not self.exists(source):
                raise FileNotFoundError(str(error)) from None
            raise
        self._command(f"RNTO {target}")

    def write(self, files: Iterable[tuple[str, bytes]], on_open: Callable[[], None] = lambda: None) -> None:
        self.connect()
        for path, content in files:
            try:
                self._upload(path, content, on_open)
            except OSError as error:
                if (folder := posixpath.dirname(path)) and not self._is_folder(folder):
                    raise FileNotFoundError(str(error)) from None
                raise
            # A server takes a data connection that was cut for the end of the file.
            if (size := self._size(path)) is not None and size < len(content):
                raise OSError(f"it has stored {size:,} of the {len(content):,} bytes that were sent")

    def read(self, path: str, into: BinaryIO, most: int, on_end: Callable[[], None] = lambda: None) -> None:
        self.connect()
        try:
            self._download(f"RETR {path}", into, most)
        except OSError as error:
            if not error.errno and not self.exists(path):
                raise FileNotFoundError(str(error)) from None
            raise
        on_end()

    def _upload(self, path: str, content: bytes, on_open: Callable[[], None]) -> None:
        with self._connection.request() as client:
            with client.transfercmd(to_wire(f"STOR {path}")) as data:
                on_open()
                for start in range(0, len(content), _SLICE):  # So that the time-out is for a stall.
                    data.sendall(content[start : start + _SLICE])
                _end_tls(data)
            client.voidresp()

    def _download(self, command: str, into: BinaryIO, most: int) -> None:
        done = 0
        with closing(self._blocks(command)) as blocks:
            for block in blocks:
                done += into.write(block)
                if done > most:
                    raise TooLong

    def _blocks(self, command: str) -> Generator[bytes]:
        with self._connection.request() as client:
            with client.transfercmd(to_wire(command)) as data:
                try:
                    while block := data.recv(_SLICE):
                        yield block
                except GeneratorExit:
                    # Servers differ in how often they answer a transfer that is broken off.
                    self._connection.fail(unreachable(self.address.label, "a download had to be broken off"))
                    raise
                _end_tls(data)
            client.voidresp()

    def _size(self, path: str) -> int | None:
        self.connect()
        size = (self._try(f"SIZE {path}") or "").partition(" ")[2].strip()
        self._size_works |= size.isdecimal()
        return int(size) if size.isdecimal() else None

    def _is_folder(self, path: str) -> bool:
        self.connect()
        if self._try(f"CWD {path}") is None:
            return False
        if self._try(f"CWD {self._entered}") is None:
            raise self._connection.fail(unreachable(self.address.label, "the folder could not be entered again"))
        return True

    def _command(self, command: str) -> None:
        self.connect()
        with self._connection.request() as client:
            client.sendcmd(to_wire(command))

    def _try(self, command: str) -> str | None:
        """The server's answer, or None if it refuses for good. A passing fault (4xx) is raised."""
        with self._connection.request() as client:
            try:
                return client.sendcmd(to_wire(command))
            except ftplib.error_perm:
                return None


def _end_tls(data: socket.socket) -> None:
    """Ends TLS on a data connection. Some servers just close it, so only the control connection's answer counts."""
    if isinstance(data, ssl.SSLSocket):
        with suppress(OSError):
            data.unwrap()
