"""The program: its own options, and its commands in the order that --help lists them."""

from __future__ import annotations

import io
import sys
from pathlib import Path

import click

from edibatch.interfaces.cli import query_commands, repairing, sending, serving, setting_up, upkeep

_SECTIONS = {
    "Setting up": [setting_up.init, setting_up.check, setting_up.render, setting_up.import_, serving.demo],
    "Sending": [sending.run, serving.serve, sending.submit, sending.release, sending.start, sending.stop],
    "Looking": [
        query_commands.status,
        query_commands.documents,
        query_commands.trace,
        query_commands.validate,
        query_commands.show,
    ],
    "Repairs": [repairing.resume, repairing.discard, repairing.resend, repairing.settle, repairing.numbers],
    "Upkeep": [upkeep.verify, upkeep.backup, upkeep.restore, upkeep.move, upkeep.purge],
}


class _Sectioned(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:{width}}", each.get_short_help_str(limit=100)) for each in commands])


@click.group(
    cls=_Sectioned,
    commands=[each for commands in _SECTIONS.values() for each in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Start with `edibatch init DIR`. `edibatch COMMAND --help` shows an example.",
)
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
    if isinstance(sys.stdout, io.TextIOWrapper):  # PYTHONUNBUFFERED would cost a listing a system call for each line.
        sys.stdout.reconfigure(write_through=False)
