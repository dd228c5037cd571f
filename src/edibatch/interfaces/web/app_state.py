"""What requests share, and how a route gets at it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.access import Logins, Tokens, Visitor
from edibatch.interfaces.web.submissions import Submissions


@dataclass(frozen=True)
class AppState:
    workspace: Workspace
    tokens: Tokens
    submissions: Submissions
    logins: Logins = field(default_factory=Logins)
    response_counts: Counter[int] = field(default_factory=Counter)
    """How many requests got each status."""


def state_of(request: Request) -> AppState:
    state: AppState = request.app.state.shared
    return state


def visitor_of(request: Request) -> Visitor:
    visitor: Visitor = request.scope["visitor"]
    return visitor


def address_of(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def cookie_name(request: Request) -> str:
    """The login cookie's name. It has the port, since browsers share cookies between the ports of a host."""
    return f"edibatch-{request.scope['server'][1]}"


async def _acting(request: Request) -> Workspace:
    return state_of(request).workspace.acting_as(visitor_of(request).name)


Acting = Annotated[Workspace, Depends(_acting)]
"""The workspace, with the visitor's name for the audit trail."""
