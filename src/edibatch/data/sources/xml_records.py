"""Finds the records in XML, and in a flat file that its BizTalk schema makes XML of. XML is streamed."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers.expat import ErrorString

from edibatch.core import limits, xmlfile
from edibatch.core.problems import suggestion
from edibatch.data.flat_file import load_schema, local_name, read_messages
from edibatch.data.sources.flattening import flatten
from edibatch.data.sources.protocol import Request, Rows
from edibatch.data.sources.tables import fold
from edibatch.data.sources.temp_csv import BATCH_ROWS
from edibatch.data.sources.values import Unusable

_BLOCK_BYTES = 1 << 13
"""Small, so that a block's elements stay in the processor's cache until they are read."""
_SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_REPEATED = Unusable("(an element that repeats)")

_Record = dict[str, Any]


def read_xml(path: Path, request: Request) -> Rows:
    """A file that several sources read is parsed once, and its records are kept in a scratch file for the others."""
    if len(request.family) == 1:
        return flatten(enumerate(_records(path, request), 1), request)
    if path not in request.decoded:
        request.decoded[path] = _save(_records(path, request), request.scratch_file())
    return flatten(enumerate(chain.from_iterable(_saved(request.decoded[path])), 1), request)


def _save(records: Iterator[_Record], scratch: Path) -> Path:
    with scratch.open("wb") as file:
        while batch := list(islice(records, BATCH_ROWS)):
            pickle.dump(batch, file)
    return scratch


def _saved(scratch: Path) -> Iterator[list[_Record]]:
    with scratch.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def _records(path: Path, request: Request) -> Iterator[_Record]:
    settings = request.file_settings
    finder, converter = _RowFinder(request), _Converter(request)
    is_empty = True
    with path.open("rb") as file:
        if settings.flat_file:
            schema = load_schema(request.root / settings.flat_file, settings.flat_file)
            elements = finder.in_messages(read_messages(file, schema, request.label, settings.encoding))
        else:
            elements = finder.in_xml(file)
        for element in elements:
            is_empty = False
            yield converter.record(element, 1)
    if is_empty:
        finder.check_array()


class _RowFinder:
    """Follows the source's `array` down from the root, whose own name the path may start with or leave out."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._steps = [fold(step) for step in (request.file_settings.array or "").split(".") if step]
        self._others: set[str] = set()
        """The names of the other elements with children or attributes that stood along the path."""

    def in_messages(self, roots: Iterable[Element]) -> Iterator[Element]:
        for root in roots:
            yield from self._take(root, self._steps_below(root), is_whole=True)

    def in_xml(self, file: BinaryIO) -> Iterator[Element]:
        """Rows are taken out of the tree as it grows, so memory holds little more than one."""
        request = self._request
        encoding = xmlfile.check_prolog(file, request.label)
        builder = TreeBuilder()
        document = builder.start("document", {})
        parser = XMLParser(target=builder, encoding=encoding)
        pending = 0
        try:
            # Expat scans an unfinished tag again with every block, so blocks grow while no row ends.
            while block := file.read(max(_BLOCK_BYTES, pending // 8)):
                parser.feed(block)
                if (pending := pending + len(block)) > limits.XML_ROW_BYTES:
                    message = f"holds more than {limits.XML_ROW_BYTES // limits.MIB} MiB without the end of a row"
                    raise request.error("too-large", message, "Name the element that repeats with `array`.")
                for root in document:
                    for element in self._take(root, self._steps_below(root), is_whole=False):
                        pending = 0
                        yield element
            parser.close()
        except ParseError as error:
            raise xmlfile.malformed(f"{request.label}:{error.position[0]}", ErrorString(error.code)) from None
        yield from self.in_messages(document)

    def check_array(self) -> None:
        """Refuses a file that gave no rows but holds other records, since its `array` is probably misspelled."""
        if self._others:
            remedy = f"Correct the source's `array`. {suggestion(self._steps[-1], self._others)}"
            raise self._request.error("missing-column", f"has no element `{self._request.file_settings.array}`", remedy)

    def _steps_below(self, root: Element) -> Sequence[str]:
        return self._steps[1:] if self._steps[:1] == [fold(local_name(root.tag))] else self._steps

    def _take(self, element: Element, steps: Sequence[str], *, is_whole: bool) -> Iterator[Element]:
        """Yields the rows within the element that have ended, and removes what has ended."""
        if not steps:
            if is_whole:
                yield element
            return
        ended = len(element) if is_whole else max(len(element) - 1, 0)
        leading = {tag for tag in {child.tag for child in element} if fold(local_name(tag)) == steps[0]}
        below = steps[1:]
        for index, child in enumerate(element):
            if child.tag not in leading:
                if len(child) or child.keys():
                    self._others.add(local_name(child.tag))
            elif below:
                yield from self._take(child, below, is_whole=index < ended)
            elif index < ended:
                yield child
        del element[:ended]


@dataclass(frozen=True, slots=True)
class _Name:
    """How the elements or attributes of one name are read."""

    local: str
    is_array: bool
    """Whether some source takes these elements as its rows."""
    keeps_spaces: bool


class _Converter:
    """Turns an element into a dict of its children and attributes, as JSON would hold them."""

    def __init__(self, request: Request) -> None:
        self._request = request
        family = request.family.values()
        self._arrays = {fold(each.array.rpartition(".")[2]) for each in family if each.within and each.array}
        self._texts = [
            f"_{fold(name)}" for each in family for name in each.types if each.declared(name) == ("text", "")
        ]
        self._names: dict[str, _Name] = {}

    def record(self, element: Element, depth: int) -> _Record:
        if depth > limits.XML_NESTING:
            raise self._request.error("too-large", f"has more than {limits.XML_NESTING} levels", "Correct the file.")
        record: _Record = {}
        for child in (children := element[:]):
            known = self._names.get(child.tag) or self._name(child.tag)
            name = known.local
            if known.is_array:
                record.setdefault(name, []).append(self.record(child, depth + 1))
                continue
            if len(child):
                value: Any = self.record(child, depth + 1)
            else:
                if (value := child.text) and not known.keeps_spaces:
                    value = value.strip()
                if child.keys():
                    self._add_attributes(record, child, f"{name}_")
            record[name] = _merged(record[name], value) if name in record else value
        if not children and (text := (element.text or "").strip()):
            record["value"] = text
        if element.keys():
            self._add_attributes(record, element, "")
        return record

    def _add_attributes(self, record: _Record, element: Element, prefix: str) -> None:
        for key, text in element.items():
            if not key.startswith(_SCHEMA_INSTANCE):
                known = self._names.get(key) or self._name(key)
                name, value = prefix + known.local, text if known.keeps_spaces else text.strip()
                record[name] = _merged(record[name], value) if name in record else value

    def _name(self, tag: str) -> _Name:
        folded = fold(local := local_name(tag))
        name = _Name(local, folded in self._arrays, any(text.endswith(f"_{folded}") for text in self._texts))
        self._names[tag] = name
        return name


def _merged(first: Any, second: Any) -> Any:
    """Combines two elements of one name: their values become unusable, and the rows within both are kept."""
    if isinstance(first, list) or isinstance(second, list):
        return [row for rows in (first, second) if isinstance(rows, list) for row in rows]
    if not (isinstance(first, dict) or isinstance(second, dict)):
        return _REPEATED
    first, second = (each if isinstance(each, dict) else {} for each in (first, second))
    return {name: _merged(first.get(name), second.get(name)) for name in first | second}
