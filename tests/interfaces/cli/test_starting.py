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


def imported_by(command, folder):
    arguments = [sys.executable, "-c", PROGRAM, *command.split()]
    return set(subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=True).stderr.split())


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
    imported = imported_by(command, local_shop.root)
    assert needed in imported
    assert imported & (NEVER | spared) == set()


def test_help_imports_no_large_library(tmp_path):
    assert imported_by("--help", tmp_path) & {"duckdb", "pydantic", "sqlalchemy"} == set()


def test_a_run_with_nothing_new_does_without_duckdb(local_shop):
    del local_shop.settings["ports"]["out"]["filter"]  # A filter is SQL, which is parsed in every pass.
    local_shop.add(1)
    local_shop.save()
    assert "duckdb" in imported_by("run", local_shop.root)
    assert "duckdb" not in imported_by("run", local_shop.root)
