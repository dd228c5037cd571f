"""The UN/EDIFACT directories as the UN publishes them: text files, laid out for reading, in zips within a zip."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, BinaryIO

from edibatch.core.problems import Problem, UsageError, suggestion
from edibatch.migrating.importers.archive import Archive
from edibatch.migrating.importers.model import (
    Budget,
    Conversion,
    Element,
    Segment,
    Slot,
    readable,
    segments_of,
    unusable,
)
from edibatch.migrating.importers.schemas import SchemaWriter

# Older directories have TR where later ones have ED: MD for messages, SD for segments, ED for elements.
_WANTED = re.compile(
    r"(?:(?:TR|ED)[MSE]D|UNCL|D\.?\d\d[A-C])\.ZIP|(?:(?:TR|ED)[SE]D|UNCL(?:-\d)?|[A-Z]{6}_[DS])\.\d\d[A-C]", re.ASCII
)
_MARKS = r"[-+*#|X ]"
_ENTRY = re.compile(r"^[─-]{20,}[ \r]*$", re.MULTILINE)
_SEGMENT_TITLE = re.compile(rf"^{_MARKS}{{3,8}}([A-Z]{{3}}) {{2,8}}(\S.*)", re.MULTILINE)
_ELEMENT_TITLE = re.compile(rf"^{_MARKS}{{0,8}}(\d{{4}})  ", re.MULTILINE)
_CODE = re.compile(rf"^{_MARKS}{{2}} {{0,7}}([0-9A-Z]{{1,17}}) +\S", re.MULTILINE)
_OUTSIDE_CODES = re.compile(r"Recommendation|ISO|provided by")
_BORROWED_CODES = re.compile(r"[Cc]ode set (?:of|from data element) ([0-9]{4})")
_PART_START = re.compile(rf"(\d{{3}})?{_MARKS}{{1,8}}([C\d]\d{{3}}) ")
_PART = re.compile(r"(.*?) ([MC])(?: (\d{1,5}))?(?: (an|a|n)(\.\.)?(\d{1,5}))?")
_ROW_START = re.compile(rf"\d{{4,5}}{_MARKS}{{1,9}}(?:([A-Z]{{3}}) |[─-]+ ?Segment [Gg]roup +(\d{{1,4}}))")
_ROW_END = re.compile(r" ([MC]) {1,5}(\d{1,9})(?![\w])([^\w]*)$")
_CLOSES = re.compile("[┘┴+]")
_LONGEST_LINE = 200

_SECTION = Element("Section identification", required=True, type="a", most=1, codes=("D", "S"))
_GROUP = Element("Segment group", required=True, type="an", most=4)
_SERVICE_SEGMENTS = {
    "UNS": Segment("UNS", "Section control", (_SECTION,)),
    "UGH": Segment("UGH", "Anti-collision group header", (_GROUP,)),
    "UGT": Segment("UGT", "Anti-collision group trailer", (_GROUP,)),
}
"""The syntax rules define these, and the directories do not."""


def convert_directory(file: BinaryIO, name: str, types: Collection[str]) -> Conversion:
    # The tables are drawn with the box characters of DOS.
    texts = {member: data.decode("cp437") for member, data in Archive(name, _WANTED).read(file).items()}
    messages = {member: text for member, text in texts.items() if member[6] == "_" and "UIH " not in text}
    releases = {member[7:] for member in messages}
    if len(releases) != 1 or not _text(texts, "SD"):
        remedy = "Import one directory, such as d96a.zip, with its messages (EDMD or TRMD) and segments (EDSD or TRSD)."
        raise unusable("is a zip, but not of one UN/EDIFACT directory", name, remedy)
    release = releases.pop()
    folder, version = release.replace(".", "").lower(), release.replace(".", ":")
    budget = Budget(name)
    codes = _code_lists(_text(texts, "UNCL"), _text(texts, "ED"))
    segments = {**_SERVICE_SEGMENTS, **{each.tag: each for each in _segments(_text(texts, "SD"), codes, budget)}}
    notes = [] if codes else ["The zip has no code lists (UNCL), so any code passes."]
    writer = SchemaWriter(segments.values(), "edifact")
    schemas: dict[str, dict[str, Any]] = {}
    for message in _chosen({member[:6] for member in messages}, types, name):
        if not (slots := _structure(messages[f"{message}_{release}"], segments, budget)):
            notes.append(f"{message} was left out: its segment table cannot be read.")
            continue
        if unknown := sorted({segment.tag for segment in segments_of(slots)} - segments.keys()):
            notes.append(f"{message}: no definition could be read of {', '.join(unknown)}, so any elements pass there.")
        heading = {"standard": "edifact", "type": message, "version": version, "definitions": f"{folder}/definitions"}
        schemas[f"{folder}/{message}"] = {**heading, "structure": writer.structure(slots)}
    if not schemas:
        raise unusable("no message's segment table can be read", name, "Download the directory again.")
    return Conversion({f"{folder}/definitions": writer.definitions(), **schemas}, notes=notes)


def _text(texts: Mapping[str, str], part: str) -> str:
    wanted = re.compile(rf"(?:TR|ED)?{part}[-.]")
    lines = (line for member in sorted(texts) if wanted.match(member) for line in texts[member].splitlines())
    return "\n".join(line[:_LONGEST_LINE] for line in lines)


def _chosen(available: set[str], types: Collection[str], name: str) -> list[str]:
    wanted = {each.upper() for each in types}
    if unknown := sorted(wanted - available):
        raise UsageError(
            *(
                Problem("unknown-message", f"has no message {each}", suggestion(each, available), name)
                for each in unknown
            )
        )
    return sorted(wanted or available)


def _entries(text: str, title: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
    return ((match, entry) for entry in _ENTRY.split(text)[1:] if (match := title.search(entry)))


def _code_lists(code_lists: str, elements: str) -> dict[str, tuple[str, ...]]:
    """Where an element's note sends the reader to a list kept elsewhere, the directory's few codes are not all."""
    codes = {
        title[1]: _CODE.findall(entry.partition("Repr:")[2]) for title, entry in _entries(code_lists, _ELEMENT_TITLE)
    }
    notes = {
        title[1]: " ".join(entry.partition("Note:")[2].split()) for title, entry in _entries(elements, _ELEMENT_TITLE)
    }
    lists = {}
    for element, own in codes.items():
        if not _OUTSIDE_CODES.search(note := notes.get(element, "")):
            borrowed = _BORROWED_CODES.search(note)
            lists[element] = tuple(dict.fromkeys(own + (codes.get(borrowed[1], []) if borrowed else [])))
    return lists


def _segments(text: str, codes: Mapping[str, tuple[str, ...]], budget: Budget) -> Iterator[Segment]:
    """One with a line that cannot be read is left out, since all after that line would shift by a place."""
    for title, entry in _entries(text, _SEGMENT_TITLE):
        lines = entry.splitlines()
        parts: list[tuple[Element, list[Element]]] = []
        for index, line in enumerate(lines):
            if not (start := _PART_START.match(line)):
                continue
            # Elements have a position before them, and components none.
            part = _part(start[2], [line[start.end() :], *lines[index + 1 : index + 3]], codes.get(start[2], ()))
            if part is None or not (start[1] or (parts and not parts[-1][0].type)):
                break
            budget.spend(0, 1 + len(part.codes) // 100)
            if start[1]:
                parts.append((part, []))
            else:
                parts[-1][1].append(part)
        else:
            elements = tuple(replace(element, components=tuple(components)) for element, components in parts)
            yield Segment(title[1], readable(title[2]), elements)


def _part(identifier: str, lines: list[str], codes: tuple[str, ...]) -> Element | None:
    """A long name runs on to further lines."""
    words: list[str] = []
    for line in lines:
        if words and _PART_START.match(line):
            break
        words += line.split()
        if match := _PART.fullmatch(" ".join(words)):
            name, usage, repeat, kind, up_to, length = match.groups()
            most = int(length) if length else None
            least = most if most and not up_to else 1
            return Element(readable(name), identifier, usage == "M", kind or "", least, most, codes, int(repeat or 1))
    return None


def _structure(text: str, segments: Mapping[str, Segment], budget: Budget) -> tuple[Slot, ...]:
    """Empty unless the table runs from UNH to UNT and closes every group that it opens."""
    loops: list[tuple[Slot, list[Slot]]] = [(Slot(), [])]
    for tag, group, slot, closed in _rows(text):
        budget.spend(len(loops))
        if tag == "UNT":
            return tuple(loops[0][1]) if len(loops) == 1 else ()
        if group:
            loops.append((replace(slot, name=f"SG{group}"), []))
        elif tag != "UNH":
            loops[-1][1].append(replace(slot, segment=segments.get(tag, Segment(tag, open=True))))
            if closed >= len(loops):
                return ()
            for _ in range(closed):
                loop, slots = loops.pop()
                loops[-1][1].append(replace(loop, slots=tuple(slots)))
    return ()


def _rows(text: str) -> Iterator[tuple[str, str, Slot, int]]:
    """Each row's tag or group number, how often it occurs, and how many groups the lines beside it close."""
    start = None
    for whole in text.rpartition("Segment table")[2].splitlines():
        line = whole[:_LONGEST_LINE]
        start = _ROW_START.match(line) or start
        if start and (end := _ROW_END.search(line)):
            slot = Slot(least=int(end[1] == "M"), most=int(end[2]))
            yield start[1], start[2], slot, len(_CLOSES.findall(end[3]))
            start = None
