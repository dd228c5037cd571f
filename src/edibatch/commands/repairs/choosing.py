"""Which copies a repair is for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sqlalchemy import Connection

from edibatch.core.columns import take
from edibatch.core.documents import Chunk, Property
from edibatch.core.problems import ConfigError, Problem, UsageError
from edibatch.ledger.history import copies_with_ids
from edibatch.ledger.pacing import steps
from edibatch.ledger.received.documents import read_pack, rows_of
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.reroute import stored_documents
from edibatch.outbound.routing import properties
from edibatch.outbound.routing.filters import parse_filter
from edibatch.reports.documents import INBOUND, Document, Selection
from edibatch.reports.listing import find
from edibatch.reports.repairable import Repairable, find_repairable

_COPY_COLUMNS = ("partner", "batch", "state", "code")


def choose(
    connection: Connection,
    admission: Admission,
    selection: Selection,
    repairable: Repairable,
    code: str | None = None,
    filter: str | None = None,
) -> list[Document]:
    """Finds the documents that a repair is for. A key that names none to which it can be made is an error."""
    chosen = find_repairable(connection, selection, repairable)
    _check_keys(connection, selection, chosen, repairable)
    if code is not None:
        chosen = [each for each in chosen if any(problem.code == code for problem in each.problems)]
    if filter is not None:
        matching = set(_matching(connection, admission, chosen, filter))
        chosen = [each for each in chosen if each.id in matching]
    if selection.keys and not selection.ids:
        _refuse_several_senders(chosen)
    return chosen


def _check_keys(
    connection: Connection, selection: Selection, chosen: Sequence[Document], repairable: Repairable
) -> None:
    maps: dict[str, set[str | None]] = {key: set() for key in selection.keys}
    for each in chosen if maps else ():
        maps[each.key].add(each.map)
    for key, found in maps.items():
        if len(found) > 1:
            message = f"{key} is a key of the maps {' and '.join(sorted(map(str, found)))}"
            raise UsageError(Problem("ambiguous", message, "Name one with --map."))
        if not found:
            states = sorted({each.state for each in find(connection, replace(selection, keys=[key]))})
            message = f"there is no document {key}"
            if repairable.unless_purged in states:
                message = f"document {key} is {repairable.unless_purged}, but has been purged"
            elif states:
                message = f"document {key} is {' and '.join(states)}, not {repairable.words}"
            raise UsageError(Problem("not-found", message, "`edibatch documents` lists keys and states."))


def _refuse_several_senders(chosen: Sequence[Document]) -> None:
    """Each partner has numbers of its own, so one key may be of two unrelated documents."""
    senders = defaultdict(set)
    for each in chosen:
        if each.direction == INBOUND:
            senders[each.key].add(each.partner or "an unknown party")
    for key, names in senders.items():
        if len(names) > 1:
            message = f"{' and '.join(sorted(names))} each sent a document {key}"
            raise UsageError(Problem("ambiguous", message, "Name one with --partner, or choose with --filter."))


def _matching(connection: Connection, admission: Admission, chosen: Sequence[Document], text: str) -> Iterator[int]:
    from edibatch.data.expression import evaluate

    configuration = admission.active_config.configuration
    types = {**properties.document_types(configuration), **dict.fromkeys(_COPY_COLUMNS, "text")}
    try:
        compiled = parse_filter(text, "--filter", types)
        if problems := compiled.check(types):  # type: ignore[arg-type]
            raise ConfigError(*problems)
    except ConfigError as error:
        raise UsageError(*error.problems) from None
    by_id = {each.id: each for each in chosen}
    for ids, chunk in _stored(connection, admission, chosen):
        documents = [by_id[id_] for id_ in ids]
        columns = {name: found for name in compiled.names if (found := properties.column(chunk, name))}
        columns.update({name: Property([getattr(each, name) for each in documents]) for name in _COPY_COLUMNS[:-1]})
        columns["code"] = Property([each.problems[0].code if each.problems else None for each in documents])
        [answers] = evaluate([compiled], columns, len(documents))
        for document, answer in zip(documents, answers, strict=True):
            if isinstance(answer, Problem):
                raise UsageError(replace(answer, message=f"on document {document.key}: {answer.message}"))
            if answer:
                yield document.id


def _stored(
    connection: Connection, admission: Admission, chosen: Sequence[Document]
) -> Iterator[tuple[list[int], Chunk]]:
    """The documents with their properties, some at a time, and their ids."""
    configuration = admission.active_config.configuration
    for ids in steps([each.id for each in chosen if each.direction != INBOUND]):
        for stored in stored_documents(connection, configuration, copies_with_ids(connection, ids)):
            yield [copy.id for copy in stored.copies], admission.router.with_inbox_properties(stored.chunk)
    received = rows_of(connection, [each.id for each in chosen if each.direction == INBOUND])
    for pack_id, run in groupby(received, lambda row: row.pack_id):
        if pack := read_pack(connection, pack_id):
            rows = list(run)
            yield (
                [row.id for row in rows],
                replace(take(pack.documents, [row.slot for row in rows]), keys=[row.key for row in rows]),
            )
