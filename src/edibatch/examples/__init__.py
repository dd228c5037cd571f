"""Working workspaces for `init` to write."""

from edibatch.examples.writing import DEFAULT, names, write

__all__ = ["DEFAULT", "names", "write"]
