"""The pages of documents, in both directions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from edibatch.commands.options import Id, Word
from edibatch.commands.queries import Reports
from edibatch.interfaces.web import exports
from edibatch.interfaces.web.app_state import Acting
from edibatch.interfaces.web.console.rendering import page, searched
from edibatch.interfaces.web.searches import DocumentSearch
from edibatch.reports.documents import INBOUND, STATES, Document, Selection

_TRACED = 20
"""Of the documents with one reference, those that are shown with their timelines."""

router = APIRouter()


@router.get("/documents")
def documents(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    values = searched(
        request, DocumentSearch, lambda search: reports.documents(_selection(reports, search), search.limit)
    )
    names = reports.names()
    types = sorted({*names.types, *(each.base.kind.type for each in reports.configuration.inbound_maps.values())})
    later = went_again(reports, values["found"].items)
    return page(request, "documents.html", reports, **values, later=later, names=names, types=types, states=STATES)


@router.get("/documents.csv")
def export(workspace: Acting, search: Annotated[DocumentSearch, Query()]) -> Response:
    return exports.documents(workspace, _selection(workspace.reports, search))


@router.get("/documents/{id}")
def document(request: Request, workspace: Acting, id: Id, start: Id | None = None) -> Response:
    reports = workspace.reports
    trace = reports.document(id)
    shown = trace.document
    alike = reports.documents(Selection([shown.key], direction=shown.direction)).items
    return page(
        request,
        "received_document.html" if shown.direction == INBOUND else "sent_document.html",
        reports,
        trace=trace,
        document=shown,
        body=reports.annotated(shown, start),
        others=[each for each in alike if each.id != id and each.map == shown.map],
        later=went_again(reports, [shown]).get(id),
        awaited=reports.awaited_by(shown),
        comparison=reports.compare(shown),
        came_in=reports.received_with(id),
    )


@router.get("/documents/{id}/download")
def download_received(workspace: Acting, id: Id) -> Response:
    return exports.download_received(workspace, id)


@router.get("/references/{number:path}")
def reference(request: Request, workspace: Acting, number: Word) -> Response:
    """An order, or whatever else has a number, with all that refers to it."""
    reports = workspace.reports
    ids = reports.with_key_or_reference(number)
    traces = [reports.document(each) for each in ids[:_TRACED]]
    awaited = {each.document.id: reports.awaited_by(each.document) for each in traces}
    return page(request, "reference.html", reports, number=number, traces=traces, awaited=awaited, count=len(ids))


@router.get("/suspended")
def suspended(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    causes = reports.causes()
    comparisons = {each.id: reports.compare(each) for cause, _ in causes for each in cause.latest if each.edition > 1}
    return page(request, "suspended.html", reports, causes=causes, comparisons=comparisons)


def went_again(reports: Reports, listed: Sequence[Document]) -> dict[int, Document]:
    """By id, the next copy of each that was sent."""
    return reports.later_copies([each.id for each in listed if each.interchange_id])


def _selection(reports: Reports, search: DocumentSearch) -> Selection:
    """Makes a search's selection. A whole key also matches references, since a person cannot tell which a number is."""
    selection = search.selection(reports.zone)
    if ids := [id_ for key in selection.keys for id_ in reports.with_key_or_reference(key)]:
        return replace(selection, keys=(), ids=ids)
    return selection
