"""The command line. It parses, calls the Workspace method of the same name, and prints."""

from edibatch.cli import files, repairing, running, serving, upkeep, watching
from edibatch.cli.app import app

__all__ = ["files", "main", "repairing", "running", "serving", "upkeep", "watching"]


def main() -> None:
    app(prog_name="edibatch")
