"""A route for each command. Each answers with the command's own JSON."""

from __future__ import annotations

import json
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Any, cast

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from edibatch.commands.actions import Repaired
from edibatch.commands.validate import Validation
from edibatch.core.problems import InputError, Problem
from edibatch.data.sources.json_records import DECODING
from edibatch.interfaces.web import requests, responses
from edibatch.interfaces.web.app_state import Acting, site_of, visitor_of
from edibatch.interfaces.web.requests import Id, Word
from edibatch.interfaces.web.responses import json_answer
from edibatch.interfaces.web.submissions import read_uploads
from edibatch.repairs.numbers import NextNumbers
from edibatch.reports.audit import AuditEvent
from edibatch.reports.documents import Document
from edibatch.reports.interchanges import History, Interchange
from edibatch.reports.search import Cause, Page
from edibatch.reports.status import Status
from edibatch.reports.trace import Trace
from edibatch.runtime.checking import Findings
from edibatch.runtime.logs import log_outcome
from edibatch.runtime.outcome import Outcome
from edibatch.upkeep.purging import Purged
from edibatch.upkeep.verifying import Verification


@dataclass
class Errors:
    errors: list[Problem]


router = APIRouter(prefix="/api", responses={"4XX": {"model": Errors, "description": "Refused, for these reasons."}})

_FEW_ROWS_BYTES = 1 << 20

_FILE = {"type": "string", "format": "binary"}
_FILES = {"application/octet-stream": _FILE, "multipart/form-data": {"type": "object", "properties": {"file": _FILE}}}
_ROWS = {"type": "array", "items": {"type": "object"}}


def _body(schemas: dict[str, Any], *parameters: dict[str, Any]) -> dict[str, Any]:
    """Describes what a route reads for itself."""
    content = {media_type: {"schema": schema} for media_type, schema in schemas.items()}
    described = [{"schema": {"type": "string"}, **each} for each in parameters]
    return {"requestBody": {"required": True, "content": content}, "parameters": described}


def _sent(outcome: Outcome) -> Response:
    log_outcome(outcome)
    return json_answer(outcome)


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
    return json_answer(await site_of(request).submissions.submit(uploads))


@router.post(
    "/maps/{map}/rows",
    response_model=Outcome,
    openapi_extra=_body({"application/json": {"anyOf": [_ROWS, {"type": "object", "additionalProperties": _ROWS}]}}),
)
async def submit_rows(workspace: Acting, map: Word, request: Request) -> Response:
    """Takes the rows of the map's `for_each` source, or each source's under its name. 200 means committed."""
    body = await request.body()
    async with site_of(request).many_rows if len(body) > _FEW_ROWS_BYTES else nullcontext():
        return _sent(await run_in_threadpool(lambda: workspace.submit_rows(map, _rows(body))))


def _rows(body: bytes) -> Any:
    remedy = 'Send [{"column": "value"}, ...], or {"source": [...], ...}.'
    try:
        rows = json.loads(body, **DECODING)
    except ValueError as error:
        raise InputError(Problem("bad-json", f"the body is not valid JSON: {error}", remedy)) from None
    except (ArithmeticError, RecursionError):
        raise InputError(Problem("bad-json", "the body is nested too deeply, or has an endless number")) from None
    tables = rows.values() if isinstance(rows, dict) else [rows]
    if not tables or not all(isinstance(each, list) and all(isinstance(row, dict) for row in each) for each in tables):
        raise InputError(Problem("bad-json", "the body does not hold rows", remedy))
    return rows


@router.post("/batches/{batch:path}/release", response_model=Outcome)
def release(workspace: Acting, batch: Word) -> Response:
    """Sends what waits in a batch, and delivers it."""
    return _sent(workspace.release(batch))


@router.post("/batches/{batch:path}/start", response_model=Outcome)
def start(workspace: Acting, batch: Word) -> Response:
    """Lets a stopped batch release again."""
    return _sent(workspace.start(batch))


@router.post("/batches/{batch:path}/stop", response_model=Outcome)
def stop(
    workspace: Acting, batch: Word, query: Annotated[requests.Stop, Query()], body: requests.Stop | None = None
) -> Response:
    """Sends what waits, unless `hold` is set in the query or the body, and then holds what comes."""
    return _sent(workspace.stop(batch, query.hold or bool(body and body.hold)))


@router.post("/run", response_model=Outcome)
def run(workspace: Acting, query: Annotated[requests.Run, Query()], body: requests.Run | None = None) -> Response:
    """Makes a whole pass now, without waiting for files to settle. Options are in the query or the body."""
    maps, flush = query.maps + (body.maps if body else []), query.flush or bool(body and body.flush)
    workspace.record("run --flush" if flush else "run", ", ".join(maps))
    return _sent(workspace.run(maps, flush=flush))


