"""Writes BizTalk's filters as SQL."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from edibatch.migrating.biztalk.filters import EXISTS, RECEIVE_PORT, condition
from edibatch.migrating.importers.agreements.model import Filter, Statement

PARTY_NAME, BATCH_NAME, BATCH_ID = "edi.destinationpartyname", "edi.batchname", "edi.batchid"
_OF_BATCHING = (PARTY_NAME, BATCH_NAME, BATCH_ID, "edi.tobebatched", "edi.batchencodingtype", "edi.destinationpartyid")
"""What a send port asks in order to get a released batch. Here the port's partner and batch say that."""
_OPERATORS = {
    "=": ("0", "==", "=", "equals", "equal"),
    "<": ("1", "<", "lessthan"),
    "<=": ("2", "<=", "lessthanorequals", "lessthanequalto"),
    ">": ("3", ">", "greaterthan"),
    ">=": ("4", ">=", "greaterthanorequals", "greaterthanequalto"),
    "<>": ("5", "!=", "<>", "notequals", "notequal"),
    EXISTS: ("6", "exists"),
}


class UntranslatableError(Exception):
    """A filter asks what no document here can answer."""


def required_values(filter_: Filter, name: str) -> list[str]:
    """The values that any of its groups asks the property to equal."""
    statements = (each for group in filter_ for each in group if each.property.lower() == name)
    return [each.value for each in statements if each.operator.lower() in _OPERATORS["="]]


def about_documents(filter_: Filter) -> Filter:
    """Its groups that ask for single documents, not for released batches."""
    return [group for group in filter_ if group and not any(each.property.lower() in _OF_BATCHING for each in group)]


def as_sql(filter_: Filter, inboxes: Mapping[str, Sequence[str]]) -> str:
    """`inboxes` are those of each receive port. No statement is ever left out, since the rest would match too much."""
    groups = [" and ".join(_condition(each, inboxes) for each in group) for group in filter_ if group]
    return " or ".join(f"({group})" if len(groups) > 1 and " and " in group else group for group in groups)


def as_written(filter_: Filter) -> str:
    """For a note."""
    groups = (" and ".join(f"{each.property} {_operator(each)} {each.value}".strip() for each in g) for g in filter_)
    return " or ".join(groups) or "empty"


def _operator(statement: Statement) -> str:
    spelled = statement.operator.lower().replace(" ", "")
    return next((sql for sql, spellings in _OPERATORS.items() if spelled in spellings), statement.operator)


def _condition(statement: Statement, inboxes: Mapping[str, Sequence[str]]) -> str:
    operator, value = _operator(statement), statement.value
    values = inboxes.get(value, [value]) if statement.property.lower() == RECEIVE_PORT else [value]
    conditions = [sql for each in values if (sql := condition(statement.property, operator, each))]
    if operator not in _OPERATORS or not conditions:
        raise UntranslatableError(f"{statement.property} {operator} {value}")
    joined = (" or " if operator == "=" else " and ").join(conditions)
    return f"({joined})" if len(conditions) > 1 else joined
