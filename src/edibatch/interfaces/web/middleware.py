"""Stands before every route, so that none can be left open by mistake: tokens, body limits and security headers."""

from __future__ import annotations

import logging
import traceback

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.interfaces.web.access import Visitor
from edibatch.interfaces.web.app_state import AppState, address_of, cookie_name
from edibatch.interfaces.web.console.rendering import error_page
from edibatch.interfaces.web.responses import Refusal, explain, json_response

_OPEN = ("/healthz", "/as2/receipts", "/login")
_FOR_PROGRAMS = ("/api/", "/as2/", "/healthz", "/metrics", "/openapi.json")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]

log = logging.getLogger("edibatch")


class AccessMiddleware:
    def __init__(self, app: ASGIApp, state: AppState) -> None:
        self._app, self._state = app, state

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started = Request(scope), False
        is_static = scope["path"].startswith("/static/")

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                caching = (b"cache-control", b"no-cache" if is_static else b"no-store")
                message["headers"] = [*message["headers"], *_HEADERS, caching]
                self._state.response_counts[message["status"]] += 1
            await send(message)

        try:
            is_open = is_static or scope["path"] in _OPEN
            if not is_open:
                self._admit(request)
            if "\x00" in scope["path"] or b"%00" in scope["query_string"]:
                raise Refusal(400, Problem("bad-request", "the address holds a null character"))
            most = limits.RESPONSE_BYTES if is_open else limits.REQUEST_BYTES
            await self._app(scope, _limited(request, receive, most), send_guarded)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = await error_response(request, error)
            if not started:
                await response(scope, receive, send_guarded)

    def _admit(self, request: Request) -> None:
        path, acts = request.scope["path"], request.method not in ("GET", "HEAD")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        visitor = None
        if scheme.lower() == "bearer":
            role = self._state.tokens.role(token.strip().encode("latin-1"))
            visitor = Visitor(role, f"API ({address_of(request)})") if role else None
        elif not (acts and path.startswith(_FOR_PROGRAMS)):  # Only the console's routes check for forged forms.
            visitor = self._state.logins.find(request.cookies.get(cookie_name(request), ""))
        if visitor is None:
            remedy = "Send `Authorization: Bearer TOKEN`, with EDIBATCH_TOKEN or the token that `serve` printed."
            raise Refusal(401, Problem("unauthorized", "this needs the token", remedy))
        request.scope["visitor"] = visitor
        if acts and visitor.role == "reader" and path != "/logout":
            raise Refusal(403, Problem("read-only", "the read-only token changes nothing", "Use EDIBATCH_TOKEN."))


async def error_response(request: Request, error: Exception) -> Response:
    """JSON for a program, and a page for a person."""
    status, problems = explain(error)
    _log(request, error, status, problems[0].code)
    if request.scope["path"].startswith(_FOR_PROGRAMS):
        response = json_response(getattr(error, "outcome", None) or {"errors": problems}, status)
    else:
        response = error_page(request, status, problems)
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def _log(request: Request, error: Exception, status: int, code: str) -> None:
    """An address and an exception's message can quote documents, so the route and the stack stand in for them."""
    route = getattr(request.scope.get("route"), "path", None)
    fields = {"method": request.method, "route": route, "status": status, "code": code, "client": address_of(request)}
    if status == 500:
        places = [f"{each.filename}:{each.lineno}" for each in traceback.extract_tb(error.__traceback__)]
        log.error("request failed", extra={"fields": {**fields, "error": type(error).__name__, "stack": places}})
    elif status != 404:
        log.warning("request refused", extra={"fields": fields})


def _limited(request: Request, receive: Receive, most: int) -> Receive:
    def check(size: int) -> None:
        if size > most:
            message = f"the request is past the limit of {most // limits.MIB} MiB"
            raise Refusal(
                413, Problem("too-large", message, "Put a larger file in an inbox, or use `edibatch submit`.")
            )

    check(int(request.headers.get("content-length", 0)))
    received = 0

    async def receive_counted() -> Message:
        nonlocal received
        message = await receive()
        check(received := received + len(message.get("body", b"")))
        return message

    return receive_counted
