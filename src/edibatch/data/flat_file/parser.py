"""Parses a flat file to XML, from left to right. What the schema does not account for refuses the file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from io import BytesIO, TextIOWrapper
from typing import BinaryIO
from xml.etree.ElementTree import Element

from edibatch.core import limits
from edibatch.core.byte_order_marks import marked_encoding
from edibatch.core.problems import InputError, Problem
from edibatch.data.flat_file.model import LINE_BREAK, Field, FlatFileSchema, Group, Part, Record, local_name, records_in

_EMPTY_LINES = re.compile(r"\n*")
_BLANK_LINES = re.compile(r"(?:[ \t]*\n)*")
_BLANK_TO_THE_END = re.compile(r"[ \t\n\x1a]*\Z")
_SPACES_TO_THE_END_OF_THE_LINE = re.compile(r" *(?=\n|\Z)")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_Made = list[tuple[Field | Record, Element]]
"""The parts that have been read, each with its element."""


def read_messages(file: BinaryIO, schema: FlatFileSchema, name: str, encoding: str | None = None) -> Iterator[Element]:
    """An element for each time that the root record occurs. Raises InputError where the file leaves its schema."""
    content = file.read(limits.FLAT_FILE_BYTES + 1)
    if len(content) > limits.FLAT_FILE_BYTES:
        message = f"is past the limit of {limits.FLAT_FILE_BYTES // limits.MIB} MiB for a flat file"
        raise InputError(Problem("too-large", message, "Split the file.", name))
    encoding = marked_encoding(content) or encoding or schema.encoding
    try:
        text = TextIOWrapper(BytesIO(content), encoding).read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        remedy = f"Save it so, or correct the `codepage` in {schema.file}."
        raise InputError(Problem("encoding", f"is not {encoding.upper()} text", remedy, f"{name}:{line}")) from None
    if _BLANK_TO_THE_END.match(text):
        raise InputError(Problem("bad-flat-file", "is empty", "Export it again.", name))
    return _Parser(text, schema, name).messages()


@dataclass(slots=True)
class _Reading:
    """A record whose children are being read."""

    record: Record
    terminators: tuple[str, ...]
    """Its delimiters and those of the records around it."""
    limit: int
    """Where its text ends at the latest."""
    made: _Made
    has_child: bool = False


@lru_cache(maxsize=1024)
def _value_pattern(terminators: tuple[str, ...], escape: str) -> re.Pattern[str]:
    """Matches the text up to the first terminator that is not escaped."""
    escaped = f"{re.escape(escape)}.|" if escape else ""
    ends = "|".join(map(re.escape, terminators)) or r"\Z"
    return re.compile(f"(?:{escaped}(?!{ends}).)*+", re.DOTALL)


class _Parser:
    """Each method that reads moves `_at` past what it read. One that fails says why with `_fail`, and returns False."""

    def __init__(self, text: str, schema: FlatFileSchema, name: str) -> None:
        self._text = text
        self._schema = schema
        self._name = name
        self._at = 0
        self._failure = (-1, "")
        """The failure that got farthest, which is the one that a person can act on."""
        records = list(records_in(schema.root))
        self._holds_tags = {record for record in records if any(each.tag for each in records_in(record))}
        self._tagged: dict[str, list[Record]] = {LINE_BREAK: [schema.root] if schema.root.tag else []}
        """The records that have a tag, by the delimiter between them."""
        for parent in records:
            tagged = [record for record in _own_records(parent.children) if record.tag]
            self._tagged.setdefault(parent.delimiter or LINE_BREAK, []).extend(tagged)

    def messages(self) -> Iterator[Element]:
        root = self._schema.root
        # A root that is one line has no delimiter of its own to end it, so a file of several would be one long value.
        is_one_line = not any(LINE_BREAK in record.delimiter for record in records_in(root))
        while not self._is_at_end():
            start = self._at
            self._skip(_BLANK_LINES)
            made: _Made = []
            if not self._record(root, (LINE_BREAK,) * is_one_line, len(self._text), made) or self._at == start:
                raise self._refusal()
            if not (self._text.endswith(LINE_BREAK, 0, self._at) or self._is_at((LINE_BREAK,)) or root.tag):
                self._fail(f"there is more text than {local_name(root.name)} has fields")
                raise self._refusal()
            yield made[0][1]

    def _record(self, record: Record, outer: tuple[str, ...], limit: int, made: _Made) -> bool:
        """Reads one record and adds its element to `made`. `outer` are the delimiters of the records around it."""
        if record.tag and not self._has_tag(record):
            return self._fail(f'expected {local_name(record.name)}, with the tag "{record.tag}"')
        if record.is_positional:
            limit = self._positional_limit(record, outer, limit)
        else:
            self._at += len(record.tag)
        own = tuple(each for each in (record.delimiter, record.repeat_delimiter) if each and each not in outer)
        reading = _Reading(record, outer + own, limit, [])
        if not self._parts(record.children, reading):
            return False
        if record.is_positional and outer:
            self._skip(_SPACES_TO_THE_END_OF_THE_LINE)
        element = Element(record.name)
        for part, child in reading.made:
            if isinstance(part, Record):
                element.append(child)
            elif child.text or self._schema.keeps_empty_fields:
                if part.is_attribute:
                    element.set(child.tag, child.text or "")
                else:
                    element.append(child)
        made.append((record, element))
        return True

    def _positional_limit(self, record: Record, outer: tuple[str, ...], limit: int) -> int:
        """Where a positional record ends at the latest: at a line break, or if it may end early at any delimiter."""
        ends = outer if record.may_end_early else tuple(each for each in outer if LINE_BREAK in each)
        match = _value_pattern(ends, "").match(self._text, self._at, limit) if ends else None
        return match.end() if match else limit

    def _parts(self, parts: Sequence[Part], reading: _Reading) -> bool:
        for part in parts:
            count = 0
            while count < part.most and self._attempt(part, reading, count):
                count += 1
            if count < part.least and not self._may_stop(reading):
                return False
        return True

    def _attempt(self, part: Part, reading: _Reading, count: int) -> bool:
        """Reads one more occurrence of the part, or else leaves everything as it was."""
        start, made, has_child = self._at, len(reading.made), reading.has_child
        read = self._group(part, reading) if isinstance(part, Group) else self._child(part, reading, count)
        # What takes no text could repeat for ever.
        if read and (self._at > start or count < max(part.least, 1)):
            return True
        self._at, reading.has_child = start, has_child
        del reading.made[made:]
        return False

    def _group(self, group: Group, reading: _Reading) -> bool:
        if not group.is_choice:
            return self._parts(group.children, reading)
        for part in sorted(group.children, key=lambda part: part not in self._holds_tags):
            count = 0
            while count < part.most and self._attempt(part, reading, count):
                count += 1
            if count:
                return True
        return False

    def _child(self, part: Field | Record, reading: _Reading, count: int) -> bool:
        """One field or record, with the delimiter that goes with it."""
        parent, name = reading.record, local_name(part.name)
        delimiter, order = parent.delimiter, parent.child_order
        if count and parent.repeat_delimiter and order != "postfix":
            delimiter = parent.repeat_delimiter
        if (order == "prefix" or (order == "infix" and reading.has_child)) and not self._take(delimiter):
            return self._fail(f"{local_name(parent.name)} ends before {name}")
        is_known_by_order = part not in self._holds_tags and count < part.least and part.most == 1
        if isinstance(part, Record) and delimiter == LINE_BREAK:
            # A line of spaces may be a record whose fields are all empty.
            self._skip(_EMPTY_LINES if is_known_by_order else _BLANK_LINES)
        needs_text = isinstance(part, Record) or (order == "postfix" and not parent.is_positional)
        if needs_text and self._is_at_end():
            return self._fail(f"the file ends before {name}")
        has_skipped = self._text.endswith(LINE_BREAK * 2, 0, self._at)
        if (has_skipped or not is_known_by_order) and self._belongs_to_another(part, parent):
            return self._fail(f"expected {name}, and found another record's tag")
        if isinstance(part, Record):
            read = self._record(part, reading.terminators, reading.limit, reading.made)
        else:
            read = self._field(part, reading)
        if not read:
            return False
        reading.has_child = True
        if order == "postfix":
            ended = self._take(delimiter) or (delimiter == LINE_BREAK and self._is_at_end())
        else:
            ended = not delimiter or self._is_at(reading.terminators) or _ends_itself(part)
        return ended or self._fail(f"there is more text than {name} has fields")

    def _belongs_to_another(self, part: Field | Record, parent: Record) -> bool:
        """Whether the part has no tag, and so would take any text, while the text starts with another record's."""
        if part in self._holds_tags or not parent.delimiter:
            return False
        return any(map(self._has_tag, self._tagged[parent.delimiter]))

    def _field(self, field: Field, reading: _Reading) -> bool:
        start = self._at
        value = self._positional_value(field, reading) if reading.record.is_positional else self._value(field, reading)
        if value is None:
            return False
        if field.padding:
            stripped = value.lstrip(field.padding) if field.padded_on_left else value.rstrip(field.padding)
            # Zero padding must leave a zero.
            value = stripped or value[:1] * field.padding.isdecimal()
        if _NOT_IN_XML.search(value):
            raise self._error(start, f"{local_name(field.name)} holds a control character")
        if field.date_form and value.strip():
            try:
                value = _iso(datetime.strptime(value.strip(), field.date_form), field.xsd_type)  # noqa: DTZ007
            except ValueError:
                return self._fail(f'{local_name(field.name)} "{value[:40]}" is not in its datetime_format')
        element = Element(field.name)
        element.text = value
        reading.made.append((field, element))
        return True

    def _positional_value(self, field: Field, reading: _Reading) -> str | None:
        start = self._at + field.offset
        value = self._text[start : min(start + field.length, reading.limit)]
        length = len(value)
        if self._schema.counts_bytes:
            encoded = value.encode(self._schema.encoding, "replace")[: field.length]
            value, length = value[: len(encoded.decode(self._schema.encoding, "ignore"))], len(encoded)
        if length < field.length and not (value and reading.record.may_end_early):
            record, name = local_name(reading.record.name), local_name(field.name)
            self._fail(f"{record} ends {'within' if value else 'before'} {name}", at=reading.limit)
            return None
        self._at = start + len(value)
        return value

    def _value(self, field: Field, reading: _Reading) -> str | None:
        escape = reading.record.escape
        if field.quote and self._take(field.quote):
            value = self._read_until((field.quote,), escape)
            while self._take(field.quote * 2):
                value += field.quote + self._read_until((field.quote,), escape)
            if not self._take(field.quote):
                self._fail(f"{local_name(field.name)} has no closing {field.quote}")
                return None
            return value
        return self._read_until(reading.terminators, escape)

    def _read_until(self, terminators: tuple[str, ...], escape: str) -> str:
        value = self._skip(_value_pattern(terminators, escape))
        return re.sub(f"{re.escape(escape)}(.)", r"\1", value, flags=re.DOTALL) if escape else value

    def _may_stop(self, reading: _Reading) -> bool:
        """Whether the record's text is used up, and its schema lets the remaining fields be absent."""
        record = reading.record
        if not (record.may_end_early and reading.has_child):
            return False
        if record.is_positional:
            return not self._text[self._at : reading.limit].strip()
        return self._is_at(tuple(each for each in reading.terminators if each != record.delimiter))

    def _has_tag(self, record: Record) -> bool:
        follows = record.delimiter if record.child_order == "prefix" and not record.may_end_early else ""
        if self._text.startswith(record.tag + follows, self._at + record.tag_offset):
            return True
        after = self._at + len(record.tag)
        return self._text.startswith(record.tag, self._at) and self._text[after : after + 1] in ("", LINE_BREAK)

    def _take(self, delimiter: str) -> bool:
        if found := self._text.startswith(delimiter, self._at):
            self._at += len(delimiter)
        return found

    def _skip(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._at)
        skipped = match[0] if match else ""
        self._at += len(skipped)
        return skipped

    def _is_at(self, terminators: tuple[str, ...]) -> bool:
        return self._text.startswith(terminators, self._at) or self._is_at_end()

    def _is_at_end(self) -> bool:
        return _BLANK_TO_THE_END.match(self._text, self._at) is not None

    def _fail(self, reason: str, at: int | None = None) -> bool:
        at = self._at if at is None else at
        if at > self._failure[0]:
            self._failure = (at, reason)
        return False

    def _refusal(self) -> InputError:
        self._fail("no record of the schema takes this text")
        return self._error(*self._failure)

    def _error(self, at: int, reason: str) -> InputError:
        line = self._text.count("\n", 0, at) + 1
        column = at - self._text.rfind("\n", 0, at)
        message = f"leaves its schema {self._schema.file} at column {column}: {reason}"
        remedy = "Correct the line, or the schema. Nothing of this file was taken."
        return InputError(Problem("bad-flat-file", message, remedy, f"{self._name}:{line}"))


def _own_records(parts: Sequence[Part]) -> Iterator[Record]:
    """The records among these parts and their groups, but not those within the records."""
    for part in parts:
        if isinstance(part, Group):
            yield from _own_records(part.children)
        elif isinstance(part, Record):
            yield part


def _ends_itself(part: Field | Record) -> bool:
    """Whether the part is a record whose text ends with its own delimiter."""
    return isinstance(part, Record) and bool(part.delimiter) and part.child_order == "postfix"


def _iso(moment: datetime, xsd_type: str) -> str:
    if xsd_type == "date":
        return moment.date().isoformat()
    return moment.timetz().isoformat() if xsd_type == "time" else moment.isoformat()
