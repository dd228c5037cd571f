"""The pages that look."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar, get_args

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ValidationError

from edibatch.commands.lookups import Reports
from edibatch.commands.options import Id
from edibatch.core import limits
from edibatch.interfaces.web import exports, searches
from edibatch.interfaces.web.app_state import Acting
from edibatch.interfaces.web.console import api_reference, wording
from edibatch.interfaces.web.console.chart import chart
from edibatch.interfaces.web.console.rendering import page
from edibatch.reports.documents import STATES, Document, Selection
from edibatch.reports.interchanges import Stage
from edibatch.reports.search import Page

Search = TypeVar("Search", bound=BaseModel)

DAYS = 14
LATEST = 6
_INSIDE = 10

router = APIRouter()


@router.get("/")
def overview(request: Request, workspace: Acting) -> Response:
    reports, status, now = workspace.reports, workspace.status(), workspace.now()
    settings = reports.configuration.settings
    return page(
        request,
        "overview.html",
        reports,
        status=status,
        settings=settings,
        next_releases={
            each.name: wording.next_release(each, settings.batches[each.name], now) for each in status.batches
        },
        chart=chart(reports.traffic_by_day(DAYS)),
        latest=reports.interchanges(LATEST).items,
    )


@router.get("/documents")
def documents(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    values = _searched(
        request, searches.DocumentSearch, lambda search: reports.documents(search.selection(reports.zone), search.limit)
    )
    later = went_again(reports, values["found"].items)
    return page(request, "documents.html", reports, **values, later=later, names=reports.names(), states=STATES)


@router.get("/documents.csv")
def export(workspace: Acting, search: Annotated[searches.DocumentSearch, Query()]) -> Response:
    return exports.documents(workspace, search)


@router.get("/documents/{id}")
def document(request: Request, workspace: Acting, id: Id, start: Id | None = None) -> Response:
    reports = workspace.reports
    trace = reports.document(id)
    copies = reports.documents(Selection([trace.document.key], map=trace.document.map)).items
    return page(
        request,
        "document.html",
        reports,
        trace=trace,
        document=trace.document,
        body=reports.annotated(trace.document, start),
        others=[each for each in copies if each.id != id and each.map == trace.document.map],
        later=went_again(reports, [trace.document]).get(id),
        comparison=reports.compare(trace.document),
    )


@router.get("/suspended")
def suspended(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    causes = reports.causes()
    comparisons = {each.id: reports.compare(each) for cause, _ in causes for each in cause.latest if each.edition > 1}
    return page(request, "suspended.html", reports, causes=causes, comparisons=comparisons)


@router.get("/interchanges")
def interchanges(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    values = _searched(
        request, searches.InterchangeSearch, lambda search: reports.interchanges(search.limit, **search.where())
    )
    return page(request, "interchanges.html", reports, **values, names=reports.names(), stages=get_args(Stage))


@router.get("/interchanges/{id}")
def interchange(request: Request, workspace: Acting, id: Id) -> Response:
    reports = workspace.reports
    history = reports.interchange(id)
    inside = reports.documents(Selection(interchange_id=id), _INSIDE)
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


@router.get("/audit")
def audit(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    values = _searched(
        request, searches.AuditSearch, lambda search: reports.audit(search.selection(reports.zone), search.limit)
    )
    recorded = reports.actions()
    actions = sorted({*recorded, *(each.partition(" --")[0] for each in recorded)})
    return page(request, "audit.html", reports, **values, actions=actions)


@router.get("/audit.csv")
def export_audit(workspace: Acting, search: Annotated[searches.AuditSearch, Query()]) -> Response:
    return exports.audit(workspace, search)


@router.get("/submit")
def submit(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    return page(request, "submit.html", reports, partners=list(reports.configuration.settings.partners))


@router.get("/api")
def api(request: Request, workspace: Acting) -> Response:
    return page(request, "api.html", workspace.reports, operations=api_reference.operations(request.app.openapi()))


def went_again(reports: Reports, listed: Sequence[Document]) -> dict[int, Document]:
    """By id, the next copy of each that was sent."""
    return reports.later_copies([each.id for each in listed if each.interchange_id])


def _searched(request: Request, model: type[Search], find: Callable[[Search], Page[Any]]) -> dict[str, Any]:
    """What a search page shows. A mistyped field is named beside the form, and nothing is found until it is right."""
    try:
        search = model.model_validate(dict(request.query_params))
    except ValidationError as error:
        mistakes = {str(each["loc"][0]): each["msg"] for each in error.errors()}
        return {"found": Page((), None), "mistakes": mistakes}
    return {"found": find(search), "mistakes": {}}
