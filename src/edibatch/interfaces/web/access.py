"""Who may look, and who may act."""

from __future__ import annotations

import os
import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Literal

from edibatch.core import limits
from edibatch.core.problems import Problem, UsageError

Role = Literal["operator", "reader"]

IDLE_SECONDS = 12 * 3600


@dataclass(frozen=True, slots=True)
class Tokens:
    operator: str = field(repr=False)
    reader: str | None = field(default=None, repr=False)
    generated: bool = False

    @classmethod
    def from_environment(cls) -> Tokens:
        operator, reader = (os.environ.get(name, "").strip() for name in ("EDIBATCH_TOKEN", "EDIBATCH_READ_TOKEN"))
        if reader and reader == operator:
            message = "EDIBATCH_READ_TOKEN is the same as EDIBATCH_TOKEN, so a reader could act"
            raise UsageError(Problem("same-tokens", message, "Give it a value of its own, or leave it out."))
        return cls(operator or secrets.token_urlsafe(32), reader or None, generated=not operator)

    def role(self, given: bytes) -> Role | None:
        if secrets.compare_digest(given, os.fsencode(self.operator)):
            return "operator"
        return "reader" if self.reader and secrets.compare_digest(given, os.fsencode(self.reader)) else None


@dataclass(frozen=True, slots=True)
class Notice:
    """What an action came to, shown once on the next page."""

    tone: Literal["good", "warning", "bad"]
    text: str
    problems: tuple[Problem, ...] = ()


@dataclass
class Visitor:
    """A program with a token, for one request, or a person who has logged in."""

    role: Role
    name: str
    csrf: str | None = field(default=None, repr=False)
    """What a person's forms must carry. A browser never adds a bearer token by itself, so a program needs none."""
    seen: float = 0.0
    notices: list[Notice] = field(default_factory=list)


class Logins:
    """Kept in memory, so that logging out or restarting with a new token really ends them."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._visitors: dict[str, Visitor] = {}

    def open(self, role: Role, name: str) -> str:
        """Returns the cookie's value."""
        key = secrets.token_urlsafe(32)
        with self._guard:
            if len(self._visitors) >= limits.CONSOLE_SESSIONS:
                # A reader's go first, so that the read-only token cannot be used to log operators out.
                ranks = {key: (each.role == "operator", each.seen) for key, each in self._visitors.items()}
                del self._visitors[min(ranks, key=ranks.__getitem__)]
            self._visitors[key] = Visitor(role, name, secrets.token_urlsafe(32), time.monotonic())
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
