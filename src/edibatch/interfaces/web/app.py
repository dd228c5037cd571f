"""Puts the routes together behind the middleware."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from edibatch.core.problems import EdibatchError
from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web import api, as2, metrics
from edibatch.interfaces.web.access import Tokens
from edibatch.interfaces.web.app_state import AppState, state_of
from edibatch.interfaces.web.bodies import BodyMiddleware
from edibatch.interfaces.web.console import actions, document_pages, interchange_pages, login, pages, partner_pages
from edibatch.interfaces.web.console.rendering import STATIC
from edibatch.interfaces.web.idempotency import IdempotencyMiddleware
from edibatch.interfaces.web.middleware import AccessMiddleware, error_response
from edibatch.interfaces.web.responses import NO_TOKEN, json_response
from edibatch.interfaces.web.submissions import Submissions

_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat under the same key gets the first response, and does not act again.",
    "schema": {"type": "string"},
}

router = APIRouter()


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", openapi_extra=NO_TOKEN, responses={503: {"description": "The ledger is out of reach."}})
def health(request: Request) -> Response:
    """Whether the ledger can be reached. It needs no token, so it does not say why not."""
    try:
        state_of(request).workspace.reports.count_suspended(1)
    except EdibatchError:
        return json_response({"status": "unavailable"}, 503)
    return json_response({"status": "ok"})


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def prometheus_metrics(request: Request) -> Response:
    return Response(metrics.exposition(state_of(request)), media_type=metrics.CONTENT_TYPE)


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds the headers that the middleware reads, which no route declares."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
        for path, operations in schema["paths"].items():
            if "post" in operations and path.startswith("/api/") and path != "/api/validate":
                parameters = operations["post"].setdefault("parameters", [])
                parameters += [] if _IDEMPOTENCY_KEY in parameters else [_IDEMPOTENCY_KEY]
        return schema


def create_app(workspace: Workspace, tokens: Tokens) -> FastAPI:
    app = _Application(
        title="edibatch",
        version=version("edibatch"),
        # FastAPI's own pages load scripts from other hosts, and its telemetry can quote requests.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys([EdibatchError, HTTPException, RequestValidationError], error_response),
    )
    app.state.shared = state = AppState(workspace, tokens, Submissions(workspace))
    # The busiest route reads its own request, so it is first matched bare. Its twin in the router describes it.
    app.add_route("/api/documents", api.submit, ["POST"])
    app.include_router(api.router)
    app.include_router(as2.router)
    app.include_router(router)
    for console in (login, pages, document_pages, interchange_pages, partner_pages, actions):
        app.include_router(console.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    # The last that is added sees a request first.
    app.add_middleware(IdempotencyMiddleware, workspace.context)
    app.add_middleware(BodyMiddleware)
    app.add_middleware(as2.LargeMessageMiddleware)
    app.add_middleware(AccessMiddleware, state)
    return app
