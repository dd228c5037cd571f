"""One SFTP connection, behind blocking calls that raise OSError and never wait longer than the time-out."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import asyncssh
from asyncssh import SFTPClient

from edibatch.transports.file_server.protocol import Disconnected
from edibatch.transports.protocol import one_line, unreachable
from edibatch.transports.sftp import SftpLogin
from edibatch.transports.sftp.login import connect

T = TypeVar("T")

LOST = (asyncssh.SFTPConnectionLost, asyncssh.SFTPNoConnection, asyncssh.SFTPBadMessage)
"""The SFTP errors that are no answer from the server."""


class Connection:
    """Connects on first use, and never again once it has failed.

    Its event loop has a thread of its own, since the caller's thread may be running another, as a notebook's is.
    """

    def __init__(self, login: SftpLogin, root: Path) -> None:
        self.failure: Disconnected | None = None
        self._login = login
        self._root = root
        self._seconds = login.timeout.total_seconds()
        self._ssh: asyncssh.SSHClientConnection | None = None
        self._client: SFTPClient | None = None
        self._deadline: asyncio.Timeout | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="sftp", daemon=True)
        self._thread.start()

    def call(self, request: Callable[[SFTPClient], Awaitable[T]]) -> T:
        if self.failure:
            raise self.failure
        try:
            return asyncio.run_coroutine_threadsafe(self._perform(request), self._loop).result()
        except Disconnected as error:
            self.failure = error
            raise

    def note_progress(self) -> None:
        """Starts the time-out again. A long request calls it whenever the server has answered."""
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(self._loop.time() + self._seconds)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._disconnect(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _perform(self, request: Callable[[SFTPClient], Awaitable[T]]) -> T:
        try:
            async with asyncio.timeout(self._seconds) as self._deadline:
                if self._client is None:
                    self._ssh = await connect(self._login, self._root)
                    self._client = await self._ssh.start_sftp_client(path_errors="surrogateescape")
                    self.note_progress()
                return await request(self._client)
        except Disconnected:
            raise
        except TimeoutError:
            raise self._unreachable(f"no answer within {self._seconds:g}s") from None
        except (asyncssh.SFTPNoSuchFile, asyncssh.SFTPNoSuchPath) as error:
            raise FileNotFoundError(one_line(error.reason)) from None
        except asyncssh.SFTPFileAlreadyExists as error:
            raise FileExistsError(one_line(error.reason)) from None
        except (asyncssh.SFTPPermissionDenied, asyncssh.SFTPOpUnsupported) as error:
            raise PermissionError(one_line(error.reason)) from None
        except asyncssh.Error as error:
            if isinstance(error, asyncssh.SFTPError) and not isinstance(error, LOST):
                raise OSError(one_line(error.reason)) from None
            raise self._unreachable(error.reason) from None
        except (OSError, EOFError, UnicodeError) as error:
            raise self._unreachable(getattr(error, "strerror", None) or str(error)) from None

    async def _disconnect(self) -> None:
        if self._ssh:
            self._ssh.close()
            if not self.failure:
                with suppress(OSError):
                    await asyncio.wait_for(self._ssh.wait_closed(), self._seconds)
            self._ssh.abort()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        # The sleep gives the loop a turn in which to close its sockets.
        await asyncio.gather(*others, asyncio.sleep(0), return_exceptions=True)

    def _unreachable(self, cause: str) -> Disconnected:
        return Disconnected(unreachable(self._login.address.label, cause))