@router.get("/status", response_model=Status)
def status(workspace: Acting) -> Response:
    """What needs attention, and what each batch waits for."""
    return json_answer(workspace.status())


@router.get("/check", response_model=Findings)
def check(workspace: Acting) -> Response:
    """Every mistake in the configuration, maps and schemas."""
    return json_answer(workspace.check())


@router.post("/validate", response_model=Validation, openapi_extra=_body(_FILES))
async def validate(workspace: Acting, request: Request) -> Response:
    """Checks any EDI files, and stores nothing."""
    files = [(each.name, cast(bytes, each.content)) for each in await read_uploads(request, "")]
    return json_answer(await run_in_threadpool(lambda: workspace.reports.validation(files)))


@router.get("/verify", response_model=Verification)
def verify(workspace: Acting) -> Response:
    """Checks the ledger's invariants."""
    return json_answer(workspace.verify())


@router.post("/purge", response_model=Purged)
def purge(workspace: Acting, limit: requests.Purge) -> Response:
    """Removes the bodies of what is done with. Identities and counters stay."""
    return json_answer(workspace.purge(limit.older_than, limit.before))


@router.get("/documents", response_model=Page[Document])
def documents(workspace: Acting, search: Annotated[requests.DocumentSearch, Query()]) -> Response:
    """One item for each partner's copy."""
    reports = workspace.reports
    return json_answer(reports.documents(search.selection(reports.zone), search.limit))


@router.get("/documents.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export(workspace: Acting, search: Annotated[requests.DocumentSearch, Query()]) -> Response:
    """All that a search finds, whatever the `limit`."""
    return responses.export(workspace, search.selection(workspace.reports.zone))


@router.get("/documents/{id}", response_model=Trace)
def document(workspace: Acting, id: Id) -> Response:
    """The trace of one copy."""
    return json_answer(workspace.reports.document(id))


@router.get("/trace/{key:path}", response_model=list[Trace])
def trace(workspace: Acting, key: Word, partner: Word | None = None, map: Word | None = None) -> Response:
    """Each copy of a document, from its source row to its acknowledgment."""
    return json_answer(workspace.trace(key, partner, map))


@router.get("/suspended", response_model=list[Cause])
def suspended(workspace: Acting) -> Response:
    """Suspended documents, grouped by their first problem."""
    return json_answer(workspace.reports.causes())


@router.post("/resume", response_model=Repaired)
def resume(workspace: Acting, choice: requests.Resume) -> Response:
    """Checks suspended documents again, and lets the sound ones go."""
    return json_answer(workspace.resume(choice.keys, **choice.model_dump(exclude={"keys"})))


@router.post("/discard", response_model=Repaired)
def discard(workspace: Acting, choice: requests.Discard) -> Response:
    """Gives up on documents that are suspended, waiting or rejected."""
    return json_answer(workspace.discard(choice.keys, **choice.model_dump(exclude={"keys"})))


@router.post("/resend", response_model=Outcome)
def resend(workspace: Acting, choice: requests.Resend) -> Response:
    """Sends an interchange's bytes again; or documents under new numbers, as they were or rebuilt."""
    return _sent(workspace.resend(**choice.model_dump()))


@router.post("/deliveries/{id}/settle", response_model=Outcome)
def settle(workspace: Acting, id: Id, word: requests.Settle) -> Response:
    """Says whether the partner has a delivery that is in doubt."""
    return _sent(workspace.settle(id, word.arrived))


@router.get("/numbers", response_model=list[NextNumbers])
def numbers(workspace: Acting, partner: Word | None = None) -> Response:
    """The next control numbers."""
    return json_answer(workspace.numbers(partner))


@router.post("/numbers/{partner:path}", response_model=list[NextNumbers])
def set_numbers(workspace: Acting, partner: Word, wanted: requests.Numbers) -> Response:
    """Sets a partner's next control numbers."""
    return json_answer(workspace.numbers(partner, **wanted.model_dump()))


@router.get("/interchanges", response_model=Page[Interchange])
def interchanges(workspace: Acting, search: Annotated[requests.InterchangeSearch, Query()]) -> Response:
    return json_answer(workspace.reports.interchanges(search.limit, **search.where()))


@router.get("/interchanges/{id}", response_model=History)
def interchange(workspace: Acting, id: Id) -> Response:
    """With its deliveries, receipts and acknowledgments."""
    return json_answer(workspace.reports.interchange(id))


@router.get(
    "/interchanges/{id}/download",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def download(workspace: Acting, id: Id) -> Response:
    """The very bytes that went to the partner."""
    return responses.download(workspace, id)


@router.get("/audit", response_model=Page[AuditEvent])
def audit(workspace: Acting, search: Annotated[requests.AuditSearch, Query()]) -> Response:
    """Every action, with who took it."""
    return json_answer(workspace.reports.audit(search.action, search.before, search.limit))
