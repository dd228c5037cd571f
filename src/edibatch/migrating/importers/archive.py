"""Reads the members of a zip and of the zips inside it, in memory and within the limits. Nothing goes to disk."""

from __future__ import annotations

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from edibatch.core import limits
from edibatch.core.problems import InputError, Problem
from edibatch.migrating.importers.model import unusable

_LEVELS = 3
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, OverflowError, ValueError)


class Archive:
    def __init__(self, name: str, wanted: re.Pattern[str]) -> None:
        """`wanted` matches the names to read, inner zips too, in capitals and without their folders."""
        self._name = name
        self._wanted = wanted
        self._bytes_left = limits.ARCHIVE_EXPANDED_BYTES
        self._members_left = limits.ARCHIVE_MEMBERS

    def read(self, file: BinaryIO) -> dict[str, bytes]:
        try:
            return dict(self._members(file, 1))
        except (*_DAMAGE, RuntimeError) as error:
            raise unusable(f"the zip cannot be read: {error}", self._name, "Download it again.") from None

    def _members(self, file: BinaryIO, level: int) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(file) as archive:
            self._members_left -= len(archive.infolist())
            if self._members_left < 0 or level > _LEVELS:
                raise self._too_large(f"{limits.ARCHIVE_MEMBERS:,} files or {_LEVELS} levels of zips")
            for member in archive.infolist():
                name = re.split(r"[/\\]", member.filename)[-1].upper()
                if not self._wanted.fullmatch(name):
                    continue
                if name.endswith(".ZIP"):
                    yield from self._members(io.BytesIO(self._content(archive, member)), level + 1)
                else:
                    yield name, self._content(archive, member)

    def _content(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
        self._bytes_left -= member.file_size
        if self._bytes_left < 0:
            raise self._too_large(f"{limits.ARCHIVE_EXPANDED_BYTES // limits.MIB} MiB")
        # Only for these does zipfile stop at the stated size, which may be false.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            remedy = "Unpack it, and the zips inside it, and make one new zip of the files."
            raise unusable(f"{member.filename} is packed by a method other than deflate", self._name, remedy)
        with archive.open(member) as content:
            return content.read(member.file_size)

    def _too_large(self, limit: str) -> InputError:
        remedy = "Import one directory at a time, as the UN publishes it."
        return InputError(Problem("too-large", f"expands past the limit of {limit}", remedy, self._name))
