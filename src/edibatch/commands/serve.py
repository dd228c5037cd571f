"""The passes of `serve`. The command line adds the HTTP API and the console."""

from __future__ import annotations

from threading import Event

from edibatch.commands.context import Context
from edibatch.runtime.service import Service


def serve(context: Context, stop: Event) -> None:
    """Returns once `stop` is set and the work in hand is committed."""
    Service(context.runtime, stop).run()
