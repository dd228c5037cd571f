"""Idempotency-Key: a request that is repeated under its key gets the first one's response, and does not act again."""

from __future__ import annotations

import asyncio
import hashlib
import time
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edibatch.commands import idempotency
from edibatch.commands.context import Context
from edibatch.commands.idempotency import KeptResponse, RequestKey
from edibatch.core import limits
from edibatch.core.problems import EdibatchError, Problem
from edibatch.interfaces.web.responses import Refusal

_WAIT_SECONDS = 30.0
"""How long after a request started a repeat of it waits for its response."""
_POLL_SECONDS = 0.1
_KEPT_HEADERS = ("content-type", "location")
_SAFE_TO_REPEAT = ("/api/documents", "/api/maps/")
"""Documents that are known are skipped, so one of these that was cut short is simply done again."""


class IdempotencyMiddleware:
    """Stores and replays responses by their key. It needs the visitor and the body in the scope."""

    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app, self._context = app, context

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (key := _key_of(scope)):
            await self._app(scope, receive, send)
            return
        response = await self._earlier_response(scope, key)
        replayed = {"Idempotent-Replayed": "true"} if response else {}
        response = response or await self._act(scope, receive, key)
        await Response(response.body, response.status, {**response.headers, **replayed})(scope, receive, send)

    async def _earlier_response(self, scope: Scope, key: RequestKey) -> KeptResponse | None:
        """Waits for the response to an earlier request with this key. None if this request is to act."""
        digest, give_up = _digest(scope), time.monotonic() + _WAIT_SECONDS
        while earlier := await run_in_threadpool(idempotency.claim, self._context, key, digest):
            if earlier.digest != digest:
                message = "this Idempotency-Key came earlier with another request, so nothing was done"
                raise Refusal(422, Problem("key-reused", message, "Give each request a key of its own."))
            if earlier.response:
                return earlier.response
            age = (self._context.now() - earlier.started_at).total_seconds()
            if age >= _WAIT_SECONDS or time.monotonic() >= give_up:
                if scope["path"].startswith(_SAFE_TO_REPEAT):
                    return None
                message = "the first request with this Idempotency-Key is still being done, or its answer was lost"
                remedy = "Ask again later. The audit trail shows whether it acted; if it did not, use a new key."
                raise Refusal(409, Problem("request-unfinished", message, remedy))
            await asyncio.sleep(_POLL_SECONDS)
        return None

    async def _act(self, scope: Scope, receive: Receive, key: RequestKey) -> KeptResponse:
        """Runs the route. After a failure of the server the key stays taken, since the route may have acted."""
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, collect)
        start, *parts = messages
        headers = {name: value for name, value in Headers(raw=start["headers"]).items() if name in _KEPT_HEADERS}
        response = KeptResponse(start["status"], headers, b"".join(part.get("body", b"") for part in parts))
        with suppress(EdibatchError):  # The client is still owed this response, though a repeat will not get it.
            if response.status < 500:
                await run_in_threadpool(idempotency.finish, self._context, key, response)
            elif scope["path"].startswith(_SAFE_TO_REPEAT):
                await run_in_threadpool(idempotency.forget, self._context, key)
        return response


def _key_of(scope: Scope) -> RequestKey | None:
    """A request's Idempotency-Key. None if it has none, or does not act."""
    if "body" not in scope or "visitor" not in scope or scope["path"] == "/api/validate":
        return None
    if (given := Headers(scope=scope).get("idempotency-key")) is None:
        return None
    if not 0 < len(key := given.strip('"')) <= limits.IDEMPOTENCY_KEY_CHARACTERS:
        message = f"an Idempotency-Key has 1 to {limits.IDEMPOTENCY_KEY_CHARACTERS} characters"
        raise Refusal(400, Problem("bad-request", message, "A UUID will do."))
    return RequestKey(scope["visitor"].user_name, key)


def _digest(scope: Scope) -> str:
    """Hashes what a request asks for. A client draws a new multipart boundary for each try, so that is left out."""
    body = scope["body"]
    if boundary := Headers(scope=scope).get("content-type", "").partition("boundary=")[2]:
        body = body.replace(boundary.partition(";")[0].strip('" ').encode("latin-1"), b"")
    digest = hashlib.sha256(repr((scope["method"], scope["path"], scope["query_string"])).encode())
    digest.update(body)
    return digest.hexdigest()
