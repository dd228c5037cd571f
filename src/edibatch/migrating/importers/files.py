"""Puts imported files into the workspace: all of them or none, and never over anyone's work."""

from __future__ import annotations

import hashlib
import re
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from edibatch.core.problems import Problem, UsageError
from edibatch.core.yamlfile import is_yaml

_STAMP = re.compile(r"# Imported from (.*)\. Edit freely: import leaves a changed file alone\. \(([0-9a-f]{8})\)\n")


def write_files(
    root: Path, texts: Mapping[str, str], origin: str, edits: Mapping[str, bytes] | None = None
) -> list[str]:
    """Returns those that were written. One that is there already, the same, is not.

    `edits` are the user's own files with a change, which are written last.
    """
    origin = "".join(character if character.isprintable() else "?" for character in origin)
    try:
        there = {name: _existing(root / name) for name in texts}
        changed = {name: text for name, text in texts.items() if _STAMP.sub("", there[name] or "", 1) != text}
        if taken := [name for name in changed if not _replaceable(there[name], origin)]:
            message = "is there already, and was edited or comes from another file"
            remedy = "Move or delete it, and import again. Nothing was written."
            raise UsageError(*(Problem("import-would-overwrite", message, remedy, name) for name in taken))
        # A CSV file has no comments, so it gets no stamp and is never replaced.
        contents = {
            name: ((_stamp(text, origin) if is_yaml(name) else "") + text).encode() for name, text in changed.items()
        }
        contents |= edits or {}
        _write_all({(root / name).resolve(): content for name, content in contents.items()})
    except OSError as error:
        message = f"cannot be written: {error.strerror}"
        remedy = "Check the folder's permissions and the free space. Nothing was written."
        raise UsageError(Problem("unwritable", message, remedy, str(error.filename or root))) from None
    return list(contents)


def _existing(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else None


def _stamp(text: str, origin: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    return f"# Imported from {origin}. Edit freely: import leaves a changed file alone. ({digest})\n"


def _replaceable(text: str | None, origin: str) -> bool:
    """Whether nothing is there, or just what an earlier import of the same file wrote."""
    return text is None or text.startswith(_stamp(text.partition("\n")[2], origin))


def _write_all(contents: Mapping[Path, bytes]) -> None:
    """Writes every file under a temporary name before it renames any, so that a full disk changes nothing."""
    with ExitStack() as undo:
        staged = {path: path.with_name(f".{path.name}.importing") for path in contents}
        for path, content in contents.items():
            for folder in reversed([folder for folder in path.parents if not folder.exists()]):
                folder.mkdir()
                undo.callback(_remove_if_empty, folder)
            undo.callback(staged[path].unlink, missing_ok=True)
            staged[path].write_bytes(content)
            if path.exists():
                shutil.copymode(path, staged[path])
        for path, temporary in staged.items():
            is_new = not path.exists()
            temporary.replace(path)
            if is_new:
                undo.callback(path.unlink)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
