"""Templates, and how they write times, numbers and links."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup, escape
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse

from edibatch.commands.queries import Reports
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.interfaces.web.app_state import state_of
from edibatch.interfaces.web.console import wording
from edibatch.reports.paging import Page

Search = TypeVar("Search", bound=BaseModel)

STATIC = Path(__file__).with_name("static")

_MOST_SUSPENDED_COUNTED = 1000
_SCALES = (("M", 10**6), ("k", 10**3))


def page(request: Request, template: str, reports: Reports, **values: Any) -> HTMLResponse:
    values |= {"zone": reports.zone, "suspended": reports.count_suspended(_MOST_SUSPENDED_COUNTED)}
    # A page that refreshes itself must not use up what another tab is about to show.
    visitor = request.scope["visitor"]
    if "x-refresh" not in request.headers:
        values["notices"], visitor.notices = visitor.notices, []
    return _render(request, template, 400 if values.get("mistakes") else 200, values)


def searched(request: Request, model: type[Search], find: Callable[[Search], Page[Any]]) -> dict[str, Any]:
    """What a search page shows. A mistyped field is named beside the form, and nothing is found until it is right."""
    try:
        search = model.model_validate(dict(request.query_params))
    except ValidationError as error:
        mistakes = {str(each["loc"][0]): each["msg"] for each in error.errors()}
        return {"found": Page((), None), "mistakes": mistakes}
    return {"found": find(search), "mistakes": {}}


def login_page(request: Request, status: int, back: str, wrong: bool = False) -> HTMLResponse:
    return _render(request, "login.html", status, {"back": back, "wrong": wrong})


def error_page(request: Request, status: int, problems: Sequence[Problem]) -> HTMLResponse:
    """Shows an error without reading the ledger, which may be what failed."""
    if status == 401:
        return login_page(request, status, _here(request) if request.method == "GET" else "/")
    return _render(request, "error.html", status, {"heading": HTTPStatus(status).phrase, "problems": problems})


def local(address: str) -> str:
    """The address if it is on this site, and otherwise the overview's. No form may send the browser elsewhere."""
    return address if re.fullmatch(r"/(?![/\\])[!-~]*", address) else "/"


def _render(request: Request, template: str, status: int, values: dict[str, Any]) -> HTMLResponse:
    workspace, visitor = state_of(request).workspace, request.scope.get("visitor")
    # The environment comes first, since a long name is cut short and test must never pass for production.
    names = filter(None, [workspace.context.environment, workspace.root.resolve().name])
    shared = {
        "workspace_name": " · ".join(names),
        "now": workspace.now(),
        "zone": UTC,
        "suspended": 0,
        "notices": (),
        "mistakes": {},
        "visitor": visitor,
        "may_act": bool(visitor and visitor.role == "operator"),
        "here": _here(request),
        "query": {name: value for name, value in request.query_params.items() if value.strip()},
    }
    return HTMLResponse(_templates.get_template(template).render(shared | values), status)


def _here(request: Request) -> str:
    return "?".join(filter(None, [request.url.path, request.url.query]))


def _link(path: str, query: dict[str, str] | None = None, /, **changes: object) -> str:
    kept = {name: value for name, value in ((query or {}) | changes).items() if value is not None}
    return f"{path}?{urlencode(kept)}" if kept else path


@jinja2.pass_context
def _time(context: jinja2.runtime.Context, moment: datetime, form: str = "%Y-%m-%d %H:%M:%S") -> Markup:
    shown = moment.astimezone(context["zone"])
    return Markup('<time datetime="{}">{}</time>').format(shown.isoformat(timespec="seconds"), shown.strftime(form))


@jinja2.pass_context
def _relative(context: jinja2.runtime.Context, moment: datetime) -> str:
    ahead: timedelta = moment - context["now"]
    return f"in {_span(ahead)}" if ahead > timedelta() else f"{_span(-ahead)} ago"


def _span(length: timedelta) -> str:
    """Writes a duration in at most two units, with seconds only under a minute."""
    minutes, seconds = divmod(max(0, int(length.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    counts = {"d": days, "h": hours} if days else {"h": hours, "min": minutes}
    return " ".join(f"{count} {unit}" for unit, count in counts.items() if count) or f"{seconds} s"


def _brief(count: int) -> str:
    return next((f"{count / scale:g}{unit}" for unit, scale in _SCALES if count >= scale), str(count))


def _size(count: int) -> str:
    return next((f"{count / scale:,.1f} {unit}B" for unit, scale in _SCALES if count >= scale), f"{count} B")


def _code(text: str) -> Markup:
    """Sets what stands between backticks as code. The text is escaped first."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _prose(remedy: str) -> Markup:
    return _code(wording.for_the_console(remedy))


def _linked(detail: str) -> Markup:
    """An audit entry's detail, as a link if it names an interchange."""
    if named := re.fullmatch(r"interchange (\S+) of partner (.+)", detail):
        address = _link("/interchanges", control_number=named[1], partner=named[2])
        return Markup('<a href="{}">{}</a>').format(address, detail)
    return escape(detail)


def _sentence(text: str) -> str:
    """Capitalizes the first word if it is an ordinary one. A name, such as a file's, stays as it is."""
    return re.sub(r"^[a-z]+(?= )", lambda word: word[0].capitalize(), text)


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals["link"] = _link
_templates.tests["repeat"] = wording.is_repeat
_templates.filters |= {
    "time": _time,
    "relative": _relative,
    "span": _span,
    "brief": _brief,
    "number": "{:,}".format,
    "counted": counted,
    "size": _size,
    "code": _code,
    "prose": _prose,
    "linked": _linked,
    "changes_in_brief": wording.changes_in_brief,
    "sentence": _sentence,
}
