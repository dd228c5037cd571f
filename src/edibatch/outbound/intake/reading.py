"""Opens a file of EDI or of BizTalk's XML, whichever it is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from edibatch import edi
from edibatch.core.documents import Chunk
from edibatch.core.problems import InputError, Problem
from edibatch.edi.reading.documents import Strict
from edibatch.edi.schema import Library
from edibatch.migrating import biztalk


@contextmanager
def opened(content: Path | bytes, name: str | None = None) -> Iterator[BinaryIO]:
    try:
        file = BytesIO(content) if isinstance(content, bytes) else content.open("rb")
    except OSError as error:
        message, remedy = f"cannot be read: {error.strerror}", "Check its path and permissions."
        raise InputError(Problem("unreadable", message, remedy, name or str(content))) from None
    with file:
        # The reader goes through a file twice, which a pipe does not allow.
        yield file if file.seekable() else BytesIO(file.read())


def read_file(
    file: BinaryIO, name: str, schemas: Library, *, strict: Strict = False
) -> Iterator[Chunk | Sequence[biztalk.ControlMessage]]:
    head = file.read(1024)
    file.seek(0)
    if biztalk.is_xml(head):
        yield biztalk.read_xml(file, name, schemas)
    else:
        yield from edi.read(file, name, strict=strict)
