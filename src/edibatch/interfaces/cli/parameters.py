"""Click's options and arguments, made from a command's fields, and the workspace that -C names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

from edibatch.commands.base import Argument, Parameter
from edibatch.commands.context import Context
from edibatch.core.problems import EdibatchError
from edibatch.core.progress import Progress, silent
from edibatch.interfaces.python import Workspace

_LARGEST_ID = 2**63 - 1


def workspace_folder(context: click.Context | None = None) -> Path:
    return Path((context or click.get_current_context()).find_root().params["folder"] or ".")


def open_workspace(context: click.Context | None = None, progress: Progress = silent) -> Workspace:
    environment = (context or click.get_current_context()).find_root().params.get("env")
    return Workspace(workspace_folder(context), progress=progress, env=environment)


def make_parameter(parameter: Parameter) -> click.Parameter:
    option, kind = parameter.option, _plain(parameter.type)
    settings: dict[str, Any] = {"metavar": option.metavar, "required": parameter.required}
    if option.complete:
        settings["shell_complete"] = completer(option.complete)
    is_list = get_origin(kind) is Sequence
    if is_list:
        kind = _plain(get_args(kind)[0])
    if not is_list and not parameter.required and parameter.default is not None:
        settings["default"] = parameter.default
    if isinstance(option, Argument):
        type_ = click.IntRange(1, _LARGEST_ID) if kind is int else _click_type(kind)
        return click.Argument([parameter.name], type=type_, nargs=-1 if is_list else 1, **settings)
    if kind is bool:
        settings |= {"is_flag": True, "default": None if parameter.required else parameter.default}
    elif get_origin(kind) is Mapping:
        settings |= {"multiple": True, "callback": _pairs, "default": ()}
    else:
        settings |= {"type": _click_type(kind), "multiple": is_list}
    flags = (option.flag or f"--{parameter.name.replace('_', '-')}").split()
    return click.Option([*flags, parameter.name], help=option.help, **settings)


def completer(values: Callable[[Context], Iterable[str]]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        try:
            return [value for value in values(open_workspace(context).context) if value.startswith(typed)]
        except EdibatchError:
            return []  # The command itself says what is wrong.

    return complete


def _plain(annotation: Any) -> Any:
    """The type without its constraints, and without `| None`."""
    if get_origin(annotation) is Annotated:
        return _plain(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        [other] = [each for each in get_args(annotation) if each is not NoneType]
        return _plain(other)
    return annotation


def _click_type(kind: Any) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    return click.Path(path_type=Path) if kind is Path else kind


def _pairs(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write NAME=VALUE, not {wrong[0]}")
    return dict(pair.split("=", 1) for pair in pairs)
