"""Backing a ledger up, restoring it, and moving it to PostgreSQL."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, func, select, update

from edibatch.config import Configuration
from edibatch.core.problems import Problem, UsageError
from edibatch.core.progress import Progress
from edibatch.core.scratch import temporary_folder
from edibatch.ledger import Ledger, checkouts
from edibatch.ledger.batches import hold_all
from edibatch.ledger.copies import State, in_state, skip_copy_ids
from edibatch.ledger.counters import skip_set_ids
from edibatch.ledger.deliveries.repairs import doubt_all
from edibatch.ledger.events import record_event
from edibatch.ledger.ledger import read_id, write_id
from edibatch.ledger.received import holds
from edibatch.ledger.received.rows import skip_file_numbers
from edibatch.ledger.store import PostgresStore, SqliteStore, open_store
from edibatch.ledger.tables import copies, identity, interchanges
from edibatch.ledger.upkeep.copying import copy_ledger
from edibatch.ledger.upkeep.verifying import Verification, verify
from edibatch.transports.folder.files import rename_without_replacing, sync_folder


@dataclass(frozen=True, slots=True)
class Copied:
    to: str
    verification: Verification
    """Of the copy."""

    @property
    def exit_status(self) -> int:
        return self.verification.exit_status


@dataclass(frozen=True, slots=True)
class Restored(Copied):
    last_sealed_at: datetime | None
    """What went after this is unknown to the ledger."""
    waiting: int
    in_doubt: int
    held: tuple[str, ...] = ()
    """The ports of rows, and `acknowledgments` if we send any."""


class Relocation:
    """One run of `backup`, `restore` or `move`."""

    def __init__(self, configuration: Configuration, actor: str, now: datetime, progress: Progress) -> None:
        self._configuration, self._actor, self._now, self._progress = configuration, actor, now, progress
        self._id_file = configuration.root / configuration.id_file

    def backup(self, ledger: Ledger, name: str) -> Copied:
        """One SQLite file from either store, there whole or not at all. Workers carry on meanwhile."""
        if (path := Path(name)).is_dir() or name.endswith(("/", os.sep)):
            path /= f"ledger-{self._now:%Y%m%d-%H%M%S}.db"
        with _explaining(path):
            if os.path.lexists(path):
                raise FileExistsError
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".edibatch-", dir=path.parent) as folder:
                store = SqliteStore(Path(folder, path.name))
                store.label = str(path)
                with closing(Ledger(store)) as target, target.explaining():
                    with ledger.read() as source, target.create() as connection:
                        verification = self._copy(source, target, connection)
                    store.checkpoint()
                rename_without_replacing(store.path, path)
            sync_folder(path.parent)
        with ledger.write() as connection:
            record_event(connection, self._now, self._actor, "backup", f"to {path}")
        return Copied(str(path), verification)

    def restore(self, path: Path) -> Restored:
        """Into the configured store, which must have no ledger. It knows nothing of what went since, so all is held."""
        with self._opened(path) as (backup, ledger_id), closing(self._configured()) as target:
            if target.recorded_id():
                remedy = "Stop the workers and move it aside, or set `store` to an empty database."
                raise UsageError(Problem("store-not-empty", f"there is a ledger at {target.store.label}", remedy))
            with backup.read() as source, target.create() as connection:
                verification = self._copy(source, target, connection)
                hold_all(connection)
                skip_set_ids(connection)
                if self._configuration.inbound_maps:
                    skip_copy_ids(connection)
                    skip_file_numbers(connection)
                holds.hold(connection, _inbound_holds(self._configuration), by_restore=True)
                checkouts.record(connection, self._configuration)
                waiting = select(func.count()).select_from(copies).where(in_state(State.WAITING, State.DEFERRED))
                restored = Restored(
                    target.store.label,
                    verification,
                    last_sealed_at=connection.scalar(select(func.max(interchanges.c.sealed_at))),
                    waiting=connection.scalar(waiting) or 0,
                    in_doubt=doubt_all(connection, "the ledger was restored from a backup", self._now),
                    held=tuple(sorted(holds.held(connection))),
                )
                record_event(connection, self._now, self._actor, "restore", f"from {path}")
            with target.explaining():
                write_id(self._id_file, ledger_id)
        return restored

    def move(self, url: str) -> Copied:
        """Copies the ledger to PostgreSQL. The old one closes before the new one commits, so only one can send."""
        with closing(self._configured()) as old, closing(Ledger(open_store(url, self._configuration.root))) as new:
            if not (isinstance(old.store, SqliteStore) and isinstance(new.store, PostgresStore)):
                remedy = "Give a postgresql:// URL, and change `store` only afterwards."
                raise UsageError(Problem("usage", "`move` takes a ledger from SQLite to PostgreSQL", remedy))
            if not (ledger_id := old.recorded_id()):
                remedy = "Set `store` in edibatch.yaml, and the first run makes one there."
                raise UsageError(Problem("not-found", f"there is no ledger at {old.store.label} to move", remedy))
            old.match(self._id_file)
            with old.write_closed() as source:
                resuming = self._is_resuming(old, source, new)
            if resuming and new.recorded_id() == ledger_id:
                with new.read() as connection:
                    verification = verify(connection, new.store, self._configuration)
            else:
                verification = self._copy_and_close(old, new)
            with old.write_closed() as source:
                source.execute(update(identity).values(moved=True))
            return Copied(new.store.label, verification)

    def _copy_and_close(self, old: Ledger, new: Ledger) -> Verification:
        with new.create() as connection, old.write_closed() as source:
            self._is_resuming(old, source, new)
            verification = self._copy(source, new, connection)
            for each in (connection, source):
                record_event(each, self._now, self._actor, "move", f"from {old.store.label} to {new.store.label}")
            source.execute(update(identity).values(moved_to=new.store.label))
        return verification

    def _is_resuming(self, old: Ledger, source: Connection, new: Ledger) -> bool:
        """Whether this very move was cut short. A ledger that is closed for any other reason is refused."""
        row = source.execute(select(identity)).one()
        if not (resuming := row.moved_to == new.store.label and not row.moved):
            old.require_open(source)
        return bool(resuming)

    def _copy(self, source: Connection, target: Ledger, connection: Connection) -> Verification:
        copy_ledger(source, connection, self._progress)
        return verify(connection, target.store, self._configuration)

    def _configured(self) -> Ledger:
        return Ledger(open_store(self._configuration.store, self._configuration.root))

    @contextmanager
    def _opened(self, path: Path) -> Iterator[tuple[Ledger, str]]:
        """A private copy of the backup, since one of an earlier release is migrated on opening."""
        with temporary_folder() as folder:
            with _explaining(path):
                private = shutil.copyfile(path, Path(folder, "backup.db"))
            with closing(Ledger(SqliteStore(private))) as backup:
                backup.store.label = str(path)
                found = backup.recorded_id()
                if not found or read_id(self._id_file) not in (None, found):
                    message = f"{path} is not a backup of this workspace's ledger"
                    raise UsageError(
                        Problem("wrong-backup", message, f"If {self._id_file.name} is what is wrong, delete it.")
                    )
                with backup.read() as connection:
                    backup.require_open(connection)
                yield backup, found


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        message = f"{path} is there already, and a backup replaces nothing"
        raise UsageError(Problem("backup-unusable", message, "Name another file, or a folder.")) from None
    except OSError as error:
        raise UsageError(Problem("backup-unusable", f"{path} cannot be used: {error.strerror}")) from None


def _inbound_holds(configuration: Configuration) -> list[str]:
    """The ports of rows, and our acknowledgments if any partner gets them."""
    settings = configuration.settings
    acknowledges = configuration.inbound_maps or any(partner.acknowledge for partner in settings.partners.values())
    return [name for name, port in settings.ports.items() if port.map] + [holds.ACKNOWLEDGMENTS] * bool(acknowledges)
