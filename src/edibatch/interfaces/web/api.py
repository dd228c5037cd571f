"""The API: the commands' own routes, those that take files and rows, and the searches."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, cast

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from edibatch.commands import partners
from edibatch.commands.options import Id, Word
from edibatch.commands.results import Outcome, log_outcome
from edibatch.commands.submit import decode_rows
from edibatch.commands.validate import Validate, Validation
from edibatch.core.problems import Problem
from edibatch.interfaces.web import exports, searches
from edibatch.interfaces.web.app_state import Acting, state_of, visitor_of
from edibatch.interfaces.web.command_routes import add_command_routes
from edibatch.interfaces.web.responses import json_response
from edibatch.interfaces.web.submissions import read_uploads
from edibatch.reports.audit import AuditEvent
from edibatch.reports.documents import Document
from edibatch.reports.interchanges import History, Interchange
from edibatch.reports.paging import Page
from edibatch.reports.received.interchanges import ReceivedInterchange
from edibatch.reports.search import Cause
from edibatch.reports.trace import Trace


@dataclass
class Errors:
    errors: list[Problem]


router = APIRouter(prefix="/api", responses={"4XX": {"model": Errors, "description": "Refused, for these reasons."}})
add_command_routes(router)

_FILE = {"type": "string", "format": "binary"}
_FILES = {"application/octet-stream": _FILE, "multipart/form-data": {"type": "object", "properties": {"file": _FILE}}}
_ROWS = {"type": "array", "items": {"type": "object"}}


def _body(schemas: dict[str, Any], *parameters: dict[str, Any]) -> dict[str, Any]:
    """Describes what a route reads for itself."""
    content = {media_type: {"schema": schema} for media_type, schema in schemas.items()}
    described = [{"schema": {"type": "string"}, **each} for each in parameters]
    return {"requestBody": {"required": True, "content": content}, "parameters": described}


@router.post(
    "/documents",
    response_model=Outcome,
    openapi_extra=_body(
        _FILES,
        {"name": "partner", "in": "query", "description": "Any other property is set in the same way."},
        {"name": "batch", "in": "query"},
        {"name": "set", "in": "query", "description": "NAME=VALUE, as on the command line."},
        {"name": "X-File-Name", "in": "header", "description": "What traces and the audit trail call the body."},
    ),
)
async def submit(request: Request) -> Response:
    """Takes in EDI, BizTalk XML, control messages or acknowledgments. 200 means that they are committed."""
    uploads = await read_uploads(request, visitor_of(request).name)
    return json_response(await state_of(request).submissions.submit(uploads))


@router.post(
    "/maps/{map}/rows",
    response_model=Outcome,
    openapi_extra=_body({"application/json": {"anyOf": [_ROWS, {"type": "object", "additionalProperties": _ROWS}]}}),
)
async def submit_rows(workspace: Acting, map: Word, request: Request) -> Response:
    """Takes the rows of the map's `for_each` source, or each source's under its name. 200 means committed."""
    body = await request.body()
    outcome = await run_in_threadpool(lambda: workspace.submit_rows(map, decode_rows(body)))
    log_outcome(outcome)
    return json_response(outcome)


@router.post("/validate", response_model=Validation, openapi_extra=_body(_FILES))
async def validate(workspace: Acting, request: Request) -> Response:
    """Checks any EDI files, and stores nothing."""
    files = [(each.name, cast(bytes, each.content)) for each in await read_uploads(request, "")]
    return json_response(await run_in_threadpool(Validate(files).run, workspace.context))


@router.get("/documents", response_model=Page[Document])
def documents(workspace: Acting, search: Annotated[searches.DocumentSearch, Query()]) -> Response:
    """One item for each partner's copy."""
    reports = workspace.reports
    return json_response(reports.documents(search.selection(reports.zone), search.limit))


@router.get("/documents.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export(workspace: Acting, search: Annotated[searches.DocumentSearch, Query()]) -> Response:
    """All that a search finds, whatever the `limit`."""
    return exports.documents(workspace, search.selection(workspace.reports.zone))


@router.get("/documents/{id}", response_model=Trace)
def document(workspace: Acting, id: Id) -> Response:
    """The trace of one copy."""
    return json_response(workspace.reports.document(id))


@router.get("/suspended", response_model=list[Cause])
def suspended(workspace: Acting) -> Response:
    """Suspended documents, grouped by their first problem."""
    return json_response([cause for cause, _ in workspace.reports.causes()])


@router.get("/interchanges", response_model=Page[Interchange])
def interchanges(workspace: Acting, search: Annotated[searches.InterchangeSearch, Query()]) -> Response:
    """The latest first."""
    return json_response(workspace.reports.interchanges(search.limit, **search.where()))


@router.get("/interchanges/received", response_model=Page[ReceivedInterchange])
def received_interchanges(workspace: Acting, search: Annotated[searches.ReceivedSearch, Query()]) -> Response:
    """Those that partners sent us, the latest first."""
    return json_response(workspace.reports.received(search.limit, **search.where()))


@router.get("/interchanges/{id}", response_model=History)
def interchange(workspace: Acting, id: Id) -> Response:
    """With its deliveries, receipts and acknowledgments."""
    return json_response(workspace.reports.interchange(id))


@router.get(
    "/interchanges/{id}/download",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def download(workspace: Acting, id: Id) -> Response:
    """The very bytes that went to the partner."""
    return exports.download(workspace, id)


@router.get(
    "/documents/{id}/download",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def download_received(workspace: Acting, id: Id) -> Response:
    """The file that a received document came in, as it came."""
    return exports.download_received(workspace, id)


@router.get("/partners/{name:path}", response_model=partners.PartnerSummary)
def partner(workspace: Acting, name: Word) -> Response:
    """Traffic, acknowledgments owed, batches, ports, certificates and next control numbers."""
    return json_response(partners.summary(workspace.context, name))


@router.get("/audit", response_model=Page[AuditEvent])
def audit(workspace: Acting, search: Annotated[searches.AuditSearch, Query()]) -> Response:
    """Every action, with who took it."""
    reports = workspace.reports
    return json_response(reports.audit(search.selection(reports.zone), search.limit))


@router.get("/audit.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_audit(workspace: Acting, search: Annotated[searches.AuditSearch, Query()]) -> Response:
    """All that a search of the audit trail finds, whatever the `limit`."""
    return exports.audit(workspace, search)
