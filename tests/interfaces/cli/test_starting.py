"""Imports are most of a short command's time, so each command leaves alone what it has no use for."""

import subprocess
import sys

import pytest

PROGRAM = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from edibatch.interfaces.cli import main
main()
"""
NEVER = {"alembic", "fastapi", "pandas", "rich", "sqlalchemy.dialects.postgresql"}


@pytest.mark.parametrize(
    ("command", "needed", "spared"),
    [
        ("run", "duckdb", set()),
        ("status", "sqlalchemy", {"duckdb", "edibatch.edi.schema"}),
        ("render order", "duckdb", set()),
    ],
)
def test_a_command_imports_only_what_it_needs(local_shop, command, needed, spared):
    local_shop.add(1)
    local_shop.save()
    arguments = [sys.executable, "-c", PROGRAM, *command.split()]
    imported = set(
        subprocess.run(arguments, cwd=local_shop.root, capture_output=True, text=True, check=True).stderr.split()
    )
    assert needed in imported
    assert imported & (NEVER | spared) == set()


def test_help_imports_no_large_library():
    printed = subprocess.run([sys.executable, "-c", PROGRAM, "--help"], capture_output=True, text=True, check=True)
    assert set(printed.stderr.split()) & {"duckdb", "pydantic", "sqlalchemy"} == set()
