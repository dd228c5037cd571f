"""The pages of the trading partners."""

from __future__ import annotations

from fastapi import APIRouter, Request, Response

from edibatch.commands.options import Word
from edibatch.commands.partners import summary
from edibatch.interfaces.web.app_state import Acting
from edibatch.interfaces.web.console import wording
from edibatch.interfaces.web.console.chart import chart
from edibatch.interfaces.web.console.pages import DAYS, LATEST
from edibatch.interfaces.web.console.rendering import page
from edibatch.reports.partners import OWED_COUNTED

router = APIRouter()


@router.get("/partners")
def partners(request: Request, workspace: Acting) -> Response:
    reports = workspace.reports
    configured = reports.configuration.settings.partners
    return page(
        request,
        "partners.html",
        reports,
        partners=configured,
        traffic=reports.traffic_by_partner(),
        received=reports.received_by_partner(),
    )


@router.get("/partners/{name:path}")
def partner(request: Request, workspace: Acting, name: Word) -> Response:
    reports, found, now = workspace.reports, summary(workspace.context, name), workspace.now()
    batches = reports.configuration.settings.batches
    return page(
        request,
        "partner.html",
        reports,
        partner=found,
        received_lately=reports.received_lately(found.name, DAYS),
        latest_received=reports.received(3, partner=found.name).items if found.received else (),
        overdue=[each for each in found.owed if each.due_at and each.due_at < now],
        most_owed=OWED_COUNTED,
        next_releases={each.name: wording.next_release(each, batches[each.name], now) for each in found.batches},
        chart=chart(reports.traffic_by_day(DAYS, found.name)),
        latest=reports.interchanges(LATEST, partner=found.name).items if found.sent.sent or found.received else (),
    )
