"""The files on an SFTP server."""

from __future__ import annotations

import asyncio
import posixpath
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import asyncssh
from asyncssh import SFTPAttrs, SFTPClient

from edibatch.core.problems import Problem
from edibatch.transports.file_server.protocol import REFUSAL_REMEDY, Disconnected, RemoteFile, ServerFiles, TooLong
from edibatch.transports.sftp import SftpLogin
from edibatch.transports.sftp.connection import LOST, Connection

_FILES_AT_ONCE = 8
_SLICE = 255 << 10


class SftpFiles(ServerFiles):
    def __init__(self, login: SftpLogin, root: Path) -> None:
        super().__init__(login.address)
        self._connection = Connection(login, root)
        self._call = self._connection.call
        self._can_sync = True

    @property
    def is_disconnected(self) -> bool:
        return self._connection.failure is not None

    def connect(self) -> None:
        self._call(lambda client: asyncio.sleep(0))

    def close(self) -> None:
        self._connection.close()

    def refusal(self, error: OSError) -> Problem:
        return Problem("sftp-refused", f"{self.address.label} answered: {error}", REFUSAL_REMEDY)

    def exists(self, path: str) -> bool:
        return self._attributes(path) is not None

    def describe(self, name: str) -> RemoteFile | None:
        attributes = self._attributes(name)
        return None if attributes is None else _described(name, attributes)

    def names(self, path: str) -> list[str]:
        return list(self._entries(path))

    def listing(self) -> list[RemoteFile]:
        entries = self._entries(".").items()
        return [_described(name, attributes) for name, attributes in entries if _is_regular(attributes)]

    def make_folder(self, path: str) -> None:
        try:
            self._call(lambda client: client.mkdir(self._path(path)))
        except OSError:
            # SFTP has one answer for a folder that is there and for most other faults.
            if not self.exists(path):
                self._call(lambda client: client.mkdir(self._path(path)))

    def remove(self, path: str) -> None:
        self._call(lambda client: client.remove(self._path(path)))

    def remove_folder(self, path: str) -> None:
        self._call(lambda client: client.rmdir(self._path(path)))

    def rename(self, source: str, target: str) -> None:
        """SFTP has no rename that is both atomic and unwilling to replace, so the name is looked up just before."""

        async def request(client: SFTPClient) -> None:
            try:
                await client.posix_rename(self._path(source), self._path(target))
            except asyncssh.SFTPOpUnsupported:
                await client.rename(self._path(source), self._path(target))

        if self.exists(target):
            raise FileExistsError("the name is taken")
        self._call(request)

    def write(self, files: Iterable[tuple[str, bytes]], on_open: Callable[[], None] = lambda: None) -> None:
        async def upload(client: SFTPClient, remaining: Iterator[tuple[str, bytes]]) -> None:
            for path, content in remaining:
                # Not a `with`: to a server that takes a file when it closes, closing would vouch for a part of one.
                file = await client.open(self._path(path), "xb", block_size=min(_SLICE, client.limits.max_write_len))
                on_open()
                for start in range(0, len(content), _SLICE):
                    await file.write(content[start : start + _SLICE], start)
                    self._connection.note_progress()
                try:
                    await file.fsync()
                except (asyncssh.SFTPOpUnsupported, asyncssh.SFTPPermissionDenied):
                    self._can_sync = False
                await file.close()
                self._connection.note_progress()

        async def request(client: SFTPClient) -> None:
            remaining = iter(files)
            try:
                async with asyncio.TaskGroup() as group:
                    for _ in range(_FILES_AT_ONCE):
                        group.create_task(upload(client, remaining))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
            await _round_trip(client)

        self._call(request)

    def sync_folder(self, path: str) -> None:
        """OpenSSH opens a folder like a file. Other servers refuse, and have nothing in its place."""

        async def request(client: SFTPClient) -> None:
            async with client.open(self._path(path), "rb") as folder:
                await folder.fsync()

        try:
            if self._can_sync:
                self._call(request)
        except Disconnected:
            raise
        except OSError:
            pass

    def read(self, path: str, into: BinaryIO, most: int, on_end: Callable[[], None] = lambda: None) -> None:
        """The file is closed only after `on_end`, since that is when a mailbox removes it."""
        file = self._call(lambda client: client.open(self._path(path), "rb"))
        done = 0
        while data := self._call(lambda client: file.read(4 * _SLICE, done)):  # noqa: B023 (it is called at once)
            assert isinstance(data, bytes)
            done += into.write(data)
            if done > most:
                raise TooLong
        on_end()
        self._call(lambda client: file.close())

    def _path(self, path: str) -> str:
        return posixpath.join(self.folder, path)

    def _attributes(self, path: str) -> SFTPAttrs | None:
        """None if there is no such file. Where the server denies stat, its folder's listing is asked instead."""
        try:
            return self._call(lambda client: client.lstat(self._path(path)))
        except FileNotFoundError:
            return None
        except OSError:
            folder, name = posixpath.split(path)
        with suppress(FileNotFoundError):
            return {".": SFTPAttrs(), **self._entries(folder or ".")}.get(name)
        return None

    def _entries(self, path: str) -> dict[str, SFTPAttrs]:
        async def request(client: SFTPClient) -> dict[str, SFTPAttrs]:
            found = {}
            async for entry in client.scandir(self._path(path)):
                self._connection.note_progress()
                if entry.filename not in (".", "..") and "/" not in str(entry.filename):
                    found[str(entry.filename)] = entry.attrs
            return found

        return self._call(request)


async def _round_trip(client: SFTPClient) -> None:
    """asyncssh's close does nothing on a lost connection, so one more answer, even a refusal, shows it was heard."""
    try:
        await client.realpath(".")
    except LOST:
        raise
    except asyncssh.SFTPError:
        pass


def _is_regular(attributes: SFTPAttrs) -> bool:
    """Some servers give permissions without a file type."""
    return stat.S_IFMT(attributes.permissions or 0) in (0, stat.S_IFREG)


def _described(name: str, attributes: SFTPAttrs) -> RemoteFile:
    return RemoteFile(name, attributes.size or 0, f"{attributes.mtime or 0:012}")
