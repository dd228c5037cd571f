"""Makes click commands. All share their workspace, --json, progress bars, errors and the exit status."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import click

from edibatch.commands.base import Command
from edibatch.commands.context import Context
from edibatch.commands.registry import ENTRIES, Entry
from edibatch.core.problems import EdibatchError
from edibatch.interfaces.cli.output import print_json, print_lines
from edibatch.interfaces.cli.parameters import make_parameter, open_workspace
from edibatch.interfaces.cli.progress import Bars

Presenter = Callable[[Any, Context, Bars, bool], object]
"""Runs a request, prints its result in words or as JSON, and returns the result."""

_INTERRUPTED = 130
"""What shells report for Ctrl+C. Click's own 1 would say that the work was done."""


def make_command(entry: Entry, command: type[Command[Any]], presenter: Presenter | None = None) -> click.Command:
    def invoke(as_json: bool, **options: Any) -> None:
        with _exiting_on_error(as_json), closing(Bars()) as bars, open_workspace(progress=bars) as workspace:
            result = (presenter or _present)(command(**options), workspace.context, bars, as_json)
        sys.exit(getattr(result, "exit_status", 0))

    parameters = [make_parameter(each) for each in command.parameters() if each.option.cli]
    parameters.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
    texts = _texts(entry, command.details(), command.example)
    return click.Command(entry.name, callback=invoke, params=parameters, **texts)


def own_command(example: str) -> Callable[[Callable[..., None]], click.Command]:
    """Decorates a command that only the command line has. The example's first word is its name in the registry."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def invoke(**options: Any) -> None:
            with _exiting_on_error(as_json=False):
                function(**options)

        entry = ENTRIES[example.split()[0]]
        made: click.Command = click.command(entry.name, **_texts(entry, function.__doc__ or "", example))(invoke)
        return made

    return decorate


def _texts(entry: Entry, details: str, example: str) -> dict[str, Any]:
    return {"help": f"{entry.summary}\n\n{inspect.cleandoc(details)}", "epilog": f"\b\nExample: edibatch {example}"}


def _present(request: Command[Any], context: Context, bars: Bars, as_json: bool) -> object:
    def show(result: object) -> None:
        bars.close()
        if as_json:
            print_json(result)
        else:
            print_lines(request.describe(result))

    try:
        result = request.run(context)
    except EdibatchError as error:
        if hasattr(error, "outcome"):
            show(error.outcome)
        raise
    show(result)
    return result


@contextmanager
def _exiting_on_error(as_json: bool) -> Iterator[None]:
    try:
        yield
    except EdibatchError as error:
        if as_json and not hasattr(error, "outcome"):  # An outcome has been printed, with its errors.
            print_json({"errors": error.problems})
        print_lines([str(error)], error=True)
        sys.exit(2)
    except KeyboardInterrupt:
        print_lines(["Interrupted."], error=True)
        sys.exit(_INTERRUPTED)
