"""BizTalk's filter expressions, as SQL over our own properties."""

from __future__ import annotations

import re
from collections.abc import Container

from edibatch.data.expression.connection import literal
from edibatch.edi import ENVELOPE_PROPERTIES
from edibatch.migrating.biztalk.names import acknowledgment_type, root_kind

MESSAGE_TYPE = "bts.messagetype"
RECEIVE_PORT = "bts.receiveportname"
EXISTS = "is not null"

_PROMOTED = {f"edi.{name}": name for name in ENVELOPE_PROPERTIES}
_PROMOTED |= {"edi.st01": "type", "edi.unh2_1": "type", RECEIVE_PORT: "inbox"}
_HIPAA_GUIDES = {"P": "X222|X098", "I": "X223|X096", "D": "X224|X097"}
"""The letter that ends the root of an 837 says which guide it follows."""

_TEXT = r"'(?:[^']|'')*+'"
_IN_DOUBLE_QUOTES = r'"(?:[^"]|"")*+"'
_NAME = r"(?<![\w.])(?:BTS|EDI)\.\w++"
_PARTS = re.compile(
    rf"""{_TEXT}
    | (?P<name>{_NAME}) (?: \s++(?P<exists>exists)\b
        | \s*+(?P<operator>==|!=|<>|<=|>=|[=<>])\s*+(?P<value>{_TEXT}|{_IN_DOUBLE_QUOTES}|[^\s()'"]++(?!\()) )?
    | (?: [=<>] | \b(?:i?like|in\s*+\() ) \s*+ (?P<quoted>{_IN_DOUBLE_QUOTES}(?:\s*+,\s*+{_IN_DOUBLE_QUOTES})*+)
    | {_IN_DOUBLE_QUOTES}""",
    re.IGNORECASE | re.VERBOSE,
)


def condition(name: str, operator: str, value: str) -> str | None:
    """The SQL for one statement about a promoted property, or None if no document here has that property."""
    if name.lower() == MESSAGE_TYPE:
        if operator == EXISTS:
            return f"type {EXISTS}"
        is_type = _is_message_type(value.strip())
        return {"=": is_type, "<>": is_type and f"not {is_type}"}.get(operator)
    if (ours := _PROMOTED.get(name.lower())) is None:
        return None
    if operator == EXISTS:
        return f"{ours} {EXISTS}"
    if operator not in ("=", "<>") and re.fullmatch("[0-9]+", value):
        return f"num({ours}) {operator} {value}"
    # ISA's ids are padded in BizTalk, and not here.
    return f"{ours} {operator} {literal(value.strip())}"


def _is_message_type(text: str) -> str | None:
    """The SQL for a BTS.MessageType. The namespace before the `#` only tells copies of a schema apart."""
    root = text.rpartition("#")[2]
    if type_ := acknowledgment_type(root):
        return f"(type = {literal(type_)})"
    if (kind := root_kind(root)) is None:
        return None
    # A root has five digits of an X12 version, and of an EDIFACT one no agency.
    start = kind.version[:5] if kind.version.isdecimal() else kind.version.removesuffix(":UN")
    sql = f"type = {literal(kind.type)} and version like {literal(start + '%')}"
    if kind.type == "837" and (guides := _HIPAA_GUIDES.get(root.rpartition("_")[2])):
        sql += f" and regexp_matches(version, {literal(guides)})"
    return f"({sql})"


def as_sql(text: str, declared: Container[str]) -> str:
    """A filter in which statements pasted from BizTalk may stand. `declared` has the properties, in small letters.

    What stands in double quotes after a comparison is a value, unless it names one of them.
    """

    def value_of(quoted: re.Match[str]) -> str:
        inner = _unquoted(quoted[0])
        return quoted[0] if inner.lower() in declared else literal(inner)

    def translated(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"] or ""
        if name and name.lower() not in declared:
            operator = EXISTS if match["exists"] else {"==": "=", "!=": "<>"}.get(match["operator"], match["operator"])
            is_statement = operator and value.lower() not in declared
            if is_statement and (sql := condition(name, operator, _unquoted(value))):
                return sql
            rest = re.sub(_IN_DOUBLE_QUOTES, value_of, match[0].removeprefix(name))
            return _PROMOTED.get(name.lower(), name) + rest
        if match["exists"]:
            return f"{name} {EXISTS}"
        is_bare_word = match["operator"] in ("==", "!=") and not re.fullmatch(
            "['\"].*|true|false|[0-9.]+", value.lower()
        )
        if is_bare_word and value.lower() not in declared:
            return match[0].removesuffix(value) + literal(value)
        return re.sub(_IN_DOUBLE_QUOTES, value_of, match[0]) if match["quoted"] or value[:1] == '"' else match[0]

    return _PARTS.sub(translated, text)


def _unquoted(value: str) -> str:
    return value[1:-1].replace(value[0] * 2, value[0]) if value[:1] in ("'", '"') else value
