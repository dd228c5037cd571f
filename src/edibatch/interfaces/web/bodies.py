"""Receives a request's whole body before its route runs, within limits of size, time and total."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.core.scratch import TemporaryFolderFull, is_out_of_room
from edibatch.interfaces.web.responses import Refusal

_IN_MEMORY_BYTES = 256 * 1024
_LARGE_BYTES = limits.MIB


class BodyMiddleware:
    """Keeps a body in a temporary file until all of it has come, so a stalled upload holds almost no memory.

    It leaves the body in `scope["body"]`, and takes its limit from `scope["body_limit"]`.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._on_disk = 0
        self._large_body = asyncio.Lock()
        """A body takes many times its size in memory while it is worked on, so large ones take turns."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
            return
        _check_size(int(Headers(scope=scope).get("content-length", 0)), scope["body_limit"])
        with self._spool() as spool:
            await self._receive_all(receive, spool, scope["body_limit"])
            async with self._large_body if spool.size > _LARGE_BYTES else nullcontext():
                scope["body"] = spool.read()
                await self._app(scope, _replaying(scope["body"], receive), send)

    @contextmanager
    def _spool(self) -> Iterator[_Spool]:
        spool = _Spool()
        try:
            yield spool
        finally:
            self._on_disk -= spool.on_disk
            spool.close()

    async def _receive_all(self, receive: Receive, spool: _Spool, most: int) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + limits.UPLOAD_SECONDS
        while True:
            try:
                async with asyncio.timeout_at(min(deadline, loop.time() + limits.UPLOAD_PAUSE_SECONDS)):
                    message = await receive()
            except TimeoutError:
                problem = Problem(
                    "upload-stalled", "the body did not come in time", "Nothing was taken in. Post again."
                )
                raise Refusal(408, problem) from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            self._store(message.get("body", b""), spool, most)
            if not message.get("more_body"):
                return

    def _store(self, part: bytes, spool: _Spool, most: int) -> None:
        _check_size(spool.size + len(part), most)
        before = spool.on_disk
        spool.write(part)
        self._on_disk += spool.on_disk - before
        if spool.on_disk and self._on_disk > limits.UPLOADS_BYTES:
            message = f"uploads in progress already hold {limits.UPLOADS_BYTES // limits.MIB:,} MiB"
            raise Refusal(503, Problem("too-many-uploads", message, "Nothing was taken in. Post again shortly."))


class _Spool:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self.size = 0

    @property
    def on_disk(self) -> int:
        return self.size if self.size > _IN_MEMORY_BYTES else 0

    def write(self, part: bytes) -> None:
        try:
            self._file.write(part)
            self._file.flush()
        except OSError as error:
            # Python finds no temporary folder at all when it can write to none.
            if is_out_of_room(error) or tempfile.tempdir is None:
                raise TemporaryFolderFull from None
            raise
        self.size += len(part)

    def read(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, closing tries the failed write again.
            self._file.close()


def _check_size(size: int, most: int) -> None:
    if size > most:
        message = f"the request is past the limit of {most // limits.MIB} MiB"
        raise Refusal(413, Problem("too-large", message, "Put a larger file in an inbox, or use `edibatch submit`."))


def _replaying(body: bytes, receive: Receive) -> Receive:
    """Gives the route the body in one message, and after that whatever the client does."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
