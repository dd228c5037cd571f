"""The console's buttons. Each acts, leaves a notice, and sends the browser back to where it was."""

from __future__ import annotations

import secrets
from collections import defaultdict
from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse

from edibatch.commands.base import Command
from edibatch.commands.options import Id, Word
from edibatch.commands.repair import Repaired
from edibatch.commands.resend import Resend
from edibatch.commands.results import Outcome, PartlyDone, log_outcome
from edibatch.commands.settle import Settle
from edibatch.commands.triggers import Release, Start, Stop
from edibatch.core.json_output import counted
from edibatch.core.problems import EdibatchError, Problem
from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.access import Notice
from edibatch.interfaces.web.app_state import Acting, cookie_name, state_of, visitor_of
from edibatch.interfaces.web.console import notices, submit_notices
from edibatch.interfaces.web.console.login import unverified_name
from edibatch.interfaces.web.console.rendering import local
from edibatch.interfaces.web.responses import Refusal
from edibatch.interfaces.web.submissions import form_uploads
from edibatch.reports.documents import Selection


async def _check_form(request: Request, csrf: Annotated[str, Form()] = "", back: Annotated[str, Form()] = "/") -> None:
    expected = visitor_of(request).csrf
    if expected and not secrets.compare_digest(csrf.encode(errors="replace"), expected.encode()):
        message = "the form did not come from this login's own page, so nothing was done"
        raise Refusal(403, Problem("forged-form", message, "Load the page again, and repeat what you did."))
    request.state.back = local(back)


router = APIRouter(dependencies=[Depends(_check_form)])


@router.post("/batches/{action}")
def trigger(
    request: Request,
    workspace: Acting,
    action: Literal["release", "start", "stop", "hold"],
    batch: Annotated[Word, Form()],
    shown: Annotated[str, Form()] = "",
) -> Response:
    """`shown` stands for the waiting documents that the page showed, and is empty if it showed none."""
    commands = {
        "release": Release(batch, shown),
        "start": Start(batch),
        "stop": Stop(batch, shown=shown),
        "hold": Stop(batch, hold=True),
    }

    def act() -> Notice:
        last_interchange = workspace.reports.latest_interchange_id()
        outcome = _run(commands[action], workspace)
        return notices.of_trigger(workspace, batch, action, last_interchange) + notices.of_errors(outcome)

    return _do(request, act)


@router.post("/documents/{action}")
def repair(
    request: Request,
    workspace: Acting,
    action: Literal["resume", "restore", "accept", "discard"],
    shown: Annotated[list[str], Form(default_factory=list)],
    state: Annotated[Literal["suspended", "waiting", "rejected", "received", "discarded"], Form()] = "suspended",
) -> Response:
    """Reaches only the copies that the page showed, and only if they still have the state and cause that it showed.

    Each of `shown` is `CAUSE:TOKEN`. The cause is empty for copies that are not suspended.
    """
    if not shown:
        return _back(request, Notice("warning", "Tick the documents that you mean first."))

    def act() -> Notice:
        reports, tokens = workspace.reports, defaultdict(list)
        for each in shown:
            cause, _, token = each.partition(":")
            tokens[cause].append(token)
        ids, listed = [], 0
        for cause, parts in tokens.items():
            selection = Selection(cause=cause) if cause else Selection(state=state)
            ids += reports.still_shown(selection, token := ",".join(parts))
            listed += token.count(",") + 1
        if not ids:  # With none, a repair would reach every copy in the state.
            result = Repaired(())
        elif action != "discard":
            result = workspace.resume(ids=ids, discarded=action == "restore", accept=action == "accept")
        else:
            result = workspace.discard(ids=ids, state="suspended" if state == "discarded" else state)
        return notices.of_repair(reports, result, max(0, listed - len(result.documents)))

    return _do(request, act)


@router.post("/interchanges/{id}/resend")
def resend(
    request: Request,
    workspace: Acting,
    id: Id,
    how: Annotated[Literal["same", "renumber", "rebuild"], Form()],
    rejected: Annotated[bool, Form()] = False,
    shown: Annotated[str, Form()] = "",
) -> Response:
    """`shown` stands for some of the interchange's documents. Without it, all are meant."""

    def act() -> Notice:
        reports = workspace.reports
        if how == "same":
            outcome = _run(Resend(interchange_id=id), workspace)
            return notices.of_interchanges(reports, reports.interchanges_with([id])) + notices.of_errors(outcome)
        selection = Selection(interchange_id=id, unresolved=rejected)
        if not (ids := reports.still_shown(selection, shown) if shown else reports.ids(selection)):
            return Notice("warning", "Nothing was sent: those documents had already been dealt with.")
        command = Resend(renumber=how == "renumber", rebuild=how == "rebuild", interchange_id=id, ids=ids)
        outcome = _run(command, workspace)
        return notices.of_resend(reports, list(reports.later_copies(ids).values())) + notices.of_errors(outcome)

    return _do(request, act)


