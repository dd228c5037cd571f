"""Printing."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from edibatch.core.json_output import to_json

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_lines(lines: Iterable[str], *, error: bool = False) -> None:
    """Prints lines with their control characters spelled out, so that a document's text cannot steer the terminal."""
    stream = sys.stderr if error else sys.stdout
    stream.writelines(f"{line if line.isprintable() else _CONTROL.sub(_spelled, line)}\n" for line in lines)
    stream.flush()


def _spelled(control: re.Match[str]) -> str:
    return ascii(control[0])[1:-1]


def print_json(result: Any) -> None:
    """One object, or for a listing one object a line."""
    print_lines(map(to_json, result if isinstance(result, list | Iterator) else [result]))
