"""Resuming, discarding and resending documents, in transactions short enough to keep no other writer waiting."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from edibatch.core.json_output import counted
from edibatch.core.problems import Problem, UsageError
from edibatch.data.mapping import Map
from edibatch.ledger import SUBMITTED, copies
from edibatch.ledger.copies import AWAITING_REBUILD, State
from edibatch.ledger.events import add_to_timelines, record_event, record_suspensions_ended
from edibatch.ledger.history import Copy, copies_by_key, copies_with_ids
from edibatch.ledger.pacing import PacedWriter, steps
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.feeds import Feed
from edibatch.outbound.intake.holds import LIFTED_BY_RESUME, STANDING
from edibatch.outbound.intake.map_runs import has_rows
from edibatch.outbound.intake.reroute import readmit
from edibatch.reports.documents import Document, Selection, find, key_with_partner
from edibatch.runtime.passes import Pass

_NAMED = 10

Repair = Callable[[Connection, Sequence[Document]], Sequence[int]]
"""Repairs some of the chosen copies, and returns the ids of any that it adds."""


def resume(work: Pass, chosen: Sequence[Document], actor: str) -> None:
    """Approves what was held for a person, and makes each again from today's rows. A fault still suspends it."""
    maps = _maps_of(work, chosen)
    with_rows = {name for name, each in maps.items() if has_rows(work.configuration, each, Feed(), and_lookups=True)}
    map_ids = work.record_maps() if maps else {}

    def resume_some(connection: Connection, documents: Sequence[Document]) -> Sequence[int]:
        map_of = {each.id: each.map for each in documents}
        found = [
            copy for copy in copies_with_ids(connection, map_of) if copy.state not in (State.WAITING, State.DEFERRED)
        ]
        copies.resume(connection, [copy.id for copy in found], [copy.id for copy in found if _needs_approval(copy)])
        mapped = [copy for copy in found if map_of[copy.id] in maps]
        rebuilt = {
            copy.id for copy in mapped if copy.feed_id or (copy.feed_id is None and map_of[copy.id] in with_rows)
        }
        outdated = [copy for copy in mapped if copy.id in rebuilt or copy.state != State.SUSPENDED]
        causes = {copy.id: copy.cause for copy in outdated if copy.cause and copy.state == State.SUSPENDED}
        record_suspensions_ended(connection, work.now, causes)
        copies.suspend(connection, {copy.id: [AWAITING_REBUILD, *copy.problems_with(STANDING)] for copy in outdated})
        copies.run_maps_again(connection, rebuilt)
        readmit(connection, work.admission, map_of.keys() - rebuilt, without_rows=True)
        return ()

    _in_steps(work, "resume", chosen, actor, resume_some)
    _rebuild(work, maps, map_ids, chosen)


def discard(work: Pass, chosen: Sequence[Document], actor: str) -> None:
    def discard_some(connection: Connection, documents: Sequence[Document]) -> Sequence[int]:
        copies.discard(connection, [each.id for each in documents])
        return ()

    _in_steps(work, "discard", chosen, actor, discard_some)


def send_again(work: Pass, chosen: Sequence[Document], actor: str, *, rebuild: bool) -> None:
    """Makes an approved next copy of each, which goes at once. Nothing is done unless all of them can be resent."""
    map_ids = work.record_maps() if rebuild else {}
    with work.ledger.read() as connection:
        for documents in steps(chosen):
            _copies_to_replace(connection, work, documents, rebuild)

    def resend_some(connection: Connection, documents: Sequence[Document]) -> Sequence[int]:
        ids = copies.resend(
            connection, _copies_to_replace(connection, work, documents, rebuild), work.now, rebuild=rebuild
        )
        if rebuild:
            copies.run_maps_again(connection, ids)
        else:
            readmit(connection, work.admission, ids, "resend")
        return ids

    ids = _in_steps(work, "resend --rebuild" if rebuild else "resend --renumber", chosen, actor, resend_some)
    if rebuild:
        _rebuild(work, _maps_of(work, chosen), map_ids, chosen)
        _queue_rebuilt(work, ids, actor)


def _in_steps(work: Pass, action: str, chosen: Sequence[Document], actor: str, repair: Repair) -> list[int]:
    """Makes a repair to all the chosen copies and records it. Returns the ids of the copies that it added."""
    writer, added = PacedWriter(work.ledger), list[int]()
    detail = named_for_audit(chosen[:1]) if len(chosen) == 1 else counted(len(chosen), "document")
    for number, documents in enumerate(steps(chosen)):
        with writer.write() as connection:
            ids = repair(connection, documents)
            if number == 0:
                record_event(connection, work.now, actor, action, named_for_audit(chosen))
            add_to_timelines(connection, work.now, actor, action, detail, [*(each.id for each in documents), *ids])
        added += ids
        work.progress(action, len(documents))
    return added


