"""`users`: personal tokens for the console and the API. It has no route, so that no token can make another."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, get_args

from edibatch.commands.base import Argument, Command, Option
from edibatch.commands.context import Context
from edibatch.commands.wording import table, timestamp
from edibatch.core import limits
from edibatch.core.problems import Problem, UsageError, suggestion
from edibatch.ledger import users
from edibatch.ledger.events import record_event
from edibatch.ledger.users import Role, User, token_hash

__all__ = ["TOKEN_PREFIX", "NewUser", "Role", "User", "Users", "token_hash", "user_with_token"]

TOKEN_PREFIX = "edi_"


@dataclass(frozen=True, slots=True)
class NewUser:
    name: str
    role: Role
    added_at: datetime
    token: str
    """This is the only time that it is known."""


@dataclass(frozen=True)
class Users(Command[list[User] | NewUser | User]):
    """`add` prints the user's token, once. `remove` ends that token and its logins at once."""

    example = "users add billing --role operator"

    action: Annotated[Literal["add", "remove"] | None, Argument(metavar="[add|remove]")] = None
    name: Annotated[str | None, Argument()] = None
    role: Annotated[Role | None, Option("A viewer, the default, looks. An operator also acts.")] = None

    def run(self, context: Context) -> list[User] | NewUser | User:
        name = (self.name or "").strip()
        if self.action is None and not (name or self.role):
            with context.runtime.ledger().read() as connection:
                return users.all_users(connection)
        if self.action == "add" and name and self.role in (None, *get_args(Role)):
            return _add(context, name, self.role or "viewer")
        if self.action == "remove" and name and not self.role:
            return _remove(context, name)
        remedy = "Write `users add NAME --role viewer` or `operator`, `users remove NAME`, or `users` to list them."
        raise UsageError(Problem("usage", "say what to do, and to whom", remedy))

    def describe(self, result: list[User] | NewUser | User) -> Iterator[str]:
        if isinstance(result, NewUser):
            yield f"Added {result.name} as {result.role}. The token is not kept, so pass it on now."
            yield f"Token: {result.token}"
        elif isinstance(result, User):
            yield f"Removed {result.name}."
        elif result:
            rows = ([each.name, each.role, timestamp(each.added_at)] for each in result)
            yield from table(["NAME", "ROLE", "ADDED"], rows)
        else:
            yield "No users. Add one with `edibatch users add NAME --role operator`."


def user_with_token(context: Context, hashed: str) -> User | None:
    with context.runtime.ledger().read() as connection:
        return users.with_token(connection, hashed)


def _named(known: list[User], name: str) -> User | None:
    """Finds a user, in any case. Names that differ only in case would pass for one person in the audit trail."""
    return next((each for each in known if each.name.casefold() == name.casefold()), None)


def _add(context: Context, name: str, role: Role) -> NewUser:
    # Brackets hold the address that marks a name as unverified.
    if len(name) > limits.USER_NAME_CHARACTERS or not name.isprintable() or "(" in name:
        message = f"a user's name is one line of at most {limits.USER_NAME_CHARACTERS} characters, without brackets"
        raise UsageError(Problem("usage", message))
    token, now = TOKEN_PREFIX + secrets.token_hex(24), context.now()
    with context.runtime.ledger().write() as connection:
        if taken := _named(users.all_users(connection), name):
            remedy = "For a new token or another role, remove the user and add them again."
            raise UsageError(Problem("user-exists", f"there is already a user {taken.name}", remedy))
        users.add_user(connection, User(name, role, now), token_hash(token.encode()))
        record_event(connection, now, context.actor, "users add", f"{name}, as {role}")
    return NewUser(name, role, now, token)


def _remove(context: Context, name: str) -> User:
    with context.runtime.ledger().write() as connection:
        known = users.all_users(connection)
        if not (user := _named(known, name)):
            remedy = suggestion(name, [each.name for each in known])
            raise UsageError(Problem("not-found", f"there is no user {name}", remedy))
        users.remove_user(connection, user.name)
        record_event(connection, context.now(), context.actor, "users remove", user.name)
    return user
