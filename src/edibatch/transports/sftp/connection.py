"""One SFTP connection, behind plain blocking calls that raise OSError and never wait longer than the time-out."""

from __future__ import annotations

import asyncio
import posixpath
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import asyncssh
from asyncssh import SFTPClient

from edibatch.core.problems import Problem
from edibatch.transports.address import Address
from edibatch.transports.credentials import locate, read_secret
from edibatch.transports.protocol import quoted, unreachable
from edibatch.transports.sftp import SftpLogin

T = TypeVar("T")

_FILES_AT_ONCE = 8
_PATH_ERRORS = "surrogateescape"
_SLICE = 255 << 10
_FAST_CIPHERS_FIRST = "^aes256-gcm@openssh.com,aes128-gcm@openssh.com"
_LOST = (asyncssh.SFTPConnectionLost, asyncssh.SFTPNoConnection, asyncssh.SFTPBadMessage)


class Disconnected(OSError):
    """There is no connection, so nothing is known of a request that was under way."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


class _HostKeyCheck(asyncssh.SSHClient):
    """Is asked about a key that is not among the known ones."""

    def __init__(self, trusted: Iterable[str]) -> None:
        self._fingerprints = {text.rstrip("=") for text in trusted}
        self.offered = "of another type"

    def validate_host_public_key(self, host: str, addr: str, port: int, key: asyncssh.SSHKey) -> bool:
        self.offered = key.get_fingerprint("sha256")
        return self.offered in self._fingerprints


def check_keys(login: SftpLogin, root: Path) -> list[Problem]:
    try:
        _credentials(login, root)
    except Disconnected as error:
        return [error.problem]
    return []


def _credentials(login: SftpLogin, root: Path) -> dict[str, Any]:
    """Given a password or key, only that is tried. Given neither, the user's own keys and agent are."""
    reading = "password_file"
    try:
        options: dict[str, Any] = {"password": login.read_password(root)}
        reading = "key_file"
        if login.key_file:
            key = asyncssh.read_private_key(locate(root, login.key_file), read_secret(login.key_passphrase))
            options |= {"client_keys": [key], "agent_path": None}
        reading = "known_hosts"
        if login.known_hosts:
            options["known_hosts"] = asyncssh.read_known_hosts(str(locate(root, login.known_hosts)))
        elif login.host_key:
            reading = "host_key"
            whole = [" ".join(_from_key_type(text)) for text in login.host_key if not text.startswith("SHA256:")]
            options["known_hosts"] = ([asyncssh.import_public_key(text) for text in whole], [], [])
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not in a known form"
        if isinstance(error, asyncssh.KeyImportError | asyncssh.KeyEncryptionError):
            cause = str(error)
        raise Disconnected(Problem("bad-key", f"`{reading}` cannot be used: {cause}")) from None
    return options


def _from_key_type(line: str) -> list[str]:
    """A line from ssh-keyscan begins with the host."""
    words = line.split()
    return words if words[1].startswith("AAAA") else words[1:]


