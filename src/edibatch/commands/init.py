"""`init`: writes one of the example workspaces."""

from __future__ import annotations

from pathlib import Path

from edibatch.examples import DEFAULT, names, write

__all__ = ["init", "names"]


def init(folder: Path, example: str | None) -> None:
    write(example or DEFAULT, folder)
