"""`release`, `start` and `stop`. Each acts at once, and delivers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from edibatch.commands.base import Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Batch
from edibatch.commands.pass_command import PassCommand
from edibatch.core.problems import Problem
from edibatch.ledger.batches import Action
from edibatch.ledger.events import record_event
from edibatch.ledger.received import holds
from edibatch.outbound.release import triggers
from edibatch.reports.shown import check_batch_as_shown
from edibatch.runtime.outcome import Outcome
from edibatch.runtime.passes import Pass


@dataclass(frozen=True)
class Release(PassCommand):
    example = "release acme-orders"
    routes = (Route("POST", "/batches/{batch:path}/release"),)

    batch: Batch
    shown: str | None = None
    """For the console: the token of the waiting copies that its page showed. With others there, nothing is done."""

    def run(self, context: Context) -> Outcome:
        return _trigger(context, self.batch, "release", self.shown)


@dataclass(frozen=True)
class Start(PassCommand):
    example = "start acme-orders"
    routes = (Route("POST", "/batches/{batch:path}/start"),)

    batch: Batch

    def run(self, context: Context) -> Outcome:
        return _trigger(context, self.batch, "start")


@dataclass(frozen=True)
class Stop(PassCommand):
    example = "stop acme-orders --hold"
    routes = (Route("POST", "/batches/{batch:path}/stop", also_in_query=True),)

    batch: Batch
    hold: Annotated[bool, Option("Keep what waits, too.")] = False
    shown: str | None = None
    """As for Release."""

    def run(self, context: Context) -> Outcome:
        if self.hold:
            return _trigger(context, self.batch, "hold")
        return _trigger(context, self.batch, "stop", self.shown)


def _trigger(context: Context, batch: str, action: Action, shown: str | None = None) -> Outcome:
    """Applies a trigger and delivers what it releases. `batch` is a name, or BizTalk's id for it."""
    work = context.start_pass("look" if action == "hold" else "send")
    name = work.pipeline.router.batches.find(str(batch))
    if action != "release" and batch in _can_be_held(work):
        _hold_or_lift(work, batch, action, context.actor)
        if not name:
            return work.send() if action == "start" else work.outcome
    name = name or work.configuration.require("batch", batch, work.configuration.settings.batches)
    if name not in work.active_config.batch_ids:  # The ledger must know a new batch before it can hold it.
        work = context.start_pass()
    if action != "hold":
        work.refresh_waiting()
    with work.ledger.write() as connection:
        work.active_config.check_version(connection)
        if shown is not None:
            check_batch_as_shown(connection, name, shown)
        if problem := triggers.apply(connection, work.active_config, name, action, context.actor, work.now):
            work.outcome.attention.append(problem)
    if action == "hold":
        return work.outcome
    return work.send(work.active_config.id_of(work.configuration.settings.batches[name].partner))


def _can_be_held(work: Pass) -> set[str]:
    """The names, other than batches, that `stop` and `start` take: ports that carry rows, and our acknowledgments."""
    with work.ledger.read() as connection:
        held = holds.held(connection)
    return {
        holds.ACKNOWLEDGMENTS,
        *held,
        *(name for name, port in work.configuration.settings.ports.items() if port.map),
    }


def _hold_or_lift(work: Pass, name: str, action: Action, actor: str) -> None:
    with work.ledger.write() as connection:
        (holds.lift if action == "start" else holds.hold)(connection, [name])
        record_event(connection, work.now, actor, "start" if action == "start" else "stop", name)
        others = sorted(holds.held(connection) - {name})
    ports = work.configuration.settings.ports
    for other in others if action == "start" and name in ports else ():
        if other in ports and (ports[other].map, ports[other].test) == (ports[name].map, ports[name].test):
            message = f"the rows of map {ports[name].map} go to all their ports together, and {other} is still held"
            work.outcome.attention.append(Problem("held", message, f"`edibatch start {other}` lets them go."))
