"""Which files a source has, what they are, and whether they have changed."""

from __future__ import annotations

import glob
import hashlib
import re
import time
from functools import lru_cache
from pathlib import Path

import xxhash

from edibatch.core.file_version import FileVersion, file_version
from edibatch.data.sources.settings import Format

_FORMATS: dict[str, Format] = {
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xlsx",
    ".parquet": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xml": "xml",
}
_CLOCK_TICK_NANOSECONDS = 3_000_000_000
"""File times may be as coarse as two seconds."""


def format_of(path: Path) -> Format:
    return _FORMATS.get(path.suffix.lower(), "csv")


def is_pattern(root: Path, file: str) -> bool:
    return bool(re.search(r"[*?\[]", file)) and file_version(root / file) is None


def matching(root: Path, file: str) -> list[Path]:
    """A pattern's files in natural order (2 before 10), without hidden files and the `~$` locks that Excel leaves."""
    if not is_pattern(root, file):
        return [root / file]
    names = glob.glob(file, root_dir=root, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    names.sort(key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))
    return [path for name in names if (path := root / name).is_file() and not path.name.startswith("~$")]


def digest(path: Path) -> str | None:
    """Of the file's content, or None if it cannot be read or is being written."""
    if (before := file_version(path)) is None:
        return None
    # A file written again within one tick of the clock keeps its times, so only an older one's digest is remembered.
    now = time.time_ns()
    settled = min(abs(now - before.modified), abs(now - before.changed)) > _CLOCK_TICK_NANOSECONDS
    try:
        found = _remembered(path, before) if settled else _digest(path)
    except OSError:
        return None
    return found if file_version(path) == before else None


@lru_cache(maxsize=65536)
def _remembered(path: Path, _version: FileVersion) -> str:
    return _digest(path)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
