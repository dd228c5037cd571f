"""A method for each command. Each imports what it needs when it is called, so that no command pays for another."""

from __future__ import annotations

import copy
import getpass
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from edibatch.core.problems import Problem, UsageError
from edibatch.core.progress import Progress, silent

if TYPE_CHECKING:
    from threading import Event

    from edibatch.commands.actions import Actions, Repaired
    from edibatch.commands.lookups import Reports
    from edibatch.commands.render import Rendering
    from edibatch.commands.validate import Validation
    from edibatch.migrating.importers import Imported
    from edibatch.outbound.intake.uploads import Upload
    from edibatch.repairs.numbers import NextNumbers
    from edibatch.reports.documents import Document, Selection
    from edibatch.reports.interchanges import File
    from edibatch.reports.status import Status
    from edibatch.reports.trace import Trace
    from edibatch.runtime.checking import Findings
    from edibatch.runtime.outcome import Outcome
    from edibatch.runtime.session import Session
    from edibatch.upkeep.purging import Purged
    from edibatch.upkeep.relocating import Copied, Relocation, Restored
    from edibatch.upkeep.verifying import Verification

PathLike = str | os.PathLike[str]


class Workspace:
    """A folder with edibatch.yaml. It notices edits to that, and is safe to share between threads.

    A method raises an EdibatchError where the command would exit with 2. Otherwise its result has the `exit_status`.
    """

    def __init__(
        self, path: PathLike = ".", clock: Callable[[], datetime] | None = None, *, progress: Progress = silent
    ) -> None:
        self.root = Path(path).absolute()
        self._clock, self._progress = clock, progress
        self._actor = "unknown"
        with suppress(KeyError, OSError, ImportError):  # A container's user may have no name.
            self._actor = getpass.getuser()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of the ledger. The next command opens it again."""
        if "session" in vars(self):
            self.session.close()

    def acting_as(self, actor: str) -> Self:
        """The same workspace, with another name in the audit trail."""
        other = copy.copy(self)
        other.session, other._actor = self.session, actor
        return other

    def now(self) -> datetime:
        moment = self._clock() if self._clock else datetime.now(UTC)
        if moment.tzinfo is None:
            raise UsageError(Problem("naive-clock", "the clock gave a time without a zone", "Give it a tzinfo."))
        return moment.astimezone(UTC)

    @cached_property
    def session(self) -> Session:
        from edibatch.runtime.session import Session

        return Session(self.root, self.now)

    def init(self, example: str | None = None) -> None:
        """Writes a working workspace here."""
        from edibatch import examples

        examples.write(example or examples.DEFAULT, self.root)

    def check(self) -> Findings:
        """Every mistake in the configuration, maps and schemas. They are in the result, not raised."""
        from edibatch.runtime.checking import check

        return check(self.root, self.now())

    def render(
        self,
        map: str,
        partner: str | None = None,
        output: PathLike | BinaryIO | None = None,
        *,
        against: PathLike | None = None,
        tables: Mapping[str, object] | None = None,
    ) -> Rendering:
        """Checks a map's documents and writes them without an envelope, to `output` or to the result's `content`."""
        from edibatch.commands.render import Render, replacing

        render = Render(self.session.configuration(), map, partner)
        kept = BytesIO()
        with replacing(Path(output)) if isinstance(output, str | os.PathLike) else nullcontext(output or kept) as file:
            rendering = render.write(file, tables or {}, Path(against) if against else None, self.now(), self._progress)
        rendering.content = None if output or against else kept.getvalue()
        return rendering

    def run(
        self,
        *maps: str | Iterable[str],
        flush: bool = False,
        baseline: bool = False,
        tables: Mapping[str, object] | None = None,
    ) -> Outcome:
        """One pass. `tables` stand in for sources: Arrow, Polars, pandas or lists of dicts."""
        from edibatch.runtime.passes import Pass

        if baseline and flush:
            raise UsageError(Problem("usage", "a baseline sends nothing, so it cannot flush", "Run the two in turn."))
        one, names = Pass(self.session.engine(), self._progress), _flat(maps)
        outcome = (
            one.baseline(names, tables or {}, self._actor) if baseline else one.run(names, tables or {}, flush=flush)
        )
        return outcome.checked()

    def serve(self, stop: Event | None = None) -> None:
        """Passes without end, until `stop` is set. edibatch.interfaces.web adds the HTTP API and the console."""
        from threading import Event

        from edibatch.runtime.service import Service

        self.session.engine()
        self.session.keeps_last_good = True
        try:
            Service(self.session, stop or Event()).run()
        finally:
            self.session.keeps_last_good = False
            self.close()

    def submit(
        self, *files: PathLike | Upload | Iterable[PathLike | Upload], set: Mapping[str, str] | None = None
    ) -> Outcome:
        """Takes in what an inbox takes. The next pass releases and delivers it."""
        outcome = self._actions.submit(_flat(files), set or {})
        self.session.arrived.set()
        return outcome.checked()

    def submit_rows(self, map: str, rows: Mapping[str, object] | Sequence[object]) -> Outcome:
        """As `submit`, for the rows of a map's `for_each` source, or tables by the names of its sources."""
        outcome = self._actions.submit_rows(map, rows)
        self.session.arrived.set()
        return outcome.checked()

    def receive_receipt(self, headers: Mapping[str, str], body: bytes) -> None:
        """Takes an AS2 receipt that a partner posts later. It counts only with that partner's signature."""
        from edibatch.outbound.delivery import receive_receipt

        ports = self.session.configuration().settings.ports
        receive_receipt(self.session.ledger(), self.root, ports, headers, body, self.now())

    def download(self, interchange_id: int) -> File:
        """An interchange's bytes. Who took them is recorded."""
        return self._actions.download(interchange_id)

    def record(self, action: str, detail: str = "") -> None:
        """Adds to the audit trail what was done outside the commands, as a login or an export."""
        self._actions.record(action, detail)

    @property
    def reports(self) -> Reports:
        """Searches a page at a time, interchanges, the audit trail and totals."""
        from edibatch.commands.lookups import Reports

        return Reports(self.session, self.now)

    def release(self, batch: str) -> Outcome:
        """Sends what waits in a batch."""
        return self._actions.trigger(batch, "release")

    def start(self, batch: str) -> Outcome:
        """Lets a stopped batch release again."""
        return self._actions.trigger(batch, "start")

    def stop(self, batch: str, hold: bool = False) -> Outcome:
        """Makes a batch hold what it accepts. What waits now goes first, unless `hold` is set."""
        return self._actions.trigger(batch, "hold" if hold else "stop")

    def status(self) -> Status:
        from edibatch.reports.status import status

        with self.session.ledger().read() as connection:
            return status(connection, self.session.configuration(), self.now(), self.session.mistakes)

    def documents(self, state: str | None = None, **where: Any) -> list[Document]:
        """Copies in the order they came. `where` takes key, partner, batch, map, type and control_number."""
        return list(self.iter_documents(state, **where))

    def iter_documents(self, state: str | None = None, *, key: str | None = None, **where: Any) -> Iterator[Document]:
        """As `documents`, for more than fit in memory."""
        from edibatch.reports.documents import stream

        return stream(self.session.ledger(), _selection(() if key is None else key, state=state, **where))

    def trace(self, key: str, partner: str | None = None, map: str | None = None) -> list[Trace]:
        """Each copy of a document, from its source row to its acknowledgment."""
        from edibatch.reports.trace import trace

        with self.session.ledger().read() as connection:
            return trace(connection, _selection(key, partner=partner, map=map))

    def resume(
        self,
        *keys: str | Iterable[str],
        all: bool = False,
        filter: str | None = None,
        code: str | None = None,
        discarded: bool = False,
        ids: Sequence[int] = (),
        **where: Any,
    ) -> Repaired:
        """Checks suspended copies again, and lets those through that only waited for a person's word."""
        return self._actions.resume(_selection(*keys, ids=ids, **where), all, code, filter, discarded=discarded)

    def discard(
        self,
        *keys: str | Iterable[str],
        all: bool = False,
        filter: str | None = None,
        code: str | None = None,
        ids: Sequence[int] = (),
        **where: Any,
    ) -> Repaired:
        """Gives up on suspended copies. A key, id, `state` or `filter` also reaches waiting and rejected ones."""
        return self._actions.discard(_selection(*keys, ids=ids, **where), all, code, filter)

    def resend(
        self,
        control_number: str | int | None = None,
        *,
        keys: str | Iterable[str] = (),
        renumber: bool = False,
        rebuild: bool = False,
        rejected: bool = False,
        partner: str | None = None,
        map: str | None = None,
        port: str | None = None,
    ) -> Outcome:
        """Sends an interchange's bytes again; or documents under new numbers, as they were or rebuilt."""
        number = None if control_number is None else str(control_number)
        if not (renumber or rebuild):
            if keys or rejected or map or number is None:
                message = "the same bytes are a whole interchange, named by its control number"
                raise UsageError(Problem("usage", message, "To send single documents, add --renumber or --rebuild."))
            return self._actions.redeliver(number, partner, port)
        if (renumber and rebuild) or port:
            raise UsageError(Problem("usage", "choose one of --renumber, --rebuild and --port"))
        selection = _selection(keys, state="rejected" if rejected else None, partner=partner, map=map)
        return self._actions.send_again(number, selection, rebuild).checked()

    def settle(self, delivery: int, arrived: bool) -> Outcome:
        """Says whether the partner has a delivery that is in doubt. If not, it is sent afresh."""
        return self._actions.settle(delivery, arrived)

    def numbers(
        self,
        partner: str | None = None,
        *,
        interchange: int | None = None,
        group: int | None = None,
        document: int | None = None,
        force: bool = False,
    ) -> list[NextNumbers]:
        """The next control numbers, after setting those that are given. Going back needs `force`."""
        given = {"interchange": interchange, "group": group, "document": document}
        return self._actions.numbers(partner, {name: n for name, n in given.items() if n is not None}, force)

    def verify(self) -> Verification:
        """Checks the ledger's invariants. What is broken is in the result, not raised."""
        from edibatch.upkeep.verifying import verify

        ledger = self.session.ledger()
        with ledger.read() as connection:
            return verify(connection, ledger.store, self.session.configuration())

    def backup(self, path: PathLike) -> Copied:
        """Writes a verified copy of the ledger to a new file, or under a dated name into a folder."""
        return self._relocation.backup(self.session.ledger(), os.fspath(path))

    def restore(self, file: PathLike) -> Restored:
        """Puts a backup in place of a lost ledger. Every batch is stopped, since more may have gone than it knows."""
        from edibatch.upkeep.relocating import hold_batches

        self.close()
        restored = self._relocation.restore(Path(file))
        with self.session.engine().ledger.write() as connection:  # The engine has added any batch that is newer.
            hold_batches(connection)
        return restored

    def move(self, url: str) -> Copied:
        """Copies a SQLite ledger into an empty PostgreSQL database, and closes the old one."""
        self.close()
        return self._relocation.move(url)

    def purge(self, older_than: str | timedelta | None = None, before: str | date | None = None) -> Purged:
        """Removes the bodies of what is done with. Identities and counters stay."""
        from edibatch.reports.attention import deadlines
        from edibatch.upkeep.purging import Purge, cutoff

        now = self.now()
        moment = cutoff(older_than, before, now, self.session.configuration().zone())
        engine = self.session.engine()
        waits = deadlines(engine.configuration, engine.active_config.partner_ids)
        return Purge(engine.ledger, moment, self._progress).run(waits, self._actor, now)

    def validate(self, *files: PathLike | Iterable[PathLike], schema: str | None = None) -> Validation:
        """Checks any EDI files, with this folder's schemas if it has any."""
        from edibatch.commands.validate import validate

        return validate(map(Path, _flat(files)), self.root, schema, self._progress)

    def show(self, file: PathLike) -> Iterator[str]:
        """Any EDI file, one segment a line."""
        from edibatch.edi import syntax
        from edibatch.outbound.intake.reading import opened

        with opened(Path(file)) as content:
            yield from syntax.show(content, str(file))

    def import_(self, file: PathLike, types: str | Iterable[str] = ()) -> Imported:
        """A BizTalk XSD or a UN directory to schemas/; an edimap to maps/ and schemas/."""
        from edibatch.migrating.importers import import_file

        return import_file(Path(file), self.root, _flat([types]))

    @property
    def _relocation(self) -> Relocation:
        from edibatch.upkeep.relocating import Relocation

        return Relocation(self.session.configuration(), self._actor, self.now(), self._progress)

    @property
    def _actions(self) -> Actions:
        from edibatch.commands.actions import Actions

        return Actions(self.session.engine(), self._actor, self._progress)


def _selection(*keys: object, **where: Any) -> Selection:
    """Keys, types and control numbers are text in the ledger, but a caller may well give them as numbers."""
    from edibatch.reports.documents import Selection

    texts = {name: str(where[name]) for name in ("type", "control_number") if where.get(name) is not None}
    return Selection([str(key) for key in _flat(keys)], **{**where, **texts})


def _flat(arguments: Iterable[object]) -> list[Any]:
    """`run("a", "b")` and `run(["a", "b"])` mean the same."""
    nested = (each if isinstance(each, Iterable) and not isinstance(each, str) else [each] for each in arguments)
    return [item for each in nested for item in each]
