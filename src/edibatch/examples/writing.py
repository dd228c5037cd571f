"""Writes an example's files into a folder."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from edibatch.core.problems import Problem, UsageError, suggestion

DEFAULT = "orders"

_WORKSPACES = Path(__file__).parent / "workspaces"
_EXAMPLES = {
    "order-to-cash": "an 850 comes in; its 997, 855, 856 and 810 go out, and are acknowledged",
    "850": "X12 purchase orders from two CSV files",
    "855": "X12 order acknowledgments from JSON with nested lines",
    "856": "X12 ship notices with shipment, order, pack and item levels, from one flat export",
    "810": "X12 invoices with allowances, freight, tax and totals",
    "846": "X12 inventory advice from a tab-separated stock list",
    "940": "X12 warehouse shipping orders from fixed-width header and detail records",
    "837p": "X12 005010 professional health care claims",
    "834": "X12 005010 benefit enrollment",
    "eancom-orders": "EDIFACT orders from CSV with semicolons and decimal commas",
    "eancom-desadv": "EDIFACT despatch advice with a packing hierarchy",
    "eancom-invoic": "EDIFACT invoices with a tax summary for each rate",
    "dvd-shop": "a custom delimited format from SQL queries",
    "biztalk-batch": "a dropped file of orders, batched and released by BizTalk's control message",
    "biztalk-routing": "one inbox's documents routed to two partners by BizTalk's properties",
}
_ALIASES = {DEFAULT: "850", "x12": "850", "edifact": "eancom-orders"}
_NEVER_REPLACED = ("README.md", ".gitignore")
"""A new repository has these, and the example works without its own."""


def names() -> dict[str, str]:
    """Every example's name, with a line on what it shows. The default comes first."""
    return {alias: f"{_EXAMPLES[name]} (the same as {name})" for alias, name in _ALIASES.items()} | _EXAMPLES


def write(name: str, folder: Path) -> None:
    """Writes an example into a folder, or nothing if the folder already has any of its files."""
    example = _ALIASES.get(name.lower(), name.lower())
    if example not in _EXAMPLES:
        raise UsageError(Problem("unknown-example", f"there is no example `{name}`", suggestion(name, names())))
    files = _files(example)
    try:
        files = {
            path: content
            for path, content in files.items()
            if path not in _NEVER_REPLACED or not (folder / path).exists()
        }
        if taken := [path for path in files if (folder / path).exists()]:
            message = f"already holds {', '.join(taken[:3])}{', ...' if taken[3:] else ''}"
            raise UsageError(Problem("already-exists", message, "Choose a new or empty folder.", str(folder)))
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with (folder / path).open("xb") as file:
                file.write(content)
    except OSError as error:
        problem = Problem("unwritable", f"cannot be written: {error.strerror}", "Choose another folder.", str(folder))
        raise UsageError(problem) from None


def _files(example: str) -> dict[str, bytes]:
    # The command line lists the examples, and should not wait for every model to be imported.
    from edibatch.examples import editor

    root, files = _WORKSPACES / example, {".gitignore": b".edibatch/\nout/\n"}
    for path in sorted(root.rglob("*.*")):
        name = path.relative_to(root).as_posix()
        files[name] = (editor.link(name) if path.suffix == ".yaml" else b"") + path.read_bytes()
        if path.suffix == ".sql":
            files[name.removesuffix(".sql") + ".db"] = _database(path.read_text(encoding="utf-8"))
    return files | editor.schema_files()


def _database(script: str) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        return database.serialize()
