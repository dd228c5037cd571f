"""Expressions that read many joined bodies in one call, and keep within PCRE2's limits.

Those are a compiled expression of 64 KiB, a stack of 32 KiB, and ten million steps for a match. So a count repeats
only a call, since it copies what it repeats, and every repetition is possessive, which frees its stack.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress, count

import pcre2

from edibatch.core.documents import BETWEEN
from edibatch.core.jit import compiled
from edibatch.edi.schema.settings import MANY

LARGEST_COUNT = 65535
"""In a quantifier."""
UNREAD = BETWEEN
"""The digest of a body that is past a limit of matching, holds BETWEEN, or is not Unicode."""

_PAST_A_LIMIT = (105, 119, 120, 186, 197)
"""PCRE2's error codes for too large a count, nesting, size, complexity and number of groups."""


class TooLargeError(Exception):
    """The expression is past PCRE2's limits of size or nesting."""


def any_number(alternatives: Iterable[str]) -> str:
    joined = "|".join(alternatives)
    return f"(?:{joined})*+" if joined else ""


class Subroutines:
    """The parts of one expression that are written once, and called wherever they are needed."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._repeats: dict[tuple[str, int], str] = {}

    def call(self, pattern: str) -> str:
        """Matches as the pattern would in an atomic group."""
        return f"(?>(?{self._numbers.setdefault(pattern, len(self._numbers) + 1)}))"

    def repeated(self, pattern: str, least: int, most: int) -> str:
        """As often as it can, and for good."""
        if most >= MANY and least <= 1:
            return f"(?:{pattern}){'+' if least else '*'}+"
        once = self.call(pattern)
        return f"{once}{{{least}}}" + (f"{once}*+" if most >= MANY else self._up_to(once, most - least))

    def _up_to(self, once: str, most: int) -> str:
        """Once and then two halves, so that a count of a million takes some forty short subroutines."""
        if most < 2:
            return f"{once}?+" if most == 1 else ""
        if (once, most) not in self._repeats:
            halves = self._up_to(once, (most - 1) // 2) + self._up_to(once, most // 2)
            self._repeats[once, most] = self.call(once + halves) + "?+"
        return self._repeats[once, most]

    def definitions(self) -> str:
        """They must come first, since a call goes by the group's number."""
        return f"(?(DEFINE){''.join(f'({pattern})' for pattern in self._numbers)})"


class Joined:
    """Bodies, and their text with BETWEEN after each."""

    def __init__(self, bodies: Sequence[str]) -> None:
        self.bodies = bodies
        self.text = BETWEEN.join([*bodies, ""])


class Digest:
    """Rewrites bodies as short texts. The template must keep the BETWEEN after each."""

    def __init__(self, pattern: str, template: str) -> None:
        try:
            self._pattern = compiled(pattern)
        except pcre2.PatternError as error:
            if error.code in _PAST_A_LIMIT:
                raise TooLargeError from error
            raise
        self._template = template

    def of(self, joined: Joined) -> list[str]:
        """For each body its digest, or UNREAD."""
        bodies = joined.bodies
        with suppress(pcre2.LibraryError, UnicodeError):
            rewritten: str = self._pattern.sub(self._template, joined.text)
            *digests, _ = rewritten.split(BETWEEN)
            if len(digests) == len(bodies):
                return digests
        half = len(bodies) // 2
        return self.of(Joined(bodies[:half])) + self.of(Joined(bodies[half:])) if half else [UNREAD]


class Sieve:
    """Finds the texts that a pattern does not match whole. The pattern must never read past BETWEEN."""

    def __init__(self, pattern: str, subroutines: Subroutines) -> None:
        either = rf"(?:{pattern}\x00|[^\x00]*+(?<other>)\x00)"
        self._verdicts = Digest(subroutines.definitions() + either, "${other:+?}" + BETWEEN)

    def others(self, joined: Joined) -> list[int]:
        return list(compress(count(), self._verdicts.of(joined)))
