"""The commands that need no workspace."""

from __future__ import annotations

from pathlib import Path

import click

from edibatch import Workspace
from edibatch.cli import describing
from edibatch.cli.app import command
from edibatch.cli.output import print_lines, table


def _list_examples(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted:
        from edibatch import examples

        print_lines(table(["EXAMPLE", "SHOWS"], examples.names().items()))
        context.exit()


@command("init shop --example 856")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--example", metavar="NAME", help="Which one to write. The default sends purchase orders.")
@click.option(
    "--list", is_flag=True, is_eager=True, expose_value=False, callback=_list_examples, help="List the examples."
)
def init(workspace: Workspace, folder: Path, example: str | None) -> None:
    """Write a working workspace."""
    Workspace(workspace.root / folder).init(example)
    print_lines(
        [
            f"Wrote a workspace to {folder}. Its README.md says what to try, starting with:",
            f"  edibatch -C {folder} run --flush",
        ]
    )


@command("validate orders.edi --schema acme-850", describing.validation)
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@click.option("--schema", help="A schema's name in schemas/, or its file.")
def validate(workspace: Workspace, files: tuple[Path, ...], schema: str | None) -> object:
    """Check any EDI file."""
    return workspace.validate(files, schema=schema)


@command("show orders.edi", lambda lines: lines)
@click.argument("file", type=click.Path(path_type=Path))
def show(workspace: Workspace, file: Path) -> object:
    """Print any EDI file, one segment a line."""
    return workspace.show(file)


@command("import d96a.zip --type ORDERS", describing.imported, name="import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--type", "types", multiple=True, help="Of a UN directory, only this message.")
def import_(workspace: Workspace, file: Path, types: tuple[str, ...]) -> object:
    """Convert a BizTalk XSD, a UN directory zip or an edimap."""
    return workspace.import_(file, types)