class Session:
    """Connects on first use, and never again once it has failed. Paths are relative to the address's folder."""

    def __init__(self, address: Address, login: SftpLogin, root: Path) -> None:
        self.address = address
        self._login = login
        self._root = root
        self._seconds = login.timeout.total_seconds()
        # As for curl, /~/ is the home folder.
        self._folder = address.path[3:] if address.path.split("/")[1:2] == ["~"] else address.path
        self._loop = asyncio.new_event_loop()
        self._connection: asyncssh.SSHClientConnection | None = None
        self._client: SFTPClient | None = None
        self._failure: Disconnected | None = None
        self._deadline: asyncio.Timeout | None = None
        self._can_sync = True

    def path(self, path: str) -> str:
        return posixpath.join(self._folder, path)

    def call(self, request: Callable[[SFTPClient], Awaitable[T]]) -> T:
        if self._failure:
            raise self._failure
        try:
            return self._loop.run_until_complete(self._perform(request))
        except Disconnected as error:
            self._failure = error
            raise

    def exists(self, path: str) -> bool:
        return self.call(lambda client: self._exists(client, path))

    def rename(self, source: str, target: str) -> None:
        """SFTP has no rename that is both atomic and unwilling to replace, so the name is looked up just before."""

        async def request(client: SFTPClient) -> None:
            if await self._exists(client, target):
                raise asyncssh.SFTPFileAlreadyExists("the name is taken")
            try:
                await client.posix_rename(self.path(source), self.path(target))
            except asyncssh.SFTPOpUnsupported:
                await client.rename(self.path(source), self.path(target))

        self.call(request)

    def make_folder(self, path: str) -> None:
        """One that is there already will do."""
        try:
            self.call(lambda client: client.mkdir(self.path(path)))
        except OSError:
            # SFTP has one answer for a folder that is there and for most other faults.
            if not self.exists(path):
                self.call(lambda client: client.mkdir(self.path(path)))

    def write(self, files: Iterable[tuple[str, bytes]], on_open: Callable[[], None] = lambda: None) -> None:
        """Creates each, several at a time."""

        async def upload(client: SFTPClient, remaining: Iterator[tuple[str, bytes]]) -> None:
            for path, content in remaining:
                # Not a `with`: to a server that takes a file when it closes, closing would vouch for a part of one.
                file = await client.open(self.path(path), "xb", block_size=min(_SLICE, client.limits.max_write_len))
                on_open()
                for start in range(0, len(content), _SLICE):
                    await file.write(content[start : start + _SLICE], start)
                    self._progress()
                await self._sync(file)
                await file.close()
                self._progress()

        async def request(client: SFTPClient) -> None:
            remaining = iter(files)
            await _together(upload(client, remaining) for _ in range(_FILES_AT_ONCE))
            # asyncssh's close does nothing on a lost connection, so one more answer shows that it was heard.
            await client.realpath(".")

        self.call(request)

    def sync_folder(self, path: str) -> None:
        """OpenSSH opens a folder like a file. Other servers refuse, and have nothing in its place."""

        async def request(client: SFTPClient) -> None:
            async with client.open(self.path(path), "rb") as folder:
                await folder.fsync()

        try:
            if self._can_sync:
                self.call(request)
        except Disconnected:
            raise
        except OSError:
            pass

    def read(self, path: str, into: BinaryIO, most: int) -> None:
        async def request(client: SFTPClient) -> None:
            async with client.open(self.path(path), "rb") as file:
                done = 0
                while done < most and (data := await file.read(min(4 * _SLICE, most - done), done)):
                    assert isinstance(data, bytes)
                    done += into.write(data)
                    self._progress()

        self.call(request)

    def entries(self, path: str) -> dict[str, asyncssh.SFTPAttrs]:
        async def request(client: SFTPClient) -> dict[str, asyncssh.SFTPAttrs]:
            found = {}
            async for entry in client.scandir(self.path(path) or "."):
                self._progress()
                if entry.filename not in (".", "..") and "/" not in str(entry.filename):
                    found[str(entry.filename)] = entry.attrs
            return found

        return self.call(request)

    def explain(self, error: OSError) -> Problem:
        if isinstance(error, Disconnected):
            return error.problem
        remedy = (
            "Ask the server's owner. If it forbids renaming or folders, a port can use `staging` or `mode: direct`."
        )
        return Problem("sftp-refused", f"{self.address.label} answered: {error}", remedy)

    def close(self) -> None:
        if self._connection:
            with suppress(OSError):
                self._connection.close()
                self.call(lambda _: self._connection.wait_closed())  # type: ignore[union-attr]
            self._connection.abort()
        for task in (tasks := asyncio.all_tasks(self._loop)):
            task.cancel()
        self._loop.run_until_complete(_wait_for(tasks))
        self._loop.close()

    async def _perform(self, request: Callable[[SFTPClient], Awaitable[T]]) -> T:
        try:
            async with asyncio.timeout(self._seconds) as self._deadline:
                self._client = self._client or await self._connect()
                self._progress()
                return await request(self._client)
        except Disconnected:
            raise
        except TimeoutError:
            raise self._unreachable(f"no answer within {self._seconds:g}s") from None
        except (asyncssh.SFTPNoSuchFile, asyncssh.SFTPNoSuchPath) as error:
            raise FileNotFoundError(quoted(error.reason)) from None
        except asyncssh.SFTPFileAlreadyExists as error:
            raise FileExistsError(quoted(error.reason)) from None
        except (asyncssh.SFTPPermissionDenied, asyncssh.SFTPOpUnsupported) as error:
            raise PermissionError(quoted(error.reason)) from None
        except asyncssh.Error as error:
            if isinstance(error, asyncssh.SFTPError) and not isinstance(error, _LOST):
                raise OSError(quoted(error.reason)) from None
            raise self._unreachable(error.reason) from None
        except (OSError, EOFError, UnicodeError) as error:
            raise self._unreachable(getattr(error, "strerror", None) or str(error)) from None

    async def _connect(self) -> SFTPClient:
        options = _credentials(self._login, self._root)
        options["password"] = options["password"] or self.address.password
        if options["password"]:
            options.setdefault("client_keys", None)
        user = self._login.user or self.address.user
        if user is None:
            raise Disconnected(Problem("login-refused", f"{self.address.label} needs a `user`"))
        check = _HostKeyCheck(self._login.host_key)
        try:
            self._connection = await asyncssh.connect(
                self.address.host,
                self.address.port or 22,
                username=user,
                client_factory=lambda: check,
                config=None,
                encryption_algs=_FAST_CIPHERS_FIRST,
                gss_host=None,
                x509_trusted_certs=None,
                **options,
            )
        except asyncssh.HostKeyNotVerifiable:
            remedy = "Have the partner confirm that fingerprint, and then give it as `host_key`."
            message = f"the host key of {self.address.label} is not trusted: it is {check.offered}"
            raise Disconnected(Problem("host-key", message, remedy)) from None
        except asyncssh.PermissionDenied:
            message = f"{self.address.label} did not accept the login"
            raise Disconnected(Problem("login-refused", message, "Check the user and the password or key.")) from None
        except ValueError:  # Its text would quote the character of the password that it objects to.
            message = "the user, the password or one of the user's own keys is in a form that SSH does not allow"
            raise Disconnected(Problem("bad-key", message)) from None
        return await self._connection.start_sftp_client(path_errors=_PATH_ERRORS)

    async def _exists(self, client: SFTPClient, path: str) -> bool:
        """asyncssh's own would take a refusal for absence."""
        try:
            await client.lstat(self.path(path))
        except (asyncssh.SFTPNoSuchFile, asyncssh.SFTPNoSuchPath):
            return False
        return True

    async def _sync(self, file: asyncssh.SFTPClientFile) -> None:
        try:
            await file.fsync()
        except asyncssh.SFTPOpUnsupported:
            self._can_sync = False

    def _progress(self) -> None:
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(self._loop.time() + self._seconds)

    def _unreachable(self, cause: str) -> Disconnected:
        return Disconnected(unreachable(self.address.label, cause))


async def _together(tasks: Iterable[Coroutine[Any, Any, None]]) -> None:
    """The first fault ends them all, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for task in tasks:
                group.create_task(task)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _wait_for(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Gives the loop the turns that it needs to close its sockets."""
    await asyncio.gather(*tasks, asyncio.sleep(0), return_exceptions=True)
