"""The commands that help to write a workspace. None touches the ledger."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from edibatch import Workspace
from edibatch.interfaces.cli import formatting, names
from edibatch.interfaces.cli.command import close_bars, command, workspace_folder
from edibatch.interfaces.cli.output import print_json, print_lines, table


def _list_examples(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        from edibatch import examples

        print_lines(table(["EXAMPLE", "SHOWS"], examples.names().items()))
        context.exit()


@command("init shop --example 856")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--example",
    metavar="NAME",
    shell_complete=names.examples,
    help="Which one to write. The default sends purchase orders.",
)
@click.option(
    "--list", is_flag=True, is_eager=True, expose_value=False, callback=_list_examples, help="List the examples."
)
def init(_: Workspace, folder: Path, example: str | None) -> None:
    """Write a working workspace."""
    folder = workspace_folder(click.get_current_context()) / folder
    Workspace(folder).init(example)
    typed = f'"{folder}"' if " " in str(folder) else folder
    print_lines(
        [
            f"Wrote a workspace to {folder}. Its README.md says what to try, starting with:",
            f"  edibatch -C {typed} run --flush",
        ]
    )


@command("check", formatting.findings)
def check(workspace: Workspace) -> object:
    """Find every mistake in the configuration, maps and schemas."""
    return workspace.check()


@command("render purchase-order --partner acme -o orders.edi")
@click.argument("map", shell_complete=names.maps)
@click.option(
    "--partner",
    metavar="NAME",
    shell_complete=names.partners,
    help="Only this partner's documents, with its delimiters and schemas.",
)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A file, in place of standard output."
)
@click.option("--against", type=click.Path(path_type=Path), help="Show the differences from what another system sent.")
@click.option("--json", "summary", is_flag=True, help="Print JSON.")
def render(
    workspace: Workspace, map: str, partner: str | None, output: Path | None, against: Path | None, summary: bool
) -> object:
    """Check a map's documents and write them without an envelope.

    It stores nothing and draws no numbers.
    """
    to_stdout = not (output or against or summary)
    if to_terminal := to_stdout and sys.stdout.isatty():
        close_bars()
    result = workspace.render(map, partner, sys.stdout.buffer if to_stdout else output, against=against)
    close_bars()
    if summary:
        print_json(result)
    else:
        sys.stdout.flush()
        if to_terminal:
            print_lines([""])
        print_lines(formatting.rendering(result), error=to_stdout)
    return result


@command("import d96a.zip --type ORDERS", formatting.imported)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--type", "types", multiple=True, metavar="TYPE", help="Of a UN directory, only this message.")
def import_(workspace: Workspace, file: Path, types: tuple[str, ...]) -> object:
    """Convert a BizTalk XSD, a UN directory zip or an edimap."""
    return workspace.import_(file, types)
