"""Regular expressions for what one segment holds. Each matches only what the walker finds no fault in."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from itertools import combinations, groupby, permutations
from typing import NamedTuple

from edibatch.edi import dates
from edibatch.edi.notation import ElementPosition
from edibatch.edi.schema.elements import DATE_FORM, NUMBERS, Code, date_form
from edibatch.edi.schema.model import ElementDefinition, Rule, SegmentDefinition
from edibatch.edi.schema.settings import MANY
from edibatch.edi.standards.rules import Dated, StandardRules

TAG_END = r"[\x01\x04]"
_LARGEST_COUNT = 1_000_000_000
_TEXT = r"[ -~\x80-\U0010ffff]"
"""No control character. `re` is quickest with two ranges, of which the first nearly always holds."""
_CODE = r"[ -`{-~]"
"""ASCII without small letters. Other codes are left to the walker."""
_NESTED_PARTS = 12
_FEW_CODES = 30


class Presence(NamedTuple):
    """Which elements held a value in all, and which in any, of the segments seen. Bits are as the walker gives them."""

    always: int
    ever: int


_UNKNOWN = Presence(0, -1)


class _Layer(NamedTuple):
    """Elements, components or subcomponents."""

    separator: str
    outer: str
    """The separators that end the whole which these parts make up."""
    inner: str
    """The separators that a part may hold."""


_ELEMENTS = _Layer(r"\x01", r"\x04", r"\x02\x03")
_COMPONENTS = _Layer(r"\x02", r"\x01\x03\x04", "")
_CUSTOM_COMPONENTS = _Layer(r"\x02", r"\x01\x04", r"\x03")
_SUBCOMPONENTS = _Layer(r"\x03", r"\x01\x02\x04", "")


def _count(least: int, most: int) -> str:
    """A quantifier. More than it can say is left to the walker."""
    return f"{{{min(least, _LARGEST_COUNT)},{min(most, _LARGEST_COUNT) if most < MANY else ''}}}"


def repeated(pattern: str, least: int = 0, most: int = MANY) -> str:
    """Matches a pattern as often as it can, and never gives any of it back.

    The group is atomic because, before Python 3.11.5, a possessive repeat does not undo a turn that fails half way.
    """
    return f"(?>{pattern}){_count(least, most)}+"


def any_number(alternatives: Iterable[str]) -> str:
    joined = "|".join(alternatives)
    return repeated(joined) if joined else ""


def one_of(words: Collection[str]) -> str:
    """Alternatives grouped by their first character, since they are tried one at a time."""
    if len(words) < 8:
        return f"(?:{'|'.join(map(re.escape, sorted(words)))})"
    branches = []
    for first, group in groupby(sorted(words), key=lambda word: word[:1]):
        rests = [word[1:] for word in group]
        branches.append(f"{re.escape(first)}(?:{'|'.join(map(re.escape, rests))})")
    return f"(?:{'|'.join(branches)})"


def skip_to(reference: ElementPosition) -> str:
    """From the end of a tag to the start of a value."""
    elements = r"\x01[^\x01\x04]*+" * (reference.element - 1) + r"\x01"
    return elements + r"[^\x01\x02\x04]*+\x02" * (reference.component - 1)


def value_is(reference: ElementPosition, codes: Collection[str]) -> str:
    return rf"{skip_to(reference)}{one_of(codes)}[\x01\x02\x04]"


class SegmentPatterns:
    """Makes the expression for all that follows a tag, up to and with the segment's end.

    Of a long list of codes, and of those for a date's form, it allows only the `codes`.
    """

    def __init__(
        self, standard: StandardRules, codes: Set[Code], composites: Mapping[ElementDefinition, Presence], *, open: bool
    ) -> None:
        self._standard, self._codes, self._composites, self._open = standard, codes, composites, open
        self._controls = r"\x00" if standard.free_form else r"\x00\x05-\x1f\x7f"
        self._layers = (
            [_ELEMENTS, _CUSTOM_COMPONENTS, _SUBCOMPONENTS] if standard.free_form else [_ELEMENTS, _COMPONENTS]
        )

    def content(self, tag: str, segment: SegmentDefinition | None, seen: Presence) -> str:
        """It allows only the elements that were seen.

        That keeps it short, and settles most rules while it is made instead of for every segment.
        """
        parts = segment.elements if segment else {}
        dated = "".join(self._dated(dated, parts, seen) for dated in self._standard.dates.get(tag, ()))
        if not (segment and parts):
            # The totals count segments by their tag and the separator after it.
            start = f"(?={TAG_END})" if self._standard.free_form else r"\x01"
            return rf"{dated}{start}[^\x04{self._controls}]*+\x04"
        return dated + self._parts(parts, segment.rules, 0, seen) + r"\x04"

    def _dated(self, dated: Dated, parts: Mapping[int, ElementDefinition], seen: Presence) -> str:
        if element := parts.get(dated.value_at.element):
            own_check = not dated.code_at and not element.codes and element.repeat == 1 and date_form(element)
            fixed = dated.forms.get("")
            if not seen.ever >> dated.value_at.element & 1 or (
                own_check and (own_check == dates.TIME) == (fixed == dates.TIME)
            ):
                return ""
        value, end = skip_to(dated.value_at), r"[\x01\x02\x04]"
        if not dated.code_at:
            return f"(?!{value}(?!{dates.pattern(dated.forms[''])}?{end}))"
        checked = [
            f"(?={value_is(dated.code_at, [code])})(?={value}{dates.pattern(form)}?{end})"
            for code, form in dated.forms.items()
            if (DATE_FORM, code) in self._codes
        ]
        return f"(?>{'|'.join([*checked, f'(?!{value_is(dated.code_at, dated.forms.keys())})'])})"

    def _parts(self, parts: Mapping[int, ElementDefinition], rules: Sequence[Rule], depth: int, seen: Presence) -> str:
        layer = self._layers[depth]
        usable = sum(1 << position for position, part in parts.items() if part.usage != "unused")
        required = sum(1 << position for position, part in parts.items() if part.usage == "required")
        allowed = Presence(seen.always & usable | required, seen.ever & usable | required)
        others = self._open and seen.ever & 1
        guards = list(_rule_guards(rules, allowed))
        pattern = closing = ""
        for position in range(1, max(parts) + 1 if others else max(allowed.ever.bit_length(), 2)):
            if allowed.ever >> position & 1:
                value = self._part(parts[position], depth, required=bool(allowed.always >> position & 1))
            elif others and position not in parts:
                value = self._anything(layer)
            else:
                value = f"[{layer.inner}]*+" if self._standard.free_form and layer.inner else ""
            separator = "" if depth and position == 1 else layer.separator
            here = (guard for guard in guards if min(guard, default=1) == position)
            pattern += "".join(_forbid(guard, position, separator, layer) for guard in here)
            needed = allowed.always >> position or position == 1
            ended = f"|(?=[{layer.outer}]))"
            if needed:
                pattern += separator + value
            elif position > _NESTED_PARTS or any(min(guard, default=1) > position for guard in guards):
                pattern += f"(?:{separator}{value}{ended}"
            else:
                # The rest lies within this part, so that one test passes over all that is absent.
                pattern, closing = f"{pattern}(?:{separator}{value}", ended + closing
        if others:
            pattern += f"(?:{layer.separator}[^{layer.outer}{self._controls}]*+|)"
        elif self._standard.free_form:
            pattern += f"(?:{layer.separator}[{layer.separator}{layer.inner}]*+|)"
        return pattern + closing

    def _anything(self, layer: _Layer) -> str:
        return f"[^{layer.separator}{layer.outer}{self._controls}]*+"

    def _part(self, element: ElementDefinition, depth: int, *, required: bool) -> str:
        layer = self._layers[depth]
        blank = r"(?! ++[\x01-\x04])" if element.usage == "required" and not self._standard.free_form else ""
        if not (element.components or element.constrains_value):
            return blank + (f"(?={_has_value(layer)})" if required else "") + self._anything(layer)
        if element.components:
            seen = self._composites.get(element, _UNKNOWN)
            value = self._parts(element.components, element.rules, depth + 1, seen)
            # A required component is neither empty nor blank, so the composite is not.
            if all(part.usage != "required" for part in element.components.values()):
                filled = any(seen.always >> at & 1 for at, part in element.components.items() if part.usage != "unused")
                value = ("" if filled else f"(?={_has_value(layer)})") + blank + value
        else:
            value = self._value(element, blank)
        if element.repeat > 1 and not depth and not self._standard.free_form:
            value = repeated(rf"{value}(?:\x03(?![\x01\x04])|(?=[\x01\x04]))", 1, element.repeat)
        if required:
            return value
        return f"(?:{value}|[{layer.inner}]*+)" if self._standard.free_form and layer.inner else f"(?:{value}|)"

    def _value(self, element: ElementDefinition, blank: str) -> str:
        """One simple value that is not empty."""
        length = _count(element.least, element.most)
        if element.codes:
            few = len(element.codes) <= _FEW_CODES
            codes = (code for code in element.codes if few or (element.id, code) in self._codes)
            plain = [code for code in codes if code.strip(" ") and code.isprintable()]
            return one_of(plain) if plain else "(?!)"
        if element.type in ("R", "n"):
            mark = "." if element.type == "R" else ".,"
            # Nearly every number has room for its digits on either side of the mark, which spares counting them all.
            whole = max(element.least, (element.most + 1) // 2)
            usual = f"[0-9]{_count(element.least, whole)}+[{mark}]?+[0-9]{_count(0, element.most - whole)}+"
            with_mark = _count(element.least + 1, element.most + 1)
            return rf"-?+(?:{usual}|(?=[0-9{mark}]{with_mark}+[\x01-\x04])[0-9]*+[{mark}][0-9]*+)"
        if element.type in NUMBERS:
            return f"-?+[0-9]{length}+"
        if form := date_form(element):
            return rf"(?=[0-9]{length}+[\x01-\x04]){dates.pattern(form)}"
        if element.type == "ID":
            return f"{blank}{_CODE}{length}+"
        if element.type != "a" and not self._standard.free_form:
            return f"{blank}{_TEXT}{length}+"
        return rf"{blank}[^\x01-\x04{self._controls}{'0-9' if element.type == 'a' else ''}]{length}+"


def _has_value(layer: _Layer) -> str:
    return (f"[{layer.inner}]*+" if layer.inner else "") + r"[^\x01-\x04]"


def _forbid(combination: Mapping[int, bool], start: int, separator: str, layer: _Layer) -> str:
    """Refuses a combination of present and absent parts, looking ahead from just before the part at `start`."""
    skip = f"[^{layer.separator}{layer.outer}]*+{layer.separator}"
    tests = (
        f"(?{'=' if present else '!'}{separator}{skip * (position - start)}{_has_value(layer)})"
        for position, present in combination.items()
    )
    return f"(?!{''.join(tests)})"


def _rule_guards(rules: Sequence[Rule], allowed: Presence) -> Iterator[Mapping[int, bool]]:
    """The combinations that break a rule and can occur, without the parts that are always or never there."""
    for combination in (combination for rule in rules for combination in _breaches(rule)):
        possible = (
            allowed.ever >> position & 1 if present else not allowed.always >> position & 1
            for position, present in combination.items()
        )
        if all(possible):
            varying = allowed.ever & ~allowed.always
            yield {position: present for position, present in combination.items() if varying >> position & 1}


def _breaches(rule: Rule) -> list[dict[int, bool]]:
    """Each way to break the rule, as the parts that are present and absent."""
    first, *others = rule.positions
    match rule.kind:
        case "paired":
            return [{one: True, other: False} for one, other in permutations(rule.positions, 2)]
        case "required":
            return [dict.fromkeys(rule.positions, False)]
        case "exclusion":
            return [{one: True, other: True} for one, other in combinations(rule.positions, 2)]
        case "conditional":
            return [{first: True, other: False} for other in others]
        case _:
            return [{first: True} | dict.fromkeys(others, False)]
