"""Opens a text file: UTF-8, what its byte-order mark says, or what `encoding` says."""

from __future__ import annotations

import codecs
import importlib.util
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TextIO

from edibatch.core import limits
from edibatch.core.byte_order_marks import marked_encoding
from edibatch.core.documents import RESERVED
from edibatch.core.problems import InputError
from edibatch.data.sources.protocol import Request

DELIMITERS = ",;\t|"

BLANK = " \t\r\n\u00a0\x1a"
"""What an empty row may hold. Old exporters end a file with Ctrl-Z."""

ENCODING_ADVICE = "Save it as UTF-8, or set the source's `encoding:`, as in `encoding: windows-1252`."


def _private_csv() -> ModuleType:
    """Another instance of the module behind `csv`. Its limit on a cell's size is ours, and the host keeps its own."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.SOURCE_ROW_BYTES)
    return module


csv = _private_csv()


def encoding_of(path: Path, request: Request) -> str:
    with path.open("rb") as file:
        start = file.read(4)
    marked = marked_encoding(start)
    return marked or codecs.lookup(request.file_settings.encoding or "utf-8").name


@contextmanager
def open_text(path: Path, request: Request) -> Iterator[TextIO]:
    encoding = encoding_of(path, request)
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except UnicodeError:
        with path.open(encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), None)
        message = f"is not {encoding.removesuffix('-sig').upper()} text"
        raise request.error("encoding", message, ENCODING_ADVICE, line) from None


def lines_of(file: TextIO, request: Request) -> Iterator[str]:
    """Refuses a line that never ends before it fills memory."""
    for number, line in enumerate(iter(lambda: file.readline(limits.SOURCE_ROW_BYTES), ""), 1):
        if len(line) == limits.SOURCE_ROW_BYTES:
            message = f"the line is past the limit of {limits.SOURCE_ROW_BYTES // limits.MIB} MiB"
            raise request.error("too-large", message, "Check that this is the right file.", number)
        yield line


def split_lines(
    lines: Iterable[str], request: Request, delimiter: str, *, after: int = 0, padded: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells. `after` is the number of lines that came before."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = after + 1
    try:
        for cells in reader:
            yield line, [cell.strip(" ") for cell in cells] if padded else cells
            line = after + reader.line_num + 1
    except csv.Error:
        message = "a quoted value is not closed, or text follows its closing quote"
        raise request.error("bad-quoting", message, 'Within quotes, write a quote twice: "12"" pipe".', line) from None


def holds_reserved(text: bytes) -> bool:
    return any(code in text for code in RESERVED.encode())


def is_ordinary(text: bytes, delimiter: str) -> bool:
    """True only if no cell of this UTF-8 text has padding, or is an error, NULL or a number with an exponent."""
    signs = (b"#", b"+", b"NULL", b"null", b"Err:", b"\xa0", b"\t")
    # Looking for one byte takes next to no time, and often settles it.
    if any(sign[-1:] in text and sign in text for sign in signs if sign != delimiter.encode()):
        return False
    edge = rb'\r\n"' + re.escape(delimiter.encode())
    space_at_edge = rb"(?s) .(?<![^%b] [^%b])" % (edge, edge)
    return not (text.endswith(b" ") or re.search(space_at_edge, text))


def ragged(request: Request, line: int, found: int, expected: int) -> InputError:
    remedy = "Correct the row. A value that holds the delimiter or a line break needs quotes around it."
    if found < expected and not request.settings.columns:
        remedy += " For lines below the data, such as totals, set `footer:` (`where:` sees only whole rows)."
    count = f"only {found} of the {expected} columns" if found < expected else f"{found} columns, not {expected}"
    return request.error("ragged-row", f"the row has {count}", remedy, line)
