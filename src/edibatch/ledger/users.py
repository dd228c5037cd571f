"""The people and programs that have a token of their own. Only its hash is kept."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, delete, select

from edibatch.ledger.access_tables import users
from edibatch.ledger.sql import add

Role = Literal["viewer", "operator"]

_USERS = select(users.c.name, users.c.role, users.c.added_at)


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: Role
    added_at: datetime


def token_hash(token: bytes) -> str:
    """A token is 192 random bits, so unlike a password it needs no salt and no slow hash."""
    return hashlib.sha256(token).hexdigest()


def all_users(connection: Connection) -> list[User]:
    return [User(*row) for row in connection.execute(_USERS.order_by(users.c.name))]


def with_token(connection: Connection, hashed: str) -> User | None:
    row = connection.execute(_USERS.where(users.c.token_hash == hashed)).first()
    return User(*row) if row else None


def add_user(connection: Connection, user: User, hashed: str) -> None:
    add(connection, users, name=user.name, role=user.role, added_at=user.added_at, token_hash=hashed)


def remove_user(connection: Connection, name: str) -> None:
    connection.execute(delete(users).where(users.c.name == name))
