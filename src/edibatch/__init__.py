"""Trades X12, EDIFACT and custom EDI: documents in as rows, and rows out as validated interchanges."""

from edibatch.core.problems import ConfigError, EdibatchError, InputError, LedgerError, Problem, UsageError
from edibatch.interfaces.python import Workspace

__all__ = ["ConfigError", "EdibatchError", "InputError", "LedgerError", "Problem", "UsageError", "Workspace"]
