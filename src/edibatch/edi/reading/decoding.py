"""From the scanner's raw text to what it says. Files often hold UTF-8 whatever their envelope declares."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from edibatch.core.documents import SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi.characters import can_encode
from edibatch.edi.file_delimiters import PICTURES
from edibatch.edi.notation import segments
from edibatch.edi.reading.scanner import BROKEN_PAYLOAD, CORRECT_THE_FILE

_WESTERN = ("ascii", "iso8859-1")
"""Windows-1252 extends both, and is what such a file holds if it is not UTF-8."""
_NOT_BYTES = re.compile("([^\x00-\xff]+)")
_UTF8_LETTER = re.compile("[\xc2\xc3][\x80-\xbf]")
_LONE_FOREIGN_LETTER = re.compile(r"(?<![^\x00-\x7f])[\u0240-\u02ff\u0400-\u07ff](?![^\x00-\x7f])")
_NOT_PLAINLY_LATIN_1 = re.compile(r"[^\x00-\x7f](?:(?<![\xa0-\xff])|(?<=[\xc2-\xf4])[\xa0-\xbf])")
"""A character that Windows-1252 reads otherwise, or a pair that could be UTF-8."""
_UNREADABLE = "\ufffd"


def need_decoding(raws: Sequence[str], declared: str) -> bool:
    """False if `decode` would leave them all as they are, and find no problem."""
    if all(map(str.isascii, raws)):
        return False
    return declared not in _WESTERN or _NOT_PLAINLY_LATIN_1.search(SEGMENT.join(raws)) is not None


def decode(raw: str, declared: str) -> tuple[str, list[Problem]]:
    """With problems, the text is only fit for showing."""
    if raw.isascii():
        return raw, []
    try:
        parts = [raw.encode("latin-1")]
        placeholders = []
    except UnicodeError:
        pieces = _NOT_BYTES.split(raw)
        parts, placeholders = [piece.encode("latin-1") for piece in pieces[::2]], pieces[1::2]
    codec, sound = _codec(b" ".join(parts), declared)
    texts = [part.decode(codec, "replace") for part in parts]
    text = "".join(before + placeholder for before, placeholder in zip(texts, [*placeholders, ""], strict=True))
    problems = _placeholder_faults(text, "".join(placeholders)) if placeholders else []
    if not sound:
        message = f"the text is not all in {codec}, or in UTF-8"
        problems.append(_at(text, _UNREADABLE, Problem("encoding", message, CORRECT_THE_FILE)))
    return text, problems


def _codec(data: bytes, declared: str) -> tuple[str, bool]:
    """The codec to read with, and whether it is right for all of the text."""
    try:
        text = data.decode("utf-8")
    except UnicodeError:
        pass
    else:
        if not _utf8_by_accident(text, declared):
            return "utf-8", True
    codec = "windows-1252" if declared in _WESTERN else declared
    text = data.decode(codec, "replace")
    mixed = declared in _WESTERN and _UTF8_LETTER.search(data.decode("latin-1"))
    return codec, _UNREADABLE not in text and not mixed


def _utf8_by_accident(text: str, declared: str) -> bool:
    """Two bytes of another encoding can happen to be UTF-8, as `Ø½` is, but then for a letter that is out of place."""
    if declared == "iso8859-1":
        return _LONE_FOREIGN_LETTER.sub("", text).isascii() and not re.search(b"[\x80-\x9f]", text.encode())
    return declared != "ascii" and not can_encode(text, declared)


def _placeholder_faults(text: str, placeholders: str) -> list[Problem]:
    problems = []
    if BROKEN_PAYLOAD in placeholders:
        message = "a binary segment's payload does not have the length that the segment gives"
        remedy = "Get the file again, without wrapping it or converting its line ends."
        problems.append(_at(text, BROKEN_PAYLOAD, Problem("binary-length", message, remedy)))
    for character, picture in PICTURES.items():
        if picture in placeholders:
            message = f"a value holds the control character U+{ord(character):04X}"
            problems.append(_at(text, picture, Problem("reserved-character", message, CORRECT_THE_FILE)))
    return problems


def _at(body: str, character: str, problem: Problem) -> Problem:
    """The problem, placed at the first value that holds a character."""
    index = body.find(character)
    if index < 0:
        return problem
    start = body.rfind(SEGMENT, 0, index) + 1
    [segment] = segments(body[start : index + 1])
    element = segment.values[-1].name if segment.values else None
    position = segment.position + body.count(SEGMENT, 0, start)
    return replace(problem, segment=segment.tag[:3], position=position, element=element)
