"""The commands that change the ledger without making a whole pass."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sqlalchemy import or_

from edibatch.core.json_output import counted
from edibatch.core.problems import Problem, UsageError, suggestion
from edibatch.core.progress import Progress
from edibatch.ledger.events import record_event
from edibatch.ledger.tables import StoredState, copies, groups, in_state, is_latest
from edibatch.outbound import delivery
from edibatch.outbound.intake.files import FileIntake
from edibatch.outbound.intake.map_run import Feed
from edibatch.outbound.intake.reroute import readmit
from edibatch.outbound.intake.uploads import Upload
from edibatch.outbound.release import triggers
from edibatch.outbound.routing import properties
from edibatch.repairs import documents as repairs
from edibatch.repairs.choosing import choose
from edibatch.repairs.numbers import NextNumbers, next_numbers, set_numbers
from edibatch.reports import interchanges
from edibatch.reports.documents import Document, Selection, find
from edibatch.runtime.engine import Engine
from edibatch.runtime.outcome import Outcome
from edibatch.runtime.passes import Pass


@dataclass(frozen=True, slots=True)
class Repaired:
    documents: tuple[Document, ...]
    """As they are now."""

    @property
    def exit_status(self) -> int:
        return 1 if any(each.state == "suspended" for each in self.documents) else 0


class Actions:
    """One command."""

    def __init__(self, engine: Engine, actor: str, progress: Progress) -> None:
        self._engine, self._actor, self._progress = engine, actor, progress
        self._configuration, self._ledger, self._active_config = (
            engine.configuration,
            engine.ledger,
            engine.active_config,
        )
        self._now = engine.clock()
        self._outcome = Outcome()
        self._admission = engine.admission(self._outcome, progress)

    def submit(self, files: Sequence[str | os.PathLike[str] | Upload], given: Mapping[str, object]) -> Outcome:
        uploads = [each if isinstance(each, Upload) else Upload(str(each), Path(each)) for each in files]
        uploads = [
            Upload(each.name, each.content, self._declared({**given, **each.properties}), each.actor or self._actor)
            for each in uploads
        ]
        for received in FileIntake(self._ledger, self._admission, self._now, self._progress).take(uploads):
            self._outcome.add_file(received)
        return self._outcome

    def submit_rows(self, map: str, rows: Mapping[str, object] | Sequence[object]) -> Outcome:
        each = self._configuration.maps[self._configuration.require("map", map, self._configuration.maps)]
        tables = rows if isinstance(rows, Mapping) else {each.for_each: rows}
        if strays := tables.keys() - each.sources:
            stray = min(strays)
            message = f"map {map} makes no documents from a source named {stray}"
            raise UsageError(Problem("unknown-source", message, suggestion(stray, each.sources)))
        one = Pass(self._engine, self._progress)
        one.outcome = self._outcome
        if not one.maps([map], tables):
            message = f"map {map} also needs the rows of {' and '.join(sorted(each.sources - tables.keys()))}"
            raise UsageError(Problem("usage", message, "Give each source's rows under its name."))
        while not one.read_maps([each], one.record_maps(), Feed(tables)):
            pass  # Another worker took the map over, but not these rows.
        result = "refused" if self._outcome.errors else counted(self._outcome.documents.total, "document")
        self.record("submit", f"rows for map {map}: {result}")
        return self._outcome

    def download(self, interchange_id: int) -> interchanges.File:
        with self._ledger.read() as connection:
            found = interchanges.history(connection, interchange_id)
            file = interchanges.file(connection, found)
        self.record(
            "download", f"interchange {found.interchange.control_number} of partner {found.interchange.partner}"
        )
        return file

    def record(self, action: str, detail: str) -> None:
        with self._ledger.write() as connection:
            record_event(connection, self._now, self._actor, action, detail)

    def trigger(self, batch: str, action: triggers.Action) -> Outcome:
        name = self._engine.router.batches.find(str(batch))
        name = name or self._configuration.require("batch", batch, self._configuration.settings.batches)
        with self._ledger.write() as connection:
            self._active_config.fence(connection)
            if problem := triggers.apply(connection, self._active_config, name, action, self._actor, self._now):
                self._outcome.attention.append(problem)
        return self._send()

    def resume(
        self, selection: Selection, all: bool, code: str | None, filter: str | None, *, discarded: bool
    ) -> Repaired:
        _require_choice(selection, all or code or filter)
        state: StoredState = "discarded" if discarded else "suspended"
        eligible = in_state(state) & copies.c.pack_id.is_not(None) & copies.c.group_id.is_(None)
        with self._ledger.write() as connection:
            chosen = choose(connection, self._admission, selection, eligible, state, code=code, filter=filter)
            repairs.resume(connection, self._admission, chosen, self._actor, self._now)
        return self._repaired(chosen)

    def discard(self, selection: Selection, all: bool, code: str | None, filter: str | None) -> Repaired:
        _require_choice(selection, all or code or filter)
        eligible, what = in_state("suspended"), "suspended"
        if selection.keys or selection.ids or selection.state or filter:
            eligible = or_(eligible, in_state("waiting"), in_state("rejected") & is_latest())
            what = "suspended, waiting or rejected"
        with self._ledger.write() as connection:
            chosen = choose(connection, self._admission, selection, eligible, what, code=code, filter=filter)
            repairs.discard(connection, chosen, self._actor, self._now)
        return self._repaired(chosen)

    def redeliver(self, control_number: str, partner: str | None, port: str | None) -> Outcome:
        with self._ledger.write() as connection:
            interchange = repairs.find_interchange(connection, control_number, partner)
            delivery.redeliver(connection, interchange.id, port, self._now)
            self._engine.reassign_deliveries(connection, self._now)
            detail = f"interchange {interchange.control_number} of partner {interchange.name}"
            record_event(connection, self._now, self._actor, "resend", detail)
        return self._send()

    def send_again(self, control_number: str | None, selection: Selection, rebuild: bool) -> Outcome:
        if control_number is None and not (selection.keys or selection.state):
            raise UsageError(Problem("usage", "name an interchange's control number, a --key, or --rejected"))
        one = Pass(self._engine, self._progress)
        one.outcome = self._outcome
        map_ids = one.record_maps() if rebuild else {}
        with self._ledger.write() as connection:
            eligible = copies.c.group_id.is_not(None) & is_latest(sent=True)
            if control_number is not None:
                interchange = repairs.find_interchange(connection, control_number, selection.partner)
                eligible = groups.c.interchange_id == interchange.id
            if not (chosen := choose(connection, self._admission, selection, eligible, "sent")):
                raise UsageError(Problem("not-found", "no document that was sent matches", "See `edibatch documents`."))
            ids = repairs.send_again(connection, self._admission, chosen, rebuild, self._actor, self._now)
            readmit(connection, self._admission, ids, "resend")
        if rebuild:
            one.read_maps(one.maps(sorted({str(each.map) for each in chosen}), {}), map_ids, Feed())
            with self._ledger.write() as connection:
                readmit(connection, self._engine.admission(Outcome()), ids, "resend")
                left = find(connection, Selection(ids=ids, state="suspended"))
            self._outcome.attention += (
                replace(problem, message=f"document {each.key}: {problem.message}")
                for each in left
                for problem in each.problems
            )
        return self._send()

    def settle(self, delivery_id: int, arrived: bool) -> Outcome:
        with self._ledger.write() as connection:
            delivery.settle(connection, delivery_id, arrived, self._now)
            detail = f"delivery {delivery_id} {'arrived' if arrived else 'did not arrive'}"
            record_event(connection, self._now, self._actor, "settle", detail)
        return self._send()

    def numbers(self, partner: str | None, wanted: Mapping[str, int], force: bool) -> list[NextNumbers]:
        partners = self._configuration.settings.partners
        names = [self._configuration.require("partner", partner, partners)] if partner else list(partners)
        if wanted and not partner:
            raise UsageError(Problem("usage", "name the partner whose numbers are to be set", suggestion("", partners)))
        with self._ledger.write() if wanted else self._ledger.read() as connection:
            if wanted:
                set_numbers(connection, self._active_config, names[0], wanted, force, self._actor, self._now)
            return [next_numbers(connection, self._active_config, name) for name in names]

    def _send(self) -> Outcome:
        self._engine.release(self._outcome, self._now, progress=self._progress)
        self._engine.deliver(self._outcome)
        return self._outcome

    def _repaired(self, chosen: Sequence[Document]) -> Repaired:
        with self._ledger.read() as connection:
            return Repaired(tuple(find(connection, Selection(ids=[each.id for each in chosen]))) if chosen else ())

    @cached_property
    def _settable(self) -> set[str]:
        return properties.document_types(self._configuration).keys() - {*properties.GIVEN}

    def _declared(self, given: Mapping[str, object]) -> dict[str, str]:
        for name in given:
            if (canonical := properties.canonical(name)) != "inbox" and canonical not in self._settable:
                remedy = (
                    f"{suggestion(name, self._settable)} To declare one, list it under `properties` in edibatch.yaml."
                )
                raise UsageError(Problem("unknown-name", f"{name} is not a property that can be set", remedy))
        return {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in given.items()}


def _require_choice(selection: Selection, otherwise: object) -> None:
    if not (selection or otherwise):
        raise UsageError(Problem("usage", "say which documents", "Give keys, --filter, --code, --partner or --all."))
