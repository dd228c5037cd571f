"""The program: its own options, and its commands in the order that --help lists them."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from edibatch.commands.registry import ENTRIES, SECTIONS
from edibatch.interfaces.cli import serving, setting_up
from edibatch.interfaces.cli.command import make_command

_OWN = {"init": setting_up.init, "serve": serving.serve, "demo": serving.demo}
_PRESENTERS = {"render": setting_up.present_render}


class _Commands(Mapping[str, click.Command]):
    """Makes a command when it is looked up, so that none pays for importing another."""

    def __getitem__(self, name: str) -> click.Command:
        entry = ENTRIES[name]
        command = entry.load()
        return _OWN[name] if command is None else make_command(entry, command, _PRESENTERS.get(name))

    def __iter__(self) -> Iterator[str]:
        return iter(ENTRIES)

    def __len__(self) -> int:
        return len(ENTRIES)


class _Program(click.Group):
    """Lists and completes the commands from the registry alone."""

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, ENTRIES))
        for title, entries in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:{width}}", each.summary) for each in entries])

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        """Takes --env after the command's name too."""
        for index, word in enumerate(takewhile(lambda word: word != "--", args)):
            if word.partition("=")[0] == "--env":
                end = index + (1 if "=" in word else 2)
                if end <= len(args):
                    return super().parse_args(context, [*args[index:end], *args[:index], *args[end:]])
        return super().parse_args(context, args)

    def shell_complete(self, context: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in sorted(ENTRIES) if name.startswith(incomplete)]
        commands = [CompletionItem(name, help=ENTRIES[name].summary) for name in names]
        return commands + click.Command.shell_complete(self, context, incomplete)


@click.group(
    cls=_Program,
    commands=_Commands(),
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
@click.option("--env", metavar="NAME", help="Lay edibatch.NAME.yaml over the rest. Default: EDIBATCH_ENV.")
@click.version_option(package_name="edibatch")
def app(folder: Path, env: str | None) -> None:
    """Trades X12, EDIFACT and custom EDI: documents in as rows, and rows out as validated interchanges.

    Exit status 0: done. 1: done, but something needs attention. 2: wrong usage, configuration or unreadable input.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A Windows pipe cannot encode every name.
            stream.reconfigure(errors="backslashreplace")
    if isinstance(sys.stdout, io.TextIOWrapper):  # PYTHONUNBUFFERED would cost a listing a system call for each line.
        sys.stdout.reconfigure(write_through=False)
