"""The command line. It parses a request, runs it, and prints the result."""

import gc
import os
import sys
import threading
from contextlib import suppress

from edibatch.interfaces.cli.app import app


def main() -> None:
    """Runs a command in a process of its own, so it may set what a library must leave to its caller."""
    # Imports make some 150,000 objects that all stay, and chunks are millions more with no cycles among them.
    gc.set_threshold(250_000)
    # Mapping, compressing and delivering each need the interpreter for moments between long calls that do not.
    sys.setswitchinterval(0.001)
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    try:
        app(prog_name="edibatch")
    except SystemExit as ending:
        # `serve` may leave behind a thread that hangs. One that wakes inside DuckDB while Python shuts down aborts.
        if any(thread.daemon for thread in threading.enumerate()) and isinstance(ending.code, int):
            with suppress(OSError):
                sys.stderr.flush()
                sys.stdout.flush()
            os._exit(ending.code)
        raise
    finally:
        # The command has closed what it opened. Collecting the modules on the way out takes a fifth of a short run.
        gc.freeze()
