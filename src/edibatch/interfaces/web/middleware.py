"""Stands before every route, so that none can be left open by mistake: tokens, body limits and security headers."""

from __future__ import annotations

import logging
import traceback

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edibatch.commands.users import user_with_token
from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.interfaces.web.access import Visitor, user_visitor
from edibatch.interfaces.web.app_state import AppState, address_of, cookie_name
from edibatch.interfaces.web.console.rendering import error_page
from edibatch.interfaces.web.responses import Refusal, explain, json_response

_OPEN = ("/healthz", "/as2", "/as2/receipts", "/login")
_OWN_LOGIN = ("/logout", "/name")
_FOR_PROGRAMS = ("/api/", "/as2", "/healthz", "/metrics", "/openapi.json")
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
                await self._admit(request)
            if "\x00" in scope["path"] or b"%00" in scope["query_string"]:
                raise Refusal(400, Problem("bad-request", "the address holds a null character"))
            scope["body_limit"] = limits.RESPONSE_BYTES if is_open else limits.REQUEST_BYTES
            await self._app(scope, receive, send_guarded)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = await error_response(request, error)
            if not started:
                await response(scope, receive, send_guarded)

    async def _admit(self, request: Request) -> None:
        path, acts = request.scope["path"], request.method not in ("GET", "HEAD")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        visitor = None
        if scheme.lower() == "bearer":
            visitor = await self._bearer(token.strip().encode("latin-1"), address_of(request))
        elif not (acts and path.startswith(_FOR_PROGRAMS)):  # Only the console's routes check for forged forms.
            visitor = await self._logged_in(request.cookies.get(cookie_name(request), ""))
        if visitor is None:
            remedy = "Send `Authorization: Bearer TOKEN`, with your own token, EDIBATCH_TOKEN or what `serve` printed."
            raise Refusal(401, Problem("unauthorized", "this needs the token", remedy))
        request.scope["visitor"] = visitor
        if visitor.role == "viewer" and (acts or path == "/submit") and path not in _OWN_LOGIN:
            remedy = "Use an operator's token, or EDIBATCH_TOKEN."
            raise Refusal(403, Problem("read-only", "a read-only token changes nothing", remedy))

    async def _bearer(self, token: bytes, address: str) -> Visitor | None:
        if role := self._state.tokens.role(token):
            return Visitor(role, f"API ({address})")
        return await run_in_threadpool(user_visitor, self._state.workspace.context, token)

    async def _logged_in(self, cookie: str) -> Visitor | None:
        """Finds a cookie's login. It asks the ledger each time, so that `users remove` ends a login at once."""
        visitor, context = self._state.logins.find(cookie), self._state.workspace.context
        if visitor and visitor.token_hash and not await run_in_threadpool(user_with_token, context, visitor.token_hash):
            self._state.logins.close(cookie)
            return None
        return visitor


async def error_response(request: Request, error: Exception) -> Response:
    """Answers an error with JSON for a program, and with a page for a person."""
    status, problems = explain(error)
    _log(request, error, status, problems[0].code)
    if request.scope["path"].startswith(_FOR_PROGRAMS):
        response = json_response(getattr(error, "outcome", None) or {"errors": problems}, status)
    else:
        response = error_page(request, status, problems)
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def _log(request: Request, error: Exception, status: int, code: str) -> None:
    """Logs a failed request by its route and stack. Its address and the exception's message could quote documents."""
    route = getattr(request.scope.get("route"), "path", None)
    fields = {"method": request.method, "route": route, "status": status, "code": code, "client": address_of(request)}
    if status == 500:
        places = [f"{each.filename}:{each.lineno}" for each in traceback.extract_tb(error.__traceback__)]
        log.error("request failed", extra={"fields": {**fields, "error": type(error).__name__, "stack": places}})
    elif status != 404:
        log.warning("request refused", extra={"fields": fields})
