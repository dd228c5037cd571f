"""Between SQL text and DuckDB's parse tree. Only this module sends a user's own text to DuckDB."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from edibatch.core import limits
from edibatch.core.problems import ConfigError, Problem
from edibatch.data.expression.connection import ask, literal

Node = dict[str, Any]

_REFUSED = {
    "SUBQUERY": "a subquery",
    "WINDOW": "a window function",
    "STAR": "*",
    "PARAMETER": "a parameter",
    "POSITIONAL_REFERENCE": "a column's number",
    "DEFAULT": "DEFAULT",
}
_UNIQUE_CALL = re.compile(r"""(?P<other>'[^']*'|"[^"]*"|--.*|/\*[^*]*\*/)|\bunique(?=\s*\()""", re.IGNORECASE)
"""SQL reserves the word, so as a function's name it must be quoted. Texts, names and comments are passed over."""
CLOCK_NAMES = {"current_date": "DATE", "current_timestamp": "TIMESTAMP", "localtimestamp": "TIMESTAMP"}
"""SQL's words for the present, each with its type. Like the functions below, they stand for a map's `now`."""
CLOCK_FUNCTIONS = {
    **dict.fromkeys(("today", "current_date"), "DATE"),
    **dict.fromkeys(("now", "get_current_timestamp", "transaction_timestamp", "current_localtimestamp"), "TIMESTAMP"),
    **dict.fromkeys(("get_current_time", "current_localtime"), "TIME"),
}


def parse(text: str) -> Node:
    """One expression. The tree is shared, and must not be changed."""
    try:
        select = _select("SELECT ", text)
    except ConfigError:
        # Alone, an SQL word such as `desc` or `order` can only be a column.
        if text.isidentifier():
            return reference(text)
        raise
    if select["modifiers"] or len(select["select_list"]) != 1 or select["select_list"][0]["alias"]:
        raise _bad_sql(text, "it must be one expression")
    node: Node = select["select_list"][0]
    return node


def parse_order(text: str) -> list[Node]:
    """What follows ORDER BY: for each term its `expression`, its direction as `type`, and its `null_order`."""
    modifiers = _select("SELECT 1 ORDER BY ", text)["modifiers"]
    if len(modifiers) != 1:
        raise _bad_sql(text, "it must be expressions, each with an optional desc")
    terms: list[Node] = modifiers[0]["orders"]
    return terms


def _quoted(found: re.Match[str]) -> str:
    return found["other"] or '"unique"'


@lru_cache(maxsize=8192)
def _select(lead: str, text: str) -> Node:
    if len(text) > limits.EXPRESSION_CHARACTERS:
        raise _too_large(f"{limits.EXPRESSION_CHARACTERS:,} characters")
    try:
        tree = _serialize(f"{lead}{_UNIQUE_CALL.sub(_quoted, text)}\n")
    except RecursionError:
        raise _too_large(f"{limits.EXPRESSION_NESTING} levels") from None
    if tree["error"]:
        raise _bad_sql(text, tree["error_message"].partition("\n")[0])
    select: Node = tree["statements"][0]["node"]
    clauses = ("where_clause", "group_expressions", "having", "qualify", "sample")
    plain = len(tree["statements"]) == 1 and select.get("from_table", {}).get("type") == "EMPTY"
    if not plain or any(map(select.get, clauses)):
        raise _bad_sql(text, "it must be one expression")
    nodes = list(children(select))
    for _ in range(limits.EXPRESSION_NESTING):
        if refused := next((_REFUSED[node["class"]] for node in nodes if node["class"] in _REFUSED), None):
            raise _bad_sql(text, f"{refused} is not allowed here")
        if not (nodes := [child for node in nodes for child in children(node)]):
            return select
    raise _too_large(f"{limits.EXPRESSION_NESTING} levels")


def _serialize(statement: str) -> Node:
    tree: Node = json.loads(ask(f"SELECT json_serialize_sql({literal(statement)})")[0][0])
    return tree


def _bad_sql(text: str, reason: str) -> ConfigError:
    remedy = "Text goes in 'single quotes'. A name that is an SQL word, or holds a space, goes in \"double quotes\"."
    return ConfigError(Problem("bad-expression", f"`{text}` is not a valid expression: {reason}", remedy))


