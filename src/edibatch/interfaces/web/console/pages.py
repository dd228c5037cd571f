"""The overview, the audit trail, and the pages that need little from the ledger."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from edibatch.interfaces.web import exports, searches
from edibatch.interfaces.web.app_state import Acting
from edibatch.interfaces.web.console import api_reference, wording
from edibatch.interfaces.web.console.chart import chart
from edibatch.interfaces.web.console.rendering import page, searched

DAYS = 14
LATEST = 6

router = APIRouter()


@router.get("/")
def overview(request: Request, workspace: Acting) -> Response:
    reports, status, now = workspace.reports, workspace.status(), workspace.now()
    settings = reports.configuration.settings
    releasing = [each.name for each in status.batches if each.waiting and each.state == "active"]
    return page(
        request,
        "overview.html",
        reports,
        status=status,
        releasable={name: each for name, each in reports.shown_in_batches(releasing).items() if each.count},
        held=reports.held(),
        settings=settings,
        next_releases={
            each.name: wording.next_release(each, settings.batches[each.name], now) for each in status.batches
        },
        chart=chart(reports.traffic_by_day(DAYS)),
        latest=reports.interchanges(LATEST).items,
    )


@router.get("/audit")
def audit(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    values = searched(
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
