"""Rows and files in; validated, batched, numbered EDI interchanges out."""

from edibatch.core.problems import ConfigError, EdibatchError, InputError, LedgerError, Problem, UsageError
from edibatch.interfaces.python import Workspace

__all__ = ["ConfigError", "EdibatchError", "InputError", "LedgerError", "Problem", "UsageError", "Workspace"]
