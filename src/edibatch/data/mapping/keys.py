"""The text of a document's key."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.data.expression.faults import holds_reserved
from edibatch.data.mapping.tables import Loaded, cell
from edibatch.data.sources import Column, fold

UNUSABLE = "(no key) "
"""Begins the key of a row whose own cannot be used. A digest of the row follows."""


class Key(NamedTuple):
    sql: str
    """Over the source's table."""
    fault: Problem
    """Of a document whose key begins with UNUSABLE."""


def joined_keys(parts: Sequence[Sequence[str | None]]) -> list[str]:
    """The keys that have these columns of parts, written as `key_of` writes them."""
    texts = [[(part or "").strip() for part in column] for column in parts]
    if len(texts) == 1:
        return texts[0]
    return [
        "/".join(part.replace("\\", "\\\\").replace("/", "\\/") for part in row) for row in zip(*texts, strict=True)
    ]


def key_of(columns: Sequence[Column], table: Loaded, read: Collection[str]) -> Key:
    """`read` names the columns that the map may read, which tell one row without a key from another."""
    parts = [table.tidy(column) for column in columns]
    if len(parts) > 1:
        parts = [rf"replace(replace({part}, '\', '\\'), '/', '\/')" for part in parts]
    text = " || '/' || ".join(parts)
    usable = f"length({text}) <= {limits.KEY_CHARACTERS}" + ("" if table.clean else f" AND NOT {holds_reserved(text)}")
    cells = [cell(column) for name in sorted(set(map(fold, read))) if (column := table.column(name))]
    digest = "left(sha1(concat(" + ", chr(1), ".join(cells or ["''"]) + ")), 16)"
    names = " or ".join(column.name for column in columns)
    message = f"the key {names} is empty, is over {limits.KEY_CHARACTERS} characters, or holds a control character"
    fault = Problem("unusable-key", message, "Correct the row and run again.")
    if not table.answer(f"bool_or(({usable}) IS NOT TRUE)"):
        return Key(text, fault)
    return Key(f"CASE WHEN {usable} THEN {text} ELSE '{UNUSABLE}' || {digest} END", fault)
