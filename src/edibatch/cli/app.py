"""What every command shares: the workspace option, --json, progress bars, errors and the exit status."""

from __future__ import annotations

import functools
import io
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from edibatch import EdibatchError, Workspace
from edibatch.cli.output import print_json, print_lines
from edibatch.cli.progress import progress_bars

Command = Callable[..., Any]


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option(
    "-C",
    "folder",
    default=".",
    metavar="WORKSPACE",
    type=click.Path(file_okay=False, path_type=Path),
    help="The workspace, if it is not this folder.",
)
@click.version_option(package_name="edibatch")
def app(folder: Path) -> None:
    """Rows and files in; validated, batched, numbered X12, EDIFACT and custom EDI out.

    Exit status 0: done. 1: done, but something needs attention. 2: wrong usage, configuration or unreadable input.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A Windows pipe cannot encode every name.
            stream.reconfigure(errors="backslashreplace")


def command(
    example: str, describe: Callable[[Any], Iterable[str]] | None = None, name: str | None = None
) -> Callable[[Command], click.Command]:
    """Makes a command of a function that takes the workspace first.

    With `describe`, the function returns a result, which is printed through it or, under --json, as it is.
    """

    def decorate(function: Command) -> click.Command:
        def show(result: Any, as_json: bool) -> None:
            if as_json:
                print_json(result)
            elif describe:
                print_lines(describe(result))

        @functools.wraps(function)
        def invoke(as_json: bool = False, **arguments: Any) -> None:
            folder = click.get_current_context().find_root().params["folder"]
            try:
                with progress_bars() as progress, Workspace(folder, progress=progress) as workspace:
                    result = function(workspace, **arguments)
                    progress.finish()
                    if describe:
                        show(result, as_json)
            except EdibatchError as error:
                if outcome := getattr(error, "outcome", None):
                    show(outcome, as_json)
                elif as_json:
                    print_json({"errors": error.problems})
                print_lines([str(error)], error=True)
                sys.exit(2)
            sys.exit(getattr(result, "exit_status", 0))

        made = app.command(name, epilog=f"\b\nExample: edibatch {example}")(invoke)
        if describe:
            made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
        return made

    return decorate
