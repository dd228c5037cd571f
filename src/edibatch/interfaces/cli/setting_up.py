"""`init`, which writes a workspace where there is none, and `render`'s use of standard output."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edibatch.commands import init as examples
from edibatch.commands.context import Context
from edibatch.commands.wording import table
from edibatch.interfaces.cli.command import own_command
from edibatch.interfaces.cli.output import print_json, print_lines
from edibatch.interfaces.cli.parameters import completer, workspace_folder
from edibatch.interfaces.cli.progress import Bars

if TYPE_CHECKING:
    from edibatch.commands.render import Render


def _list_examples(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        print_lines(table(["EXAMPLE", "SHOWS"], examples.names().items()))
        context.exit()


@own_command("init shop --example 856")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--example",
    metavar="NAME",
    shell_complete=completer(lambda _: examples.names()),
    help="Which one to write. The default sends purchase orders.",
)
@click.option(
    "--list", is_flag=True, is_eager=True, expose_value=False, callback=_list_examples, help="List the examples."
)
def init(folder: Path, example: str | None) -> None:
    folder = workspace_folder() / folder
    examples.init(folder.absolute(), example)
    typed = f'"{folder}"' if " " in str(folder) else folder
    print_lines(
        [
            f"Wrote a workspace to {folder}. Its README.md says what to try, starting with:",
            f"  edibatch -C {typed} run --flush",
        ]
    )


def present_render(request: Render, context: Context, bars: Bars, as_json: bool) -> object:
    """Runs `render`. With no other place for the documents, they go to standard output, and the summary to error."""
    to_stdout = not (request.output or request.against or as_json)
    to_terminal = to_stdout and sys.stdout.isatty()
    if to_terminal:
        bars.close()
    result = (replace(request, output=sys.stdout.buffer) if to_stdout else request).run(context)
    bars.close()
    if as_json:
        print_json(result)
        return result
    sys.stdout.flush()
    if to_terminal:
        print_lines([""])
    print_lines(request.describe(result), error=to_stdout)
    return result
