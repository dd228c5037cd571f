"""The command line. It parses, calls the Workspace method of the same name, and prints."""

import gc

from edibatch.cli import files, repairing, running, serving, upkeep, watching
from edibatch.cli.app import app

__all__ = ["files", "main", "repairing", "running", "serving", "upkeep", "watching"]


def main() -> None:
    # Chunks are millions of small objects and no cycles, which the collector would walk again and again.
    gc.set_threshold(100_000)
    app(prog_name="edibatch")
