"""Help, completion, progress and Ctrl+C."""

import io
import shlex
import sys
import time
from contextlib import closing

import click
import pytest
from click.testing import CliRunner

from edibatch.interfaces.cli import progress
from edibatch.interfaces.cli.app import app


@pytest.mark.parametrize("name", app.commands)
def test_help_explains_each_option_and_its_example_parses(name):
    command = app.commands[name]
    assert all(each.help for each in command.params if isinstance(each, click.Option))
    example = CliRunner().invoke(app, [name, "--help"]).stdout.partition("Example: ")[2]
    program, typed, *arguments = shlex.split(example)
    assert (program, typed) == ("edibatch", name)
    assert command.make_context(name, arguments).args == []


def test_help_gives_each_command_one_whole_line():
    lines = CliRunner().invoke(app, ["--help"], terminal_width=78).stdout.splitlines()
    for name in app.commands:
        [line] = [line for line in lines if line.startswith(f"  {name} ")]
        assert line.endswith(".") and not line.endswith("...")


def completions(typed):
    words = typed.split(" ")
    asked = {"_EDIBATCH_COMPLETE": "bash_complete", "COMP_WORDS": f"edibatch {typed}", "COMP_CWORD": str(len(words))}
    result = CliRunner().invoke(app, env=asked, prog_name="edibatch", catch_exceptions=False)
    return [line.removeprefix("plain,") for line in result.stdout.split()]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sta", ["start", "status"]),
        ("run --fl", ["--flush"]),
        ("run ", ["order"]),
        ("release o", ["orders"]),
        ("release x", []),
        ("render order --partner ", ["acme"]),
        ("resend 1 --port ", ["out"]),
        ("documents --state d", ["delivered", "discarded"]),
        ("init --list --example 85", ["850", "855", "856"]),
        ("validate ", ["file,"]),
        ("-C maps release ", []),
        ("-C maps/.. numbers ", ["acme"]),
    ],
)
def test_completion_offers_the_workspaces_names_and_makes_no_ledger(local_shop, monkeypatch, typed, offered):
    local_shop.save()
    monkeypatch.chdir(local_shop.root)
    assert completions(typed) == offered
    assert not (local_shop.root / "ledger.id").exists()


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_shows_each_steps_count(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with closing(progress.Bars()) as bars:
        bars("[invoice]", 1000)
        bars("[invoice]", 500)
        deadline = time.monotonic() + 30
        while "1,500 documents" not in terminal.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert "[invoice]" in terminal.getvalue() and "1,500 documents" in terminal.getvalue()


def test_an_interrupted_command_does_not_exit_as_if_it_were_done(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("edibatch.commands.run.Run.run", interrupt)
    result = CliRunner().invoke(app, ["run"])
    assert (result.exit_code, result.stderr) == (130, "Interrupted.\n")


def test_the_command_that_init_suggests_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suggested = CliRunner().invoke(app, ["-C", "work", "init", "my shop"]).stdout.splitlines()[-1]
    assert "delivered" in CliRunner().invoke(app, shlex.split(suggested)[1:]).stdout
