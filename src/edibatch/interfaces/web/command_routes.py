"""The API's routes that are made from the commands' own descriptions. Each answers with its command's JSON."""

from __future__ import annotations

from inspect import Parameter as Argument
from inspect import Signature
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator
from pydantic_core import from_json
from starlette.routing import compile_path

from edibatch.commands.base import Command, Parameter, Route
from edibatch.commands.registry import ENTRIES
from edibatch.commands.results import Outcome, log_outcome
from edibatch.interfaces.web.app_state import Acting
from edibatch.interfaces.web.responses import json_response


class _Options(BaseModel):
    """A command's options in a request. A misspelt name is refused: passed over, it would widen a repair."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _of_any_content_type(cls, given: Any) -> Any:
        """`curl -d` calls its JSON a form. No cookie reaches these routes, so there is no forgery to guard against."""
        return from_json(given) if isinstance(given, bytes) else given


def add_command_routes(router: APIRouter) -> None:
    for entry in ENTRIES.values():
        if (command := entry.load()) is None:
            continue
        for route in command.routes:
            router.add_api_route(
                route.path,
                _endpoint(command, route),
                methods=[route.method],
                name=route.name or entry.name,
                description=entry.summary,
                response_model=get_type_hints(command.run)["return"],
            )


def _endpoint(command: type[Command[Any]], route: Route) -> Any:
    def endpoint(workspace: Acting, query: Any = None, body: Any = None, **fields: Any) -> Response:
        request = command(**{**_given(query, body), **fields, **route.preset})
        result = request.run(workspace.context)
        if isinstance(result, Outcome):
            log_outcome(result)
        return json_response(result)

    endpoint.__signature__ = _signature(command, route)  # type: ignore[attr-defined]
    return endpoint


def _given(*models: BaseModel | None) -> dict[str, Any]:
    """The options of the query and of the body together."""
    given: dict[str, Any] = {}
    for model in filter(None, models):
        for name, value in model.model_dump(exclude_defaults=True).items():
            given[name] = [*given.get(name, ()), *value] if isinstance(value, list) else value
    return given


def _signature(command: type[Command[Any]], route: Route) -> Signature:
    """Tells FastAPI where each of the command's fields comes from."""
    offered = [each for each in command.parameters() if each.option.http and each.name in (route.only or [each.name])]
    _, _, in_path = compile_path(route.path)
    options = [each for each in offered if each.name not in in_path]
    arguments = [_argument("workspace", Acting)]
    arguments += [_argument(each.name, each.type) for each in offered if each.name in in_path]
    if route.method == "GET":
        arguments += [
            _argument(each.name, Annotated[each.type, Query(description=each.option.help)], each.default)
            for each in options
        ]
    elif options:
        model = create_model(command.__name__, __base__=_Options, **{each.name: _field(each) for each in options})
        if route.also_in_query:
            arguments += [_argument("query", Annotated[model, Query()]), _argument("body", model | None, None)]
        else:
            arguments.append(_argument("body", model))
    return Signature(arguments)


def _argument(name: str, annotation: Any, default: Any = Argument.empty) -> Argument:
    return Argument(name, Argument.KEYWORD_ONLY, annotation=annotation, default=default)


def _field(parameter: Parameter) -> Any:
    default = ... if parameter.required else parameter.default
    return parameter.type, Field(default, description=parameter.option.help or None)
