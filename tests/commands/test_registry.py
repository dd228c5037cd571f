"""What holds for every command, so that a new one cannot miss it."""

import inspect

import pytest

from edibatch import Workspace
from edibatch.commands.registry import ENTRIES

COMMANDS = {name: command for name, entry in ENTRIES.items() if (command := entry.load())}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_method_takes_every_option(name):
    method = getattr(Workspace, name, None) or getattr(Workspace, f"{name}_")
    assert {each.name for each in COMMANDS[name].parameters()} <= inspect.signature(method).parameters.keys()


@pytest.mark.parametrize("name", [name for name, command in COMMANDS.items() if command.routes])
def test_no_request_names_a_file_or_holds_sql(name):
    offered = [each for each in COMMANDS[name].parameters() if each.option.http]
    assert [each.name for each in offered if "Path" in repr(each.type) or each.option.metavar == "SQL"] == []
