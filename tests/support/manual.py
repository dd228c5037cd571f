"""Follows a page of the manual as its reader would."""

import re
import shlex
import shutil
from pathlib import Path

from click.testing import CliRunner

from edibatch.interfaces.cli.app import app

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def follow(text):
    """In the current folder, saves each block that the text says to save, and runs each `console` block.

    What a command prints must be what the page shows, where a line of `...` stands for any lines.
    """
    end = 0
    for block in BLOCK.finditer(text):
        lead, end = text[end : block.start()], block.end()
        if block[1] == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block[2], re.MULTILINE):
                printed = _run(*shlex.split(command))
                assert re.fullmatch(re.escape(shown).replace(re.escape("...\n"), "(?s:.*)"), printed), printed
        elif names := re.findall(r"[Ss]ave\s[^`]*`([^`]+)`", lead):
            Path(names[-1]).parent.mkdir(parents=True, exist_ok=True)
            Path(names[-1]).write_text(block[2], "utf-8")


def _run(program, *arguments):
    if program == "edibatch":
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output
    paths = [Path(each) for each in arguments if not each.startswith("-")]
    _FILE_COMMANDS[program](*paths)
    return ""


def _remove(*paths):
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


_FILE_COMMANDS = {"mkdir": lambda path: path.mkdir(parents=True), "cp": shutil.copy, "mv": shutil.move, "rm": _remove}
