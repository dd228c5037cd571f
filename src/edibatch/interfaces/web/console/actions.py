"""The console's buttons. Each acts, leaves a notice, and sends the browser back to where it was."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response
from starlette.responses import RedirectResponse

from edibatch.commands.options import Id, Word
from edibatch.commands.repair import Discard, Resume
from edibatch.commands.results import Outcome, PartlyDone, log_outcome
from edibatch.core.problems import EdibatchError, Problem, UsageError
from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.access import Notice
from edibatch.interfaces.web.app_state import Acting, cookie_name, state_of, visitor_of
from edibatch.interfaces.web.console import notices
from edibatch.interfaces.web.console.login import unverified_name
from edibatch.interfaces.web.console.rendering import local
from edibatch.interfaces.web.responses import Refusal
from edibatch.interfaces.web.submissions import form_uploads

Repair = Literal["resume", "discard"]


async def _check_form(request: Request, csrf: Annotated[str, Form()] = "", back: Annotated[str, Form()] = "/") -> None:
    expected = visitor_of(request).csrf
    if expected and not secrets.compare_digest(csrf.encode(errors="replace"), expected.encode()):
        message = "the form did not come from this login's own page, so nothing was done"
        raise Refusal(403, Problem("forged-form", message, "Load the page again, and repeat what you did."))
    request.state.back = local(back)


router = APIRouter(dependencies=[Depends(_check_form)])


def _back(request: Request, notice: Notice) -> Response:
    visitor_of(request).notices.append(notice)
    return RedirectResponse(request.state.back, 303)


def _do(request: Request, action: Callable[[], Notice]) -> Response:
    try:
        return _back(request, action())
    except PartlyDone as error:
        return _back(request, notices.of_outcome(error.outcome))
    except EdibatchError as error:
        return _back(request, Notice("bad", "That could not be done.", error.problems))


def _sent(workspace: Workspace, outcome: Outcome, done: str) -> Notice:
    """Another partner's failing port is no result of this action, so the notice leaves it to the overview."""
    log_outcome(outcome)
    partners = {each.partner for each in outcome.sealed}
    elsewhere = {lane.problem for lane in workspace.status().deliveries if lane.partner not in partners}
    outcome.attention = [each for each in outcome.attention if each not in elsewhere]
    return notices.of_outcome(outcome, done)


@router.post("/batches/{action}")
def trigger(
    request: Request,
    workspace: Acting,
    action: Literal["release", "start", "stop", "hold"],
    batch: Annotated[Word, Form()],
) -> Response:
    commands: dict[str, tuple[Callable[[], Outcome], str]] = {
        "release": (lambda: workspace.release(batch), "triggered"),
        "start": (lambda: workspace.start(batch), "started"),
        "stop": (lambda: workspace.stop(batch), "stopped"),
        "hold": (lambda: workspace.stop(batch, hold=True), "stopped, and holds what waits"),
    }
    command, done = commands[action]
    return _do(request, lambda: _sent(workspace, command(), f"Batch {batch} was {done}."))


@router.post("/documents/{action}")
def repair(
    request: Request,
    workspace: Acting,
    action: Literal["resume", "restore", "discard"],
    id: Annotated[list[Id], Form(default_factory=list)],
    state: Annotated[Literal["suspended", "waiting", "rejected"], Form()] = "suspended",
) -> Response:
    """`state` is the one that the page showed, so that a stale page cannot discard what has been mended since."""
    if not id:
        return _back(request, Notice("warning", "Tick the documents that you mean first."))
    if action == "discard":
        return _do(request, lambda: notices.of_repair(workspace.discard(ids=id, state=state)))
    return _do(request, lambda: notices.of_repair(workspace.resume(ids=id, discarded=action == "restore")))


@router.post("/suspended/{action}")
def repair_cause(
    request: Request, workspace: Acting, action: Repair, cause: Annotated[Word, Form()], before: Annotated[Id, Form()]
) -> Response:
    """`before` leaves alone what has come since the page was shown."""
    command = Resume if action == "resume" else Discard
    return _do(request, lambda: notices.of_repair(command(cause=cause, before=before).run(workspace.context)))


@router.post("/interchanges/{id}/resend")
def resend(
    request: Request,
    workspace: Acting,
    id: Id,
    how: Annotated[Literal["same", "renumber", "rebuild"], Form()],
    rejected: Annotated[bool, Form()] = False,
    document: Annotated[Id | None, Form()] = None,
) -> Response:
    def send() -> Notice:
        reports = workspace.reports
        interchange = reports.interchange(id).interchange
        if not reports.has_its_number(interchange):
            message = f"another interchange of partner {interchange.partner} now has this number"
            raise UsageError(Problem("cannot-resend", message, "Use `edibatch resend --key`."))
        options: dict[str, Any] = {"renumber": how == "renumber", "rebuild": how == "rebuild", "rejected": rejected}
        if document is not None:
            only = reports.document(document).document
            options |= {"keys": [only.key], "map": only.map}
        outcome = workspace.resend(interchange.control_number, partner=interchange.partner, **options)
        done = f"Interchange {interchange.control_number} was queued again." if how == "same" else "Resent."
        return _sent(workspace, outcome, done)

    return _do(request, send)


@router.post("/deliveries/{id}/settle")
def settle(request: Request, workspace: Acting, id: Id, arrived: Annotated[bool, Form()]) -> Response:
    done = "The delivery is recorded as arrived." if arrived else "The delivery was queued afresh."
    return _do(request, lambda: _sent(workspace, workspace.settle(id, arrived), done))


@router.post("/submit")
async def submit(request: Request, partner: Annotated[str, Form()] = "") -> Response:
    given = [("partner", partner)] if partner else []
    uploads = await form_uploads(await request.form(), given, visitor_of(request).name)
    try:
        outcome = await state_of(request).submissions.submit(uploads)
    except PartlyDone as error:
        outcome = error.outcome
    return _back(request, notices.of_outcome(outcome))


@router.post("/name")
def give_name(request: Request, name: Annotated[str, Form()] = "") -> Response:
    """For someone who came by the link that `serve` prints, which asks nothing."""
    visitor = visitor_of(request)
    if visitor.is_nameless:
        earlier, visitor.name = visitor.name, unverified_name(request, name)
        state_of(request).workspace.acting_as(visitor.name).record("login", f"as {visitor.role}, until now {earlier}")
    return RedirectResponse(request.state.back, 303)


@router.post("/logout")
def log_out(request: Request) -> Response:
    state_of(request).logins.close(request.cookies.get(cookie_name(request), ""))
    response = RedirectResponse("/login", 303)
    response.delete_cookie(cookie_name(request))
    return response
