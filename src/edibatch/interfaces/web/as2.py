"""The routes that trading partners post to. They take no token: a signature stands in for it."""

from __future__ import annotations

import threading

from fastapi import APIRouter, Request, Response
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from edibatch.commands.as2 import receive_mdn, receive_post
from edibatch.core import limits
from edibatch.core.problems import EdibatchError, InputError, Problem
from edibatch.interfaces.web.api import Errors
from edibatch.interfaces.web.app_state import state_of
from edibatch.interfaces.web.responses import NO_TOKEN, Refusal

MESSAGES, MDNS = "/as2", "/as2/receipts"

router = APIRouter()


@router.post(
    MESSAGES,
    response_class=Response,
    openapi_extra=NO_TOKEN,
    responses={400: {"model": Errors, "description": "Not an AS2 message, or one that is rejected."}},
)
async def as2_message(request: Request) -> Response:
    """An AS2 message for an inbox with `from: as2`. Its MDN is sent only once the payload is stored."""
    return await _answer(request, await request.body())


@router.post(
    MDNS,
    response_class=Response,
    openapi_extra=NO_TOKEN,
    responses={400: {"model": Errors, "description": "Not a signed MDN for a message that was sent."}},
)
async def as2_receipt(request: Request) -> Response:
    """An asynchronous MDN. The partner's signature stands in for the token."""
    await run_in_threadpool(receive_mdn, state_of(request).workspace.context, request.headers, await request.body())
    return Response()


async def _answer(request: Request, body: bytes | None) -> Response:
    try:
        reply = await run_in_threadpool(receive_post, state_of(request).workspace.context, request.headers, body)
    except EdibatchError as error:
        if isinstance(error, InputError) and error.problems[0].code in ("not-as2", "receipt-refused"):
            raise
        # The cause names our files and databases, so the partner is told only the code that the log has too.
        problem = Problem(error.problems[0].code, "the message cannot be taken in just now", "Post it again later.")
        raise Refusal(503, problem) from None
    # On a thread of its own, so that a slow partner holds up no request.
    afterwards = reply.afterwards and BackgroundTask(threading.Thread(target=reply.afterwards, daemon=True).start)
    return Response(reply.body, reply.status, reply.headers, background=afterwards)


class LargeMessageMiddleware:
    """Gives /as2 its own size limit, and answers a message past it with a negative MDN, as the sender expects."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] != MESSAGES:
            await self._app(scope, receive, send)
            return
        scope["body_limit"] = limits.AS2_MESSAGE_BYTES
        try:
            await self._app(scope, receive, send)
        except Refusal as refusal:
            if refusal.status_code != 413:
                raise
            response = await _answer(Request(scope), None)
            await response(scope, receive, send)


def only_as2(app: ASGIApp) -> ASGIApp:
    """The same application for a port that faces the internet: it has nothing but the two AS2 routes."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (scope["method"] != "POST" or scope["path"] not in (MESSAGES, MDNS)):
            await PlainTextResponse("Only AS2 is served here.\n", 404)(scope, receive, send)
        else:
            await app(scope, receive, send)

    return answer
