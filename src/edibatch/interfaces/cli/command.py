"""What every command shares: its workspace, --json, progress bars, errors and the exit status."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from edibatch import EdibatchError, Workspace
from edibatch.interfaces.cli.output import print_json, print_lines
from edibatch.interfaces.cli.progress import Bars

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]

_INTERRUPTED = 130
"""What shells report for Ctrl+C. Click's own 1 would say that the work was done."""


def command(
    example: str, describe: Callable[[Any], Iterable[str]] | None = None
) -> Callable[[Function], click.Command]:
    """Makes a command of a function that takes the workspace first. The example's first word is its name.

    With `describe`, the function returns a result, which is printed through it or, under --json, as it is.
    """

    def show(result: Any, as_json: bool) -> None:
        if as_json:
            print_json(result)
        elif describe:
            print_lines(describe(result))

    def decorate(function: Function) -> click.Command:
        @functools.wraps(function)
        def invoke(as_json: bool = False, **arguments: Any) -> None:
            context = click.get_current_context()
            try:
                with closing(Bars()) as bars, Workspace(workspace_folder(context), progress=bars) as workspace:
                    context.obj = bars
                    result = function(workspace, **arguments)
                    bars.close()
                    show(result, as_json)
            except EdibatchError as error:
                if outcome := getattr(error, "outcome", None):
                    show(outcome, as_json)
                elif as_json:
                    print_json({"errors": error.problems})
                print_lines([str(error)], error=True)
                sys.exit(2)
            except KeyboardInterrupt:
                print_lines(["Interrupted."], error=True)
                sys.exit(_INTERRUPTED)
            sys.exit(getattr(result, "exit_status", 0))

        made = click.command(example.split()[0], epilog=f"\b\nExample: edibatch {example}")(invoke)
        if describe:
            made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
        return made

    return decorate


def workspace_folder(context: click.Context) -> Path:
    return Path(context.find_root().params["folder"] or ".")


def close_bars() -> None:
    """For a command that writes to the terminal while it works."""
    click.get_current_context().obj.close()


def together(*parameters: Decorator) -> Decorator:
    """Options and arguments that several commands share, as one decorator."""

    def decorate(function: Function) -> Function:
        for parameter in reversed(parameters):
            function = parameter(function)
        return function

    return decorate
