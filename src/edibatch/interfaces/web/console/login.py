"""Exchanges the token for a cookie."""

from __future__ import annotations

import logging
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import RedirectResponse

from edibatch.interfaces.web.app_state import address_of, cookie_name, state_of
from edibatch.interfaces.web.console.rendering import local, login_page

_NAME_CHARACTERS = 60

Field = Annotated[str, Form()]

router = APIRouter()
log = logging.getLogger("edibatch")


@router.get("/login")
def ask(request: Request) -> Response:
    return login_page(request, 200, "/")


@router.post("/login")
def log_in(request: Request, token: Field = "", name: Field = "", back: Field = "/") -> Response:
    state, address = state_of(request), address_of(request)
    if not (role := state.tokens.role(token.strip().encode(errors="replace"))):
        log.warning("login refused", extra={"fields": {"client": address}})
        return login_page(request, 401, back, wrong=True)
    name = "".join(filter(str.isprintable, name.strip()))
    actor = f"{name[:_NAME_CHARACTERS] or 'console'} ({address})"
    state.workspace.acting_as(actor).record("login", f"as {role}")
    response = RedirectResponse(local(back), 303)
    secure = request.url.scheme == "https"
    response.set_cookie(
        cookie_name(request), state.logins.open(role, actor), httponly=True, secure=secure, samesite="lax"
    )
    return response
