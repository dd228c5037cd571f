"""Reads XML into a small tree that remembers lines. It has no DTD, so no entities and nothing to fetch."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import BinaryIO
from xml.parsers import expat

from edibatch.core import limits
from edibatch.core.byte_order_marks import marked_encoding
from edibatch.core.problems import InputError, Problem

BEFORE_TEXT = b"\xef\xbb\xbf\xfe\xff\x00 \t\r\n"
"""The bytes that may stand before a file's first character, in any of Unicode's encodings."""
_FIRST_BLOCK_BYTES = 1 << 14
_NO_ATTRIBUTES: Mapping[str, str] = MappingProxyType({})


@dataclass(slots=True, eq=False)
class Node:
    """An element. Its name has no prefix: writers differ in what they qualify, and the names alone are unambiguous."""

    name: str
    line: int
    attributes: Mapping[str, str]
    text: str = ""
    children: Sequence[Node] = ()

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, default)

    def all(self, *path: str) -> list[Node]:
        """The descendants that these names lead to."""
        found = [self]
        for name in path:
            found = [child for node in found for child in node.children if child.name == name]
        return found

    def first(self, *path: str) -> Node | None:
        return next(iter(self.all(*path)), None)

    def walk(self) -> Iterator[Node]:
        """This element and all within it, in the file's order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending.extend(reversed(node.children))


def is_xml(head: bytes) -> bool:
    """Whether a file that starts with these bytes is XML."""
    return head.lstrip(BEFORE_TEXT).startswith(b"<")


def parse(file: BinaryIO, name: str) -> Node:
    """The root element, or an InputError. `name` is how messages call the file."""
    return _build(file, name, whole=True).open[0][0][0]


def check_prolog(file: BinaryIO, name: str) -> str | None:
    """Refuses a DOCTYPE, and rewinds the file for another parser. Returns any encoding to use over the declared one."""
    encoding = _build(file, name, whole=False).encoding
    file.seek(0)
    return encoding


def _build(file: BinaryIO, name: str, *, whole: bool) -> _Builder:
    """Parses the file. Without `whole`, it stops after the block in which the root element starts."""
    block = file.read(_FIRST_BLOCK_BYTES)
    # Saving as "Unicode" in Notepad adds the mark and leaves the declaration as it was.
    builder = _Builder(name, "utf-16" if marked_encoding(block) == "utf-16" else None)
    size = 0
    try:
        while block:
            if (size := size + len(block)) > limits.XML_FILE_BYTES:
                raise _too_large(name, f"{limits.XML_FILE_BYTES // limits.MIB} MiB")
            builder.parser.Parse(block)
            if builder.count and not whole:
                return builder
            # Expat scans an unfinished tag again with every block, so blocks grow to keep that linear.
            block = file.read(size)
        builder.parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise malformed(f"{name}:{error.lineno}", expat.ErrorString(error.code)) from None
    except (LookupError, ValueError):
        raise malformed(f"{name}:1", "its declared encoding is not supported") from None
    return builder


class _Builder:
    def __init__(self, name: str, encoding: str | None) -> None:
        self.name = name
        self.encoding = encoding
        self.count = 0
        self.open: list[tuple[list[Node], list[str]]] = [([], [])]
        """The children and text so far of the file, and of each element that has not ended."""
        self.parser = expat.ParserCreate(encoding)
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = lambda text: self.open[-1][1].append(text)

    def _refuse_doctype(self, *_: object) -> None:
        message = "has a DOCTYPE, and entities and external references are not read"
        place = f"{self.name}:{self.parser.CurrentLineNumber}"
        raise InputError(Problem("xml-doctype", message, "Remove the DOCTYPE, and write its entities out.", place))

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.count += 1 + len(attributes)
        if self.count > limits.XML_ELEMENTS:
            raise _too_large(self.name, f"{limits.XML_ELEMENTS:,} elements and attributes")
        if len(self.open) > limits.XML_NESTING:
            raise _too_large(self.name, f"{limits.XML_NESTING} levels")
        node = Node(name.rpartition(":")[2], self.parser.CurrentLineNumber, attributes or _NO_ATTRIBUTES)
        self.open[-1][0].append(node)
        self.open.append(([], []))

    def _end(self, _: str) -> None:
        children, pieces = self.open.pop()
        node, text = self.open[-1][0][-1], "".join(pieces)
        node.text = "" if text.isspace() else text
        node.children = children or ()


def malformed(place: str, reason: str) -> InputError:
    remedy = "Check that the file is whole, starts with its first tag, and is saved in the encoding that it declares."
    return InputError(Problem("xml-syntax", f"not valid XML: {reason}", remedy, place))


def _too_large(name: str, limit: str) -> InputError:
    return InputError(Problem("too-large", f"is past the limit of {limit} for XML", "Split the file.", name))