def named_for_audit(documents: Sequence[Document]) -> str:
    """Names the first few documents in words, so that the audit trail has them even if a copy is removed later."""
    names = [key_with_partner(each.key, each.direction, each.partner) for each in documents[:_NAMED]]
    if len(documents) == 1:
        return f"document {names[0]}"
    more = f" and {len(documents) - _NAMED:,} more" if len(documents) > _NAMED else ""
    return f"{counted(len(documents), 'document')}: {', '.join(names)}{more}"


def _needs_approval(copy: Copy) -> bool:
    """Whether a copy is held for a person's approval. Resuming any other approves nothing in advance."""
    return copy.state != State.SUSPENDED or copy.copy_number > 1 or bool(copy.problems_with(LIFTED_BY_RESUME))


def _maps_of(work: Pass, chosen: Sequence[Document]) -> dict[str, Map]:
    named = {each.map for each in chosen}
    return {name: each for name, each in work.configuration.maps.items() if name in named}


def _rebuild(work: Pass, maps: Mapping[str, Map], map_ids: Mapping[str, int], chosen: Sequence[Document]) -> None:
    for name, each in maps.items():
        keys = {document.key for document in chosen if document.map == name}
        work.take_map(each, map_ids, Feed(), only_open=True, keys=keys)


def _queue_rebuilt(work: Pass, ids: Sequence[int], actor: str) -> None:
    """Lets those go at once that their map has made again, and reports those that are still suspended."""
    already_counted, writer = Admission(work.active_config, work.pipeline.router, work.now), PacedWriter(work.ledger)
    for part in steps(ids):
        with writer.write() as connection:
            readmit(connection, already_counted, part, "resend")
            left = find(connection, Selection(ids=part, state=State.SUSPENDED))
            if left:
                detail = f"suspended, and not sent: {named_for_audit(left)}"
                record_event(connection, work.now, actor, "resend failed", detail, [each.id for each in left])
        for each in left:
            for problem in each.problems:
                work.outcome.attention.append(replace(problem, message=f"document {each.key}: {problem.message}"))


def _copies_to_replace(
    connection: Connection, work: Pass, documents: Sequence[Document], rebuild: bool
) -> dict[int, int | None]:
    """By the id of each sent copy, that of a later one that never went, if there is one. See `copies.resend`."""
    sent = {copy.id: copy for copy in copies_with_ids(connection, [each.id for each in documents])}
    latest = _latest_copies(connection, sent.values())
    places = {}
    for document in documents:
        copy = sent[document.id]
        last = latest[copy.map_id, copy.key, copy.partner_id]
        _check_resendable(work, document, copy, last, rebuild)
        places[copy.id] = None if last.id == copy.id else last.id
    return places


def _latest_copies(connection: Connection, sent: Collection[Copy]) -> dict[tuple[int, str, int], Copy]:
    keys = defaultdict(set)
    for copy in sent:
        keys[copy.map_id].add(copy.key)
    histories = (each for map_id in keys for each in copies_by_key(connection, map_id, keys[map_id]).values())
    return {(copy.map_id, copy.key, copy.partner_id): copy for history in histories for copy in history}


def _check_resendable(work: Pass, document: Document, sent: Copy, last: Copy, rebuild: bool) -> None:
    has_later = last.id != sent.id
    if sent.partner_id not in work.active_config.partner_names:
        cause, remedy = f"its partner {document.partner} is no longer configured", "Put the partner back."
    elif has_later and (last.was_sent or last.state in (State.WAITING, State.DEFERRED)):
        cause, remedy = "a later copy of it has gone or is waiting", "Name the documents that you mean with --key."
    elif has_later and last.state == State.SUSPENDED and not rebuild:
        cause, remedy = "a later copy of it is suspended", "Use --rebuild, or discard that copy first."
    elif document.state == State.RELEASED:
        cause, remedy = "it has not been delivered yet", "See `edibatch status`."
    elif rebuild and (sent.map_id == SUBMITTED or document.map not in work.configuration.maps):
        cause, remedy = "no map in this workspace makes it", "Use --renumber, or submit a corrected file."
    elif not rebuild and sent.pack_id is None:
        cause, remedy = "its body has been purged", "Use --rebuild."
    else:
        return
    raise UsageError(Problem("cannot-resend", f"document {document.key} cannot be resent: {cause}", remedy))
