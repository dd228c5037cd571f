"""The pages of interchanges, in both directions, and of deliveries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

from fastapi import APIRouter, Request, Response

from edibatch.commands.options import Id
from edibatch.core import limits
from edibatch.interfaces.web import exports
from edibatch.interfaces.web.app_state import Acting
from edibatch.interfaces.web.console.document_pages import went_again
from edibatch.interfaces.web.console.rendering import page, searched
from edibatch.interfaces.web.searches import InterchangeSearch, ReceivedSearch
from edibatch.reports.documents import Document, Selection
from edibatch.reports.interchanges import Stage

_DOCUMENTS_LISTED = 10

router = APIRouter()


@router.get("/interchanges")
def interchanges(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    values = searched(request, InterchangeSearch, lambda search: reports.interchanges(search.limit, **search.where()))
    return page(request, "interchanges.html", reports, **values, names=reports.names(), stages=get_args(Stage))


@router.get("/interchanges/received")
def received_interchanges(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    values = searched(request, ReceivedSearch, lambda search: reports.received(search.limit, **search.where()))
    return page(request, "received_interchanges.html", reports, **values, names=reports.names())


@router.get("/interchanges/received/{id}")
def received_interchange(request: Request, workspace: Acting, id: Id) -> Response:
    reports = workspace.reports
    found, replies = reports.received_interchange(id)
    first_ids = range(found.first_document_id, found.first_document_id + min(found.documents, _DOCUMENTS_LISTED))
    sealed = reports.interchanges_with([each.interchange_id for each in replies if each.interchange_id])
    return page(
        request,
        "received_interchange.html",
        reports,
        interchange=found,
        inside=reports.documents(Selection(ids=first_ids)).items[::-1] if first_ids else (),
        replies=replies,
        sealed={each.id: each for each in sealed},
    )


@router.get("/interchanges/{id}")
def interchange(request: Request, workspace: Acting, id: Id) -> Response:
    reports = workspace.reports
    history = reports.interchange(id)
    inside = reports.documents(Selection(interchange_id=id), _DOCUMENTS_LISTED)
    rejected: Sequence[Document] = ()
    unresolved = None
    if history.interchange.rejected:
        rejected = reports.documents(Selection(interchange_id=id, state="rejected"), limits.PAGE_ITEMS).items
        unresolved = reports.shown(Selection(interchange_id=id, unresolved=True))
    later = went_again(reports, [*inside.items, *rejected])
    return page(
        request,
        "interchange.html",
        reports,
        history=history,
        interchange=history.interchange,
        inside=inside,
        unresolved=unresolved,
        later=later,
        resent_in={each.interchange_id: each.control_number for each in later.values() if each.interchange_id},
    )


@router.get("/interchanges/{id}/download")
def download(workspace: Acting, id: Id) -> Response:
    return exports.download(workspace, id)


@router.get("/deliveries/{id}")
def delivery(request: Request, workspace: Acting, id: Id) -> Response:
    """The page of a file of rows, which has no interchange on whose page it could be settled."""
    reports = workspace.reports
    return page(request, "delivery.html", reports, delivery=reports.delivery(id))
