"""The one door to the engine. The command line, the HTTP API and the console are thin over it."""

from edibatch.workspace.workspace import Workspace

__all__ = ["Workspace"]
