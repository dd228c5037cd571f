"""The pages that look."""

from __future__ import annotations

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from edibatch.commands.options import Id
from edibatch.interfaces.web import responses, searches
from edibatch.interfaces.web.app_state import Acting
from edibatch.interfaces.web.console.chart import chart
from edibatch.interfaces.web.console.rendering import page
from edibatch.reports.documents import STATES, Selection
from edibatch.reports.interchanges import Stage

_DAYS = 14
_LATEST = 6
_INSIDE = 10

router = APIRouter()


@router.get("/")
def overview(request: Request, workspace: Acting) -> Response:
    reports, status = workspace.reports, workspace.status()
    return page(
        request,
        "overview.html",
        reports,
        status=status,
        lanes={lane.problem: lane for lane in status.deliveries},
        settings=reports.configuration.settings,
        chart=chart(reports.traffic_by_day(_DAYS)),
        latest=reports.interchanges(_LATEST).items,
    )


@router.get("/documents")
def documents(request: Request, workspace: Acting, search: Annotated[searches.DocumentSearch, Query()]) -> Response:
    reports = workspace.reports
    found = reports.documents(search.selection(reports.zone), search.limit)
    return page(request, "documents.html", reports, found=found, search=search, names=reports.names(), states=STATES)


@router.get("/documents.csv")
def export(workspace: Acting, search: Annotated[searches.DocumentSearch, Query()]) -> Response:
    return responses.export(workspace, search.selection(workspace.reports.zone))


@router.get("/documents/{id}")
def document(request: Request, workspace: Acting, id: Id, start: Id | None = None) -> Response:
    reports = workspace.reports
    trace = reports.document(id)
    copies = reports.documents(Selection([trace.document.key], map=trace.document.map)).items
    others = [each for each in copies if each.id != id and each.map == trace.document.map]
    body = reports.annotated(trace.document, start)
    return page(request, "document.html", reports, trace=trace, document=trace.document, body=body, others=others)


@router.get("/suspended")
def suspended(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    return page(request, "suspended.html", reports, causes=reports.causes())


@router.get("/interchanges")
def interchanges(
    request: Request, workspace: Acting, search: Annotated[searches.InterchangeSearch, Query()]
) -> Response:
    reports = workspace.reports
    found = reports.interchanges(search.limit, **search.where())
    values = {"found": found, "search": search, "names": reports.names(), "stages": get_args(Stage)}
    return page(request, "interchanges.html", reports, **values)


@router.get("/interchanges/{id}")
def interchange(request: Request, workspace: Acting, id: Id) -> Response:
    reports = workspace.reports
    history = reports.interchange(id)
    return page(
        request,
        "interchange.html",
        reports,
        history=history,
        interchange=history.interchange,
        inside=reports.documents(Selection(interchange_id=id), _INSIDE),
        resendable=reports.has_its_number(history.interchange),
    )


@router.get("/interchanges/{id}/download")
def download(workspace: Acting, id: Id) -> Response:
    return responses.download(workspace, id)


@router.get("/audit")
def audit(request: Request, workspace: Acting, search: Annotated[searches.AuditSearch, Query()]) -> Response:
    reports = workspace.reports
    found = reports.audit(search.action, search.before, search.limit)
    return page(request, "audit.html", reports, found=found, search=search, actions=reports.actions())


@router.get("/submit")
def submit(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    return page(request, "submit.html", reports, partners=list(reports.configuration.settings.partners))
