"""Finds the function calls in an XPath 1.0 expression, and rewrites their arguments."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

_NAME = r"[^\W\d][\w.-]*+(?::[^\W\d][\w.-]*+)?+"
_TOKEN = re.compile(rf"""'[^']*'|"[^"]*"|(?P<function>{_NAME})\s*\(|\$?{_NAME}|.""", re.DOTALL)
_NO_FUNCTIONS = ("and", "or", "div", "mod", "node", "text", "comment", "processing-instruction")
"""The operators and node tests, which a bracket may follow too."""


@dataclass
class _Bracket:
    """One that is open, with the text so far of each argument."""

    opening: str
    function: str | None
    arguments: list[str]


def function_names(expression: str) -> list[str]:
    """With their prefixes."""
    names = (token["function"] for token in _TOKEN.finditer(expression))
    return [name for name in names if name and name not in _NO_FUNCTIONS]


def with_arguments(expression: str, rewrite: Callable[[str, list[str]], list[str]]) -> str:
    """`rewrite` is given each call's function and arguments, inner calls first. The expression must be valid."""
    brackets = [_Bracket("", None, [""])]
    for token in _TOKEN.finditer(expression):
        text = token[0]
        if token["function"] or text in ("(", "["):
            brackets.append(_Bracket(text, token["function"], [""]))
        elif text == ",":
            brackets[-1].arguments.append("")
        elif text in (")", "]") and len(brackets) > 1:
            closed = brackets.pop()
            arguments = rewrite(closed.function, closed.arguments) if closed.function else closed.arguments
            brackets[-1].arguments[-1] += closed.opening + ",".join(arguments) + text
        else:
            brackets[-1].arguments[-1] += text
    return ",".join(brackets[0].arguments)
