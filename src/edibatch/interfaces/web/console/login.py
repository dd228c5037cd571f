"""Exchanges the token for a cookie."""

from __future__ import annotations

import logging
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import RedirectResponse

from edibatch.core import limits
from edibatch.interfaces.web.access import NAMELESS, Visitor, user_visitor
from edibatch.interfaces.web.app_state import address_of, cookie_name, state_of
from edibatch.interfaces.web.console.rendering import local, login_page

Field = Annotated[str, Form()]

router = APIRouter()
log = logging.getLogger("edibatch")


@router.get("/login")
def ask(request: Request) -> Response:
    return login_page(request, 200, "/")


@router.post("/login")
def log_in(request: Request, token: Field = "", name: Field = "", back: Field = "/") -> Response:
    state, given = state_of(request), token.strip().encode(errors="replace")
    role = state.tokens.role(given)
    visitor = Visitor(role, unverified_name(request, name)) if role else user_visitor(state.workspace.context, given)
    if visitor is None:
        log.warning("login refused", extra={"fields": {"client": address_of(request)}})
        return login_page(request, 401, back, wrong=True)
    state.workspace.acting_as(visitor.name).record("login", f"as {visitor.role}")
    state.logins.close(request.cookies.get(cookie_name(request), ""))
    response = RedirectResponse(local(back), 303)
    secure = request.url.scheme == "https"
    response.set_cookie(cookie_name(request), state.logins.open(visitor), httponly=True, secure=secure, samesite="lax")
    return response


def unverified_name(request: Request, typed: str) -> str:
    """What the audit trail calls someone with a shared token. The address sets it apart from a user's own name."""
    name = "".join(filter(str.isprintable, typed.strip()))[: limits.USER_NAME_CHARACTERS]
    return f"{name or NAMELESS} ({address_of(request)})"
