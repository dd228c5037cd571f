"""Who may look, and who may act."""

from __future__ import annotations

import os
import secrets
import threading
import time
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from edibatch.commands.context import Context
from edibatch.commands.users import TOKEN_PREFIX, Role, token_hash, user_with_token
from edibatch.core import limits
from edibatch.core.problems import Problem, UsageError

Tone = Literal["good", "warning", "bad"]

IDLE_SECONDS = 12 * 3600
NAMELESS = "console"
"""Stands for the name of a person with a shared token who has not given one."""


@dataclass(frozen=True, slots=True)
class Tokens:
    """The two shared tokens."""

    operator: str = field(repr=False)
    viewer: str | None = field(default=None, repr=False)
    generated: bool = False

    @classmethod
    def from_environment(cls) -> Tokens:
        operator, viewer = (os.environ.get(name, "").strip() for name in ("EDIBATCH_TOKEN", "EDIBATCH_READ_TOKEN"))
        if viewer and viewer == operator:
            message = "EDIBATCH_READ_TOKEN is the same as EDIBATCH_TOKEN, so a viewer could act"
            raise UsageError(Problem("same-tokens", message, "Give it a value of its own, or leave it out."))
        return cls(operator or secrets.token_urlsafe(32), viewer or None, generated=not operator)

    def role(self, given: bytes) -> Role | None:
        if secrets.compare_digest(given, os.fsencode(self.operator)):
            return "operator"
        return "viewer" if self.viewer and secrets.compare_digest(given, os.fsencode(self.viewer)) else None


@dataclass(frozen=True, slots=True)
class Notice:
    """The result of an action, shown once on the next page."""

    tone: Tone
    text: str
    problems: tuple[Problem, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """Each with its text and its address."""

    def __add__(self, other: Notice) -> Notice:
        """Joins two notices into one, which has the more serious tone."""
        tone = max(self.tone, other.tone, key=get_args(Tone).index)
        return Notice(
            tone, f"{self.text} {other.text}".strip(), self.problems + other.problems, self.links + other.links
        )


@dataclass
class Visitor:
    """A program with a token, for one request, or a person who has logged in."""

    role: Role
    name: str
    """For the audit trail."""
    token_hash: str | None = field(default=None, repr=False)
    """Of a user's own token. None for a shared one, whose holder may give any name."""
    csrf: str | None = field(default=None, repr=False)
    """What a person's forms must carry. A browser never adds a bearer token by itself, so a program needs none."""
    seen: float = 0.0
    notices: list[Notice] = field(default_factory=list)

    @property
    def user_name(self) -> str:
        return self.name if self.token_hash else ""

    @property
    def is_nameless(self) -> bool:
        return self.name.startswith(f"{NAMELESS} (")


def user_visitor(context: Context, token: bytes) -> Visitor | None:
    """The user whose own token this is. It reads the ledger, unless the token cannot be a user's."""
    hashed = token_hash(token)
    user = user_with_token(context, hashed) if token.startswith(TOKEN_PREFIX.encode()) else None
    return Visitor(user.role, user.name, hashed) if user else None


class Logins:
    """The console's logins. They are kept in memory, so that a restart with a new token ends them."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._visitors: dict[str, Visitor] = {}

    def open(self, visitor: Visitor) -> str:
        """Starts a login, and returns its cookie's value."""
        key = secrets.token_urlsafe(32)
        with self._guard:
            if len(self._visitors) >= limits.CONSOLE_SESSIONS:
                # A viewer's go first, so that the read-only token cannot be used to log operators out.
                ranks = {key: (each.role == "operator", each.seen) for key, each in self._visitors.items()}
                del self._visitors[min(ranks, key=ranks.__getitem__)]
            self._visitors[key] = replace(visitor, csrf=secrets.token_urlsafe(32), seen=time.monotonic())
        return key

    def find(self, key: str) -> Visitor | None:
        visitor, now = self._visitors.get(key), time.monotonic()
        if visitor is None or now - visitor.seen > IDLE_SECONDS:
            return None
        visitor.seen = now
        return visitor

    def close(self, key: str) -> None:
        with self._guard:
            self._visitors.pop(key, None)
