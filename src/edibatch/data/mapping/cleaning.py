"""SQL that drops a cell's padding, and that finds the cells in which an export left a marker in place of a value.

Cells are stored as their source has them and cleaned when a map reads them, so that cleaning changes no fingerprint.
"""

from __future__ import annotations

from collections.abc import Collection

from edibatch.data.expression.connection import literal
from edibatch.data.sources import PADDING

_SPREADSHEET_ERROR = r"#(N/?[ABDV]|GETTING_DATA|[¡¿]?\p{Lu}[\p{Lu}/0.]+[!?]|##+)|Err:\d{3}"
"""Such as #N/A, #DIV/0! and the ##### of a narrow column, in English or translated, from Excel or LibreOffice."""
_CUT_NUMBER = r"-?\d([.,]\d+)?[eE]\+\d+"
_MARKER = f"{_SPREADSHEET_ERROR}|{_CUT_NUMBER}|NULL|null"


def is_padded(text: str) -> str:
    return "(" + " OR ".join(f"{end}({text}, '{each}')" for each in PADDING for end in ("prefix", "suffix")) + ")"


def unpadded(text: str) -> str:
    return f"CASE WHEN {is_padded(text)} THEN nullif(trim({text}, '{PADDING}'), '') ELSE {text} END"


def without(text: str, nulls: Collection[str]) -> str:
    """The text, or null if it is one of `nulls`."""
    if not nulls:
        return text
    return f"CASE WHEN trim({text}, '{PADDING}') NOT IN ({', '.join(map(literal, nulls))}) THEN {text} END"


def is_marker(text: str) -> str:
    """Whether the text is a spreadsheet's error, NULL, or a number that a spreadsheet cut short."""
    return f"regexp_full_match({text}, '[{PADDING}]*({_MARKER})[{PADDING}]*')"
