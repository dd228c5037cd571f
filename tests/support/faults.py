"""Fails the Nth durable step of whatever runs inside the block. The product has no switch for it.

A step is the moment just before, or just after, a commit or a change to a folder.
"""

import errno
import os
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import Connection

from edibatch import EdibatchError
from edibatch.transports.folder import files as folder

DURABLE = [
    (Connection, "commit"),
    (os, "fsync"),
    (folder, "rename_without_replacing"),
    (folder.LocalFiles, "make_folder"),
    (folder.LocalFiles, "remove"),
    (folder.LocalFiles, "remove_folder"),
    (Path, "rename"),
]


class Crash(BaseException):
    """The process is dead: every later step of any thread fails too, so no handler can tidy up."""


class DiskFull(OSError):
    """This one step fails, and the process lives to deal with it."""

    def __init__(self):
        super().__init__(errno.ENOSPC, os.strerror(errno.ENOSPC))


@dataclass
class Fault:
    steps: int = 0
    happened: bool = False


@contextmanager
def failing_step(when, kind, after_each=lambda: None):
    """`when` is a step's number, or a function that says so. The block may end with the crash or a clear error."""
    fault, guard = Fault(), threading.RLock()

    def step():
        fault.steps += 1
        is_due = when() if callable(when) else when == fault.steps
        if is_due or (fault.happened and kind is Crash):
            fault.happened = True
            raise kind

    def failing(function):
        @wraps(function)
        def call(*arguments, **options):
            if function is commit and not _has_written(arguments[0]):
                return function(*arguments, **options)
            with guard:
                step()
                result = function(*arguments, **options)
                after_each()
                step()
            return result

        return call

    commit = Connection.commit
    with ExitStack() as stack:
        for owner, name in DURABLE:
            stack.enter_context(patch.object(owner, name, failing(getattr(owner, name))))
        try:
            yield fault
        except (Crash, EdibatchError):
            if not fault.happened:
                raise


def _has_written(connection):
    if connection.dialect.name == "postgresql":
        return connection.exec_driver_sql("select pg_current_xact_id_if_assigned()").scalar() is not None
    changes = connection.connection.driver_connection.total_changes
    before, connection.info["changes"] = connection.info.get("changes", 0), changes
    return changes != before