@router.post("/documents/{id}/rows")
def give_rows_again(request: Request, workspace: Acting, id: Id) -> Response:
    def act() -> Notice:
        earlier = {each.id for each in workspace.reports.document(id).deliveries}
        outcome = _run(Resend(rows=True, ids=[id]), workspace)
        new = [each for each in workspace.reports.document(id).deliveries if each.id not in earlier]
        notice = notices.of_deliveries(new) if new else Notice("warning", "Its rows wait for their ports.")
        return notice + notices.of_errors(outcome)

    return _do(request, act)


@router.post("/holds/lift")
def lift_hold(request: Request, workspace: Acting, name: Annotated[Word, Form()]) -> Response:
    def act() -> Notice:
        outcome = _run(Start(name), workspace)
        text = f"The hold on {name} is lifted. {counted(len(outcome.delivered), 'file')} delivered."
        notice = Notice("warning" if outcome.attention else "good", text, tuple(outcome.attention[: notices.NAMED]))
        return notice + notices.of_errors(outcome)

    return _do(request, act)


@router.post("/deliveries/{id}/settle")
def settle(request: Request, workspace: Acting, id: Id, arrived: Annotated[bool, Form()]) -> Response:
    def act() -> Notice:
        outcome = _run(Settle(id, arrived), workspace)
        if arrived:
            notice = Notice("good", "The delivery is recorded as arrived, on your word. It was not sent again.")
        else:
            notice = notices.of_deliveries([workspace.reports.delivery(id)])
        return notice + notices.of_errors(outcome)

    return _do(request, act)


@router.post("/incidents/{id}/dismiss")
def dismiss(request: Request, workspace: Acting, id: Id) -> Response:
    def act() -> Notice:
        [incident] = workspace.dismiss(id)
        return Notice("good", f"The incident of {incident.subject} is dismissed. Nothing was repaired.")

    return _do(request, act)


@router.post("/acknowledgments/{id}/dismiss")
def dismiss_acknowledgment(request: Request, workspace: Acting, id: Id) -> Response:
    def act() -> Notice:
        workspace.dismiss(acknowledgment=id)
        return Notice("good", "The acknowledgment is dismissed. It stays in the ledger, and has changed nothing.")

    return _do(request, act)


@router.post("/submit")
async def submit(request: Request, workspace: Acting, partner: Annotated[str, Form()] = "") -> Response:
    given = [("partner", partner)] if partner else []
    uploads = await form_uploads(await request.form(), given, visitor_of(request).name)
    last_interchange = await run_in_threadpool(lambda: workspace.reports.latest_interchange_id())
    try:
        outcome = await state_of(request).submissions.submit(uploads)
    except PartlyDone as error:
        outcome = error.outcome
    return _back(request, *await run_in_threadpool(submit_notices.of_files, workspace, outcome.files, last_interchange))


@router.post("/name")
def give_name(request: Request, name: Annotated[str, Form()] = "") -> Response:
    """Names someone who logged in by the link that `serve` prints, which asks for no name."""
    visitor = visitor_of(request)
    if visitor.is_nameless:
        earlier, visitor.name = visitor.name, unverified_name(request, name)
        state_of(request).workspace.acting_as(visitor.name).record("login", f"as {visitor.role}, until now {earlier}")
    return _back(request)


@router.post("/logout")
def log_out(request: Request) -> Response:
    state_of(request).logins.close(request.cookies.get(cookie_name(request), ""))
    response = RedirectResponse("/login", 303)
    response.delete_cookie(cookie_name(request))
    return response


def _run(command: Command[Outcome], workspace: Workspace) -> Outcome:
    """Runs a command and logs its outcome. One that could not read some source has still acted, so this returns."""
    try:
        outcome = command.run(workspace.context)
    except PartlyDone as error:
        outcome = error.outcome
    log_outcome(outcome)
    return outcome


def _do(request: Request, action: Callable[[], Notice]) -> Response:
    try:
        return _back(request, action())
    except EdibatchError as error:
        return _back(request, Notice("bad", "That could not be done.", error.problems))


def _back(request: Request, *results: Notice) -> Response:
    visitor_of(request).notices += results
    return RedirectResponse(request.state.back, 303)
