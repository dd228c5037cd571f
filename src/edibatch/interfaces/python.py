"""A method for each command. Each imports its command when it is called, so that no command pays for another."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self

from edibatch.commands.context import Context
from edibatch.core.progress import Progress, silent

if TYPE_CHECKING:
    import pyarrow

    from edibatch.commands.adopt import Adopted
    from edibatch.commands.dismiss import Incident
    from edibatch.commands.queries import Reports
    from edibatch.commands.render import Rendering
    from edibatch.commands.repair import Repaired
    from edibatch.commands.results import (
        Copied,
        Findings,
        Imported,
        NextNumbers,
        Outcome,
        Purged,
        Restored,
        Runtime,
        Upload,
        Verification,
    )
    from edibatch.commands.users import NewUser, Role, User
    from edibatch.commands.validate import Validation
    from edibatch.reports.documents import Direction, Document
    from edibatch.reports.interchanges import File
    from edibatch.reports.status import Status
    from edibatch.reports.trace import Trace

PathLike = str | os.PathLike[str]
Text = str | int
"""Keys, types and control numbers are text in the ledger, but a caller may well give them as numbers."""


class Workspace:
    """A folder with edibatch.yaml. It notices edits to that, and is safe to share between threads.

    A method raises an EdibatchError where the command would exit with 2. Otherwise its result has the `exit_status`.
    """

    def __init__(
        self,
        path: PathLike = ".",
        clock: Callable[[], datetime] | None = None,
        *,
        progress: Progress = silent,
        env: str | None = None,
    ) -> None:
        """`env` names an environment. It is EDIBATCH_ENV unless it is given, and "" is the plain workspace."""
        environment = os.environ.get("EDIBATCH_ENV") if env is None else env
        self.root = Path(path).absolute()
        self.context = Context(self.root, clock, progress, environment or None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the ledger. The next command opens it again."""
        self.context.close()

    def acting_as(self, actor: str) -> Self:
        """The same workspace, with another name in the audit trail."""
        other = copy.copy(self)
        other.context = self.context.acting_as(actor)
        return other

    def now(self) -> datetime:
        return self.context.now()

    @property
    def runtime(self) -> Runtime:
        return self.context.runtime

    @property
    def reports(self) -> Reports:
        """Searches a page at a time, interchanges, the audit trail and totals."""
        from edibatch.commands.queries import Reports

        return Reports(self.context)

    # Setting up

    def init(self, example: str | None = None) -> None:
        """Writes a working workspace here."""
        from edibatch.commands.init import init

        init(self.root, example)

    def check(self) -> Findings:
        """Every mistake in the configuration, maps and schemas. They are in the result, not raised."""
        from edibatch.commands.check import Check

        return Check().run(self.context)

    def render(
        self,
        map: str,
        partner: str | None = None,
        output: PathLike | BinaryIO | None = None,
        *,
        against: PathLike | None = None,
        tables: Mapping[str, object] | None = None,
        input: PathLike | None = None,
    ) -> Rendering:
        """Checks a map's documents and writes them without an envelope, to `output` or to the result's `content`.

        An inbound map takes a partner's file as `input`, and gives its rows.
        """
        from edibatch.commands.render import Render

        to = Path(output) if isinstance(output, str | os.PathLike) else output
        return Render(
            map, partner, to, Path(against) if against else None, tables or {}, Path(input) if input else None
        ).run(self.context)

    def import_(self, file: PathLike, types: str | Iterable[str] = (), inbound: bool = False) -> Imported:
        """A BizTalk XSD or a UN directory to schemas/; an edimap to maps/ and schemas/."""
        from edibatch.commands.import_ import Import

        return Import(Path(file), _flat([types]), inbound).run(self.context)

    # Sending

    def run(
        self,
        *maps: str | Iterable[str],
        flush: bool = False,
        baseline: bool = False,
        partner: str | None = None,
        waiting: bool = False,
        tables: Mapping[str, object] | None = None,
    ) -> Outcome:
        """One pass. `tables` stand in for sources: Arrow, Polars, pandas or lists of dicts."""
        from edibatch.commands.run import Run

        return Run(_flat(maps), flush, baseline, partner, waiting, tables=tables or {}).run(self.context)

    def serve(self, stop: Event | None = None) -> None:
        """Passes without end, until `stop` is set. edibatch.interfaces.web adds the HTTP API and the console."""
        from edibatch.commands.serve import serve

        serve(self.context, stop or Event())

    def submit(
        self, *files: PathLike | Upload | Iterable[PathLike | Upload], set: Mapping[str, str] | None = None
    ) -> Outcome:
        """Takes in what an inbox takes. The next pass releases and delivers it."""
        from edibatch.commands.submit import Submit

        return Submit(_flat(files), set or {}).run(self.context)

    def submit_rows(self, map: str, rows: Mapping[str, object] | Sequence[object]) -> Outcome:
        """As `submit`, for the rows of a map's `for_each` source, or tables by the names of its sources."""
        from edibatch.commands.submit import SubmitRows

        return SubmitRows(map, rows).run(self.context)

    def receive_receipt(self, headers: Mapping[str, str], body: bytes) -> None:
        """Takes an asynchronous MDN that an AS2 partner has posted. It counts only with that partner's signature."""
        from edibatch.commands.as2 import receive_mdn

        receive_mdn(self.context, headers, body)

    def release(self, batch: str) -> Outcome:
        """Sends what waits in a batch."""
        from edibatch.commands.triggers import Release

        return Release(batch).run(self.context)

    def start(self, batch: str) -> Outcome:
        """Lets a stopped batch release again."""
        from edibatch.commands.triggers import Start

        return Start(batch).run(self.context)

    def stop(self, batch: str, hold: bool = False) -> Outcome:
        """Makes a batch hold what it accepts. What waits now goes first, unless `hold` is set."""
        from edibatch.commands.triggers import Stop

        return Stop(batch, hold).run(self.context)

    # Looking

    def status(self) -> Status:
        """What needs attention, and what each batch waits for."""
        from edibatch.commands.status import ShowStatus

        return ShowStatus().run(self.context)

    def documents(
        self,
        state: str | None = None,
        *,
        key: Text | None = None,
        partner: str | None = None,
        batch: str | None = None,
        map: str | None = None,
        type: Text | None = None,
        control_number: Text | None = None,
        direction: Direction | None = None,
        reference: Text | None = None,
    ) -> list[Document]:
        """Copies in the order they came."""
        found = self.iter_documents(
            state,
            key=key,
            partner=partner,
            batch=batch,
            map=map,
            type=type,
            control_number=control_number,
            direction=direction,
            reference=reference,
        )
        return list(found)

    def iter_documents(
        self,
        state: str | None = None,
        *,
        key: Text | None = None,
        partner: str | None = None,
        batch: str | None = None,
        map: str | None = None,
        type: Text | None = None,
        control_number: Text | None = None,
        direction: Direction | None = None,
        reference: Text | None = None,
    ) -> Iterator[Document]:
        """As `documents`, for more than fit in memory."""
        from edibatch.commands.documents import ListDocuments

        request = ListDocuments(
            state, _text(key), partner, batch, map, _text(type), _text(control_number), direction, _text(reference)
        )
        return request.run(self.context)

    def trace(self, key: Text, partner: str | None = None, map: str | None = None) -> list[Trace]:
        """The history of each document with this key, and then of each that has it as a reference."""
        from edibatch.commands.trace import ShowTrace

        return ShowTrace(str(key), partner, map).run(self.context)

    def validate(self, *files: PathLike | Iterable[PathLike], schema: str | None = None) -> Validation:
        """Checks any EDI files, with this folder's schemas if it has any."""
        from edibatch.commands.validate import Validate

        return Validate([Path(file) for file in _flat(files)], schema).run(self.context)

    def show(self, file: PathLike) -> Iterator[str]:
        """Any EDI file, one segment a line."""
        from edibatch.commands.show import Show

        return Show(Path(file)).run(self.context)

    def download(self, interchange_id: int) -> File:
        """An interchange's bytes. Who took them is recorded."""
        from edibatch.commands.download import download

        return download(self.context, interchange_id)

    def download_received(self, document_id: int) -> File:
        """The file that a received document came in, as it came. Who took it is recorded."""
        from edibatch.commands.received import download_received

        return download_received(self.context, document_id)

    def received(self, table: str) -> pyarrow.Table:
        """The rows of one of the inbound maps' tables, in the order they came, but for those of test documents."""
        from edibatch.commands.received import arrow_table

        return arrow_table(self.context, table)

    def record(self, action: str, detail: str = "") -> None:
        """Adds to the audit trail what was done outside the commands, as a login or an export."""
        self.context.record(action, detail)

    # Repairs

    def resume(
        self,
        *keys: Text | Iterable[Text],
        ids: Sequence[int] = (),
        all: bool = False,
        filter: str | None = None,
        code: str | None = None,
        partner: str | None = None,
        batch: str | None = None,
        map: str | None = None,
        discarded: bool = False,
        skipped: bool = False,
        accept: bool = False,
    ) -> Repaired:
        """Checks suspended copies again, and lets those through that only waited for a person's word."""
        from edibatch.commands.repair import Resume

        return Resume(
            _texts(keys),
            ids,
            all,
            filter,
            code,
            partner,
            batch,
            map,
            discarded=discarded,
            skipped=skipped,
            accept=accept,
        ).run(self.context)

    def discard(
        self,
        *keys: Text | Iterable[Text],
        ids: Sequence[int] = (),
        all: bool = False,
        filter: str | None = None,
        code: str | None = None,
        partner: str | None = None,
        batch: str | None = None,
        map: str | None = None,
        state: Literal["suspended", "waiting", "rejected", "received", "delivered"] | None = None,
    ) -> Repaired:
        """Gives up on suspended copies. A key, id, `state` or `filter` also reaches waiting and rejected ones."""
        from edibatch.commands.repair import Discard

        return Discard(_texts(keys), ids, all, filter, code, partner, batch, map, state=state).run(self.context)

    def resend(
        self,
        control_number: Text | None = None,
        *,
        keys: Text | Iterable[Text] = (),
        renumber: bool = False,
        rebuild: bool = False,
        rejected: bool = False,
        partner: str | None = None,
        map: str | None = None,
        port: str | None = None,
        rows: bool = False,
    ) -> Outcome:
        """Sends an interchange's bytes again; or documents under new numbers, as they were or rebuilt."""
        from edibatch.commands.resend import Resend

        request = Resend(
            _text(control_number), renumber, rebuild, _texts([keys]), rejected, partner, map, port, rows=rows
        )
        return request.run(self.context)

    def settle(self, delivery: int, arrived: bool) -> Outcome:
        """Says whether the partner has a delivery that is in doubt. If not, it is sent afresh."""
        from edibatch.commands.settle import Settle

        return Settle(delivery, arrived).run(self.context)

    def dismiss(
        self, incident: int | None = None, *, all: bool = False, acknowledgment: int | None = None
    ) -> list[Incident]:
        """Stops an incident or an unmatched acknowledgment from needing attention, without curing it."""
        from edibatch.commands.dismiss import Dismiss

        return Dismiss(incident, all, acknowledgment).run(self.context)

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
        from edibatch.commands.numbers import Numbers

        return Numbers(partner, interchange, group, document, force).run(self.context)

    # Upkeep

    def verify(self) -> Verification:
        """Checks the ledger's invariants. What is broken is in the result, not raised."""
        from edibatch.commands.verify import Verify

        return Verify().run(self.context)

    def backup(self, path: PathLike) -> Copied:
        """Writes a verified copy of the ledger to a new file, or under a dated name into a folder."""
        from edibatch.commands.backup import Backup

        return Backup(os.fspath(path)).run(self.context)

    def restore(self, file: PathLike) -> Restored:
        """Puts a backup in place of a lost ledger. Every batch is stopped, since more may have gone than it knows."""
        from edibatch.commands.backup import Restore

        return Restore(Path(file)).run(self.context)

    def move(self, url: str) -> Copied:
        """Copies a SQLite ledger into an empty PostgreSQL database, and closes the old one."""
        from edibatch.commands.backup import Move

        return Move(url).run(self.context)

    def adopt(self) -> Adopted:
        """Makes this folder the one that a shared ledger is run from."""
        from edibatch.commands.adopt import Adopt

        return Adopt().run(self.context)

    def purge(self, older_than: str | timedelta | None = None, before: str | date | None = None) -> Purged:
        """Removes the bodies of what is done with. Identities and counters stay."""
        from edibatch.commands.purge import Purge

        return Purge(older_than, before).run(self.context)

    def users(
        self, action: Literal["add", "remove"] | None = None, name: str | None = None, *, role: Role | None = None
    ) -> list[User] | NewUser | User:
        """Lists the users, or returns the one that was added, with the `token`, or removed."""
        from edibatch.commands.users import Users

        return Users(action, name, role).run(self.context)


def _flat(arguments: Iterable[object]) -> list[Any]:
    """`run("a", "b")` and `run(["a", "b"])` mean the same."""
    nested = (each if isinstance(each, Iterable) and not isinstance(each, str) else [each] for each in arguments)
    return [item for each in nested for item in each]


def _texts(arguments: Iterable[object]) -> list[str]:
    return [str(each) for each in _flat(arguments)]


def _text(value: Text | None) -> str | None:
    return None if value is None else str(value)
