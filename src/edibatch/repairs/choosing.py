"""Which copies a repair is for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, Connection, or_

from edibatch.core.documents import Property
from edibatch.core.problems import ConfigError, Problem, UsageError
from edibatch.ledger.tables import StoredState, copies, in_state, is_latest
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.reroute import AT_ONCE, stored_documents
from edibatch.outbound.routing import properties
from edibatch.reports.documents import DOCUMENTS, Document, Selection, as_document, find

_OF_COPY = ("partner", "batch", "state", "code")


def to_resume(
    connection: Connection,
    admission: Admission,
    selection: Selection,
    code: str | None,
    filter: str | None,
    discarded: bool,
) -> list[Document]:
    state: StoredState = "discarded" if discarded else "suspended"
    eligible = in_state(state) & copies.c.pack_id.is_not(None) & copies.c.group_id.is_(None)
    return _choose(connection, admission, selection, eligible, state, code=code, filter=filter)


def to_discard(
    connection: Connection, admission: Admission, selection: Selection, code: str | None, filter: str | None
) -> list[Document]:
    """Only a key, an id, a state or a filter reaches copies that are waiting or rejected."""
    eligible, what = in_state("suspended"), "suspended"
    if selection.keys or selection.ids or selection.state or filter:
        eligible = or_(eligible, in_state("waiting"), in_state("rejected") & is_latest())
        what = "suspended, waiting or rejected"
    return _choose(connection, admission, selection, eligible, what, code=code, filter=filter)


def to_resend(connection: Connection, admission: Admission, selection: Selection) -> list[Document]:
    """Those of the selection's interchange, or without one the copies that went last."""
    eligible: ColumnElement[bool] = copies.c.group_id.is_not(None)
    if selection.interchange_id is None:
        eligible &= is_latest(sent=True)
    if not (chosen := _choose(connection, admission, selection, eligible, "sent")):
        raise UsageError(Problem("not-found", "no document that was sent matches", "See `edibatch documents`."))
    return chosen


def _choose(
    connection: Connection,
    admission: Admission,
    selection: Selection,
    eligible: ColumnElement[bool],
    what: str,
    *,
    code: str | None = None,
    filter: str | None = None,
) -> list[Document]:
    """`what` says in words which copies are `eligible`. A key that names none of them is an error."""
    query = DOCUMENTS.where(*selection.conditions(connection), eligible).order_by(copies.c.id)
    chosen = list(map(as_document, connection.execute(query)))
    _check_keys(connection, selection, chosen, what)
    if code is not None:
        chosen = [each for each in chosen if any(problem.code == code for problem in each.problems)]
    if filter is not None:
        matching = set(_matching(connection, admission, chosen, filter))
        chosen = [each for each in chosen if each.id in matching]
    return chosen


def _check_keys(connection: Connection, selection: Selection, chosen: Sequence[Document], what: str) -> None:
    maps: dict[str, set[str | None]] = {key: set() for key in selection.keys}
    for each in chosen if maps else ():
        maps[each.key].add(each.map)
    for key, found in maps.items():
        if len(found) > 1:
            message = f"{key} is a key of the maps {' and '.join(sorted(map(str, found)))}"
            raise UsageError(Problem("ambiguous", message, "Name one with --map."))
        if not found:
            states = sorted({each.state for each in find(connection, replace(selection, keys=[key]))})
            message = (
                f"document {key} is {' and '.join(states)}, not {what}" if states else f"there is no document {key}"
            )
            raise UsageError(Problem("not-found", message, "`edibatch documents` lists keys and states."))


def _matching(connection: Connection, admission: Admission, chosen: Sequence[Document], text: str) -> Iterator[int]:
    from edibatch.data.expression import Filter, evaluate

    types = {**properties.document_types(admission.active_config.configuration), **dict.fromkeys(_OF_COPY, "text")}
    try:
        compiled = Filter(text, "--filter", properties.ALIASES)
        if problems := compiled.check(types):  # type: ignore[arg-type]
            raise ConfigError(*problems)
    except ConfigError as error:
        raise UsageError(*error.problems) from None
    by_id = {each.id: each for each in chosen}
    for start in range(0, len(chosen), AT_ONCE):
        for stored in stored_documents(connection, [each.id for each in chosen[start : start + AT_ONCE]]):
            documents = [by_id[copy.id] for copy in stored.copies]
            chunk = admission.router.with_inbox_properties(stored.chunk)
            columns = {name: found for name in compiled.names if (found := properties.column(chunk, name))}
            columns.update({name: Property([getattr(each, name) for each in documents]) for name in _OF_COPY[:-1]})
            columns["code"] = Property([each.problems[0].code if each.problems else None for each in documents])
            [answers] = evaluate([compiled], columns, len(documents))
            for document, answer in zip(documents, answers, strict=True):
                if isinstance(answer, Problem):
                    raise UsageError(replace(answer, message=f"on document {document.key}: {answer.message}"))
                if answer:
                    yield document.id
