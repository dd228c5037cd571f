"""Turns neutral text into one partner's bytes, and says beforehand what cannot be written and how long the rest is."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from edibatch.core.documents import BETWEEN, COMPONENT, ELEMENT, REPETITION, RESERVED, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi import binary
from edibatch.edi.characters import LINE_BREAKS, CharacterSet, name_of
from edibatch.edi.delimiters import ROLES, SEPARATORS, Delimiters
from edibatch.edi.notation import FIRST_POSITION, element_name, quoted, split_segment

_REPLACE = "Correct the value, or give the partner a `replace:` for it."
_LONGEST_VALUE = 1000
_FEW_TEXTS, _FEW_CHARACTERS = 30, 5000
"""So few are remembered: with a thousand partners, each has a few documents in a chunk, and they are all alike."""


class Encoder:
    """Most characters are plain: allowed, and written as themselves. The rest are *special*.

    One pass over many joined bodies leaves each body's special characters. Those are few and mostly alike, and they
    alone decide whether a body can be written and how much longer it gets.
    """

    def __init__(
        self,
        delimiters: Delimiters,
        characters: CharacterSet,
        replace: Mapping[str, str],
        *,
        transliterate: bool = False,
        payloads: bool = False,
    ) -> None:
        self.delimiters = delimiters
        self.characters = characters
        self.payloads = payloads
        self.byte_order_mark = "".encode(characters.codec)
        self.plain_bytes = len(self.encode_written("A"))
        self._replace = replace
        self._replaced = re.compile("|".join(map(re.escape, sorted(replace, key=len, reverse=True))))
        self._transliterate = transliterate
        self._special = delimiters.special
        self.objection = lru_cache(maxsize=4096)(self._objection)
        self._growth = lru_cache(maxsize=1024)(lambda special: self._measure([special])[0])
        self._plain = bytes(code for code in range(256) if self._is_plain(chr(code)))
        self._plain_ascii = bytes(code for code in self._plain if code < 128)

    @staticmethod
    def shared(
        delimiters: Delimiters, characters: CharacterSet, replace: Mapping[str, str], **options: bool
    ) -> Encoder:
        """One for all partners that write alike, since each takes a millisecond to make."""
        return _shared(delimiters, characters, tuple(replace.items()), **options)

    def special_characters(self, text: str) -> str:
        """Beside a character above Latin-1, the plain ones above ASCII are left in it too, which does no harm."""
        try:
            return text.encode("latin-1").translate(None, self._plain).decode("latin-1")
        except UnicodeError:
            data = text.encode("utf-8", "surrogatepass")
            return data.translate(None, self._plain_ascii).decode("utf-8", "surrogatepass")

    def growths(self, specials: Sequence[str]) -> list[tuple[int, int]]:
        """For each, how many more characters and bytes it takes up than plain text of its length would."""
        if len(specials) <= _FEW_TEXTS and sum(map(len, specials)) <= _FEW_CHARACTERS:
            return list(map(self._growth, specials))
        return self._measure(specials)

    def _measure(self, specials: Sequence[str]) -> list[tuple[int, int]]:
        written = self.delimiters.write(BETWEEN.join(specials)).split(BETWEEN)
        return [
            (len(text) - len(special), len(self.encode_written(text)) - len(special) * self.plain_bytes)
            for special, text in zip(specials, written, strict=True)
        ]

    def refused(self, special: str) -> frozenset[str]:
        return frozenset(filter(self.objection, set(special)))

    def adapt(self, text: str) -> str:
        """After the partner's `replace` and `transliterate`."""
        text = self._apply_replacements(text)
        if not self._transliterate:
            return text
        text = unicodedata.normalize("NFC", text)
        for character in set(self.special_characters(text)).difference(RESERVED):
            if not self.characters.holds(character):
                text = text.replace(character, self._apply_replacements(self.characters.transliterate(character)))
        return text

    def encode(self, text: str) -> bytes:
        """Without the byte-order mark that some codecs put at the start of a file."""
        return self.encode_written(self.delimiters.write(text))

    def encode_written(self, written: str) -> bytes:
        if self.payloads and binary.may_hold(written):
            return binary.encode(written, self.characters.codec)
        return written.encode(self.characters.codec).removeprefix(self.byte_order_mark)

    def faults(self, body: str, refused: frozenset[str], first_position: int = FIRST_POSITION) -> Iterator[Problem]:
        """A problem for each value that holds a refused character."""
        pattern = _any_of(refused)
        position, start = first_position, 0
        while match := pattern.search(body, start):
            position += body.count(SEGMENT, start, match.start())
            start = body.find(SEGMENT, match.start()) + 1 or len(body)
            text = body[body.rfind(SEGMENT, 0, match.start()) + 1 : start].removesuffix(SEGMENT)
            yield from self._segment_faults(text, position, refused)
            position += 1

    def header_faults(self, header: str) -> Iterator[Problem]:
        """The same for the parts of an envelope that come from a document."""
        if refused := self.refused(self.special_characters(header)):
            yield from self.faults(header, refused, first_position=1)

    def _segment_faults(self, text: str, position: int, refused: frozenset[str]) -> Iterator[Problem]:
        tag, *elements = text.split(ELEMENT)
        for number, element in enumerate([tag, *elements]):
            if refused.isdisjoint(element):
                continue
            for name, value in self._values(tag, number, element, refused):
                found = sorted(refused.intersection(value), key=value.index)
                objections = [objection for character in found if (objection := self.objection(character))]
                for code in dict.fromkeys(objection.code for objection in objections):
                    alike = [objection for objection in objections if objection.code == code]
                    what = _listed(list(dict.fromkeys(objection.message for objection in alike))[:3])
                    yield Problem(
                        code,
                        f"{name or 'the tag'} {quoted(_spelled(value))} holds {what}",
                        alike[0].remedy,
                        segment=tag,
                        position=position,
                        element=name,
                        value=_spelled(value[:_LONGEST_VALUE]),
                    )

    @staticmethod
    def _values(tag: str, number: int, element: str, refused: frozenset[str]) -> list[tuple[str | None, str]]:
        """The components of an element, unless it is simple or its very separators are refused."""
        separators = set(SEPARATORS).intersection(element)
        if not number or not separators or not refused.isdisjoint(separators):
            return [(element_name(tag, number) if number else None, element)]
        return [(value.name, value.text) for value in split_segment(tag + ELEMENT * number + element, 0).values]

    def _apply_replacements(self, text: str) -> str:
        if not any(old in text for old in self._replace):
            return text
        return self._replaced.sub(lambda match: self._replace[match[0]], text)

    def _is_plain(self, character: str) -> bool:
        if character in (BETWEEN, SEGMENT) or self.objection(character):
            return False
        written = self.delimiters.write(character)
        return len(written) == 1 and len(self.encode_written(written)) == self.plain_bytes

    def _objection(self, character: str) -> Problem | None:
        """Why a character cannot be written. The message is the end of a sentence."""
        if character in ROLES:
            if self.delimiters.written[character]:
                return None
            message = f"several parts, and this partner's syntax has no {ROLES[character]}"
            remedy = "Repeated elements need X12 00402 or later, or EDIFACT syntax 4. Else write a single value."
            return Problem("no-separator", message, remedy)
        if character in LINE_BREAKS:
            return Problem("line-break", "a line break", _REPLACE)
        if character in self._special and not self.delimiters.release:
            message = f"{name_of(character)}, which is this partner's {self._special[character]}"
            return Problem("delimiter-in-data", message, _REPLACE)
        if not self.characters.holds(character) or (self.payloads and binary.HELD.match(character)):
            message = f"{name_of(character)}, which {self.characters.name} does not have"
            remedy = (
                "Correct the value, or give the partner `transliterate: true`, a `replace:` or a wider character set."
            )
            return Problem("character-set", message, remedy)
        return None


@lru_cache(maxsize=256)
def _any_of(characters: frozenset[str]) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(''.join(characters))}]")


def _listed(objections: Sequence[str]) -> str:
    """Characters that are refused for one reason give it once."""
    names, _, reasons = zip(*(objection.partition(", which ") for objection in objections), strict=True)
    if len(set(reasons)) > 1 or not reasons[0]:
        return " and ".join(objections)
    return f"{' and '.join(names)}, which {reasons[0]}"


def _spelled(value: str) -> str:
    return value.replace(COMPONENT, ":").replace(REPETITION, "^")


@lru_cache(maxsize=256)
def _shared(
    delimiters: Delimiters, characters: CharacterSet, replace: tuple[tuple[str, str], ...], **options: bool
) -> Encoder:
    return Encoder(delimiters, characters, dict(replace), **options)