def _too_large(limit: str) -> ConfigError:
    return ConfigError(Problem("too-large", f"the expression is past the limit of {limit}", "Simplify it."))


def children(tree: Any) -> Iterator[Node]:
    """The expressions directly inside a node, in the order that `substitute` meets them."""
    for item in tree.values() if isinstance(tree, dict) else tree:
        if _is_expression(item):
            yield item
        elif _holds_expressions(item):
            yield from children(item)


def substitute(tree: Any, change: Callable[[Node], Node]) -> Any:
    """A copy of a node, with each expression directly inside it changed."""

    def copy(item: Any) -> Any:
        return change(item) if _is_expression(item) else substitute(item, change) if _holds_expressions(item) else item

    if isinstance(tree, dict):
        return {key: 0 if key.startswith("query_location") else copy(item) for key, item in tree.items()}
    return [copy(item) for item in tree]


def _is_expression(item: Any) -> bool:
    return isinstance(item, dict) and item.get("class", "TYPE") != "TYPE"


def _holds_expressions(item: Any) -> bool:
    return isinstance(item, list) or (isinstance(item, dict) and "class" not in item)


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def names(node: Node) -> Iterator[tuple[str, ...]]:
    """The names that an expression uses, each as its dotted parts. A lambda's own parameters are not among them."""
    if node["class"] == "COLUMN_REF":
        yield tuple(node["column_names"])
    elif node["class"] == "LAMBDA":
        own = {name[0].lower() for name in names(node["lhs"])}
        yield from (name for name in names(node["expr"]) if name[0].lower() not in own)
    else:
        for child in children(node):
            yield from names(child)


def function_name(node: Node) -> str:
    return str(node.get("function_name", "")).lower()


def reads_clock(node: Node) -> bool:
    """Whether this node, apart from those within it, gives the present date or time."""
    name = ".".join(node.get("column_names", ())).lower()
    return name in ("now", *CLOCK_NAMES) or function_name(node) in CLOCK_FUNCTIONS or counts_from_now(node)


def counts_from_now(node: Node) -> bool:
    """Whether it is `age(date)` or `ago(interval)`, each of which subtracts its argument from the present."""
    return function_name(node) in ("age", "ago") and len(arguments(node)) == 1


def arguments(node: Node) -> list[Node]:
    return [argument["expression"] for argument in node["arguments"]]


def text_constant(node: Node) -> str | None:
    constant = node.get("literal", {})
    return constant["text"] if constant.get("kind") == "STRING" else None


class LookupCall(NamedTuple):
    source: str
    keys: list[str]
    result: str


def lookup_call(given: Sequence[Node]) -> LookupCall | None:
    """What the arguments of `lookup` name. None unless the first three are quoted text, or the second a list."""
    if len(given) < 3:
        return None
    is_list = function_name(given[1]) == "list_value" or given[1]["type"] == "ARRAY_CONSTRUCTOR"
    nodes = [given[0], *(children(given[1]) if is_list else [given[1]]), given[2]]
    texts = [text for node in nodes if (text := text_constant(node))]
    return LookupCall(texts[0], texts[1:-1], texts[-1]) if len(texts) == len(nodes) > 2 else None


def reference(name: str) -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": "", "column_names": [name]}


def unparse(node: Node) -> str:
    return _unparse(json.dumps(node))


@lru_cache(maxsize=8192)
def _unparse(node: str) -> str:
    statement = json.dumps({"error": False, "statements": [{"node": {**_select("SELECT ", "1"), "select_list": [0]}}]})
    statement = statement.replace('"select_list": [0]', f'"select_list": [{node}]')
    return str(ask(f"SELECT json_deserialize_sql({literal(statement)})")[0][0]).removeprefix("SELECT ")


def replace_names(sql: str, pattern: str, change: Callable[[str], str]) -> str:
    """Changes the names that match, but nothing inside quoted text."""
    return re.sub(rf"'[^']*'|\b({pattern})\b", lambda match: change(match[1]) if match[1] else match[0], sql)
