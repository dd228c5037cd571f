"""What each element of a drafted segment is: its name, whether it is a literal, and the function that writes it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import groupby

from edibatch.edi.delimiters import Delimiters
from edibatch.edi.schema.model import ElementDefinition, Schema
from edibatch.migrating.importers.samples.structure import Place, SampleSegment
from edibatch.migrating.importers.samples.vocabulary import Vocabulary, Word

_TIME_FUNCTIONS = {
    "date": {8: ("ccyymmdd", "%Y%m%d"), 6: ("yymmdd", "%y%m%d"), 12: ("ccyymmddhhmm", "%Y%m%d%H%M")},
    "time": {4: ("hhmm", "%H%M")},
}
_ROLES_OF_TYPES = {"DT": "date", "TM": "time", "R": "number", "N2": "cents"}
_PLAIN_NUMBER = re.compile(r"(?!-0\.?0*\Z)-?(?:0|[1-9][0-9]{0,17})(?:\.([0-9]{1,12}))?")


@dataclass(frozen=True, slots=True)
class Form:
    """How a column's cells become an element's text."""

    expression: str = "{}"
    cell: Callable[[str], str] = str
    """The other way: from the element's text to the cell."""


@dataclass(frozen=True, slots=True)
class SampleElement:
    """One element or component, across the sample's occurrences of a segment."""

    place: Place
    name: str
    role: str
    texts: Sequence[str]
    """Empty where an occurrence lacks it."""

    @property
    def constant(self) -> str | None:
        """The one code that it has wherever it is there, if that can stand in a template as it is."""
        texts = set(filter(None, self.texts))
        return code if len(texts) == 1 and (code := texts.pop()).isalnum() else None

    @property
    def form(self) -> Form:
        """Only a function that gives back every text exactly is used."""
        texts = list(filter(None, self.texts))
        if self.role in _TIME_FUNCTIONS:
            return _time_form(self.role, texts)
        numbers = [_PLAIN_NUMBER.fullmatch(text) for text in texts]
        if self.role not in ("number", "cents") or not all(numbers):
            return Form()
        decimals = {number[1] or "" for number in numbers if number}
        if self.role == "cents":
            return Form("implied({}, 2)", lambda text: str(Decimal(text).scaleb(-2))) if decimals == {""} else Form()
        places = set(map(len, decimals))
        if len(places) == 1 and (places == {2} or any(each.endswith("0") for each in decimals)):
            return Form(f"fixed({{}}, {places.pop()})")
        return Form() if any(each.endswith("0") for each in decimals) else Form("num({})")


def _time_form(role: str, texts: Sequence[str]) -> Form:
    function, form = _TIME_FUNCTIONS[role].get(len(texts[0]), ("", ""))
    iso = " ".join(part for part, sign in (("%Y-%m-%d", "%d"), ("%H:%M", "%H")) if sign in form)
    try:
        moments = {text: datetime.strptime(text, form) for text in texts}  # noqa: DTZ007
    except ValueError:
        return Form()
    if any(moment.strftime(form) != text for text, moment in moments.items()):
        return Form()
    return Form(f"{function}({{}})", lambda text: moments[text].strftime(iso))


def elements_of(
    segments: Sequence[SampleSegment], prefix: str, words: Vocabulary, schema: Schema | None
) -> list[SampleElement]:
    """`prefix` says whose they are, as `ship_to`."""
    tag = segments[0].tag
    elements: list[SampleElement] = []
    for place in sorted({place for segment in segments for place in segment.values}):
        element, _, component = place
        word = words.word(tag, element, component)
        if not word.name:
            word = _from_schema(schema, tag, element, component)
        name = word.name or f"{tag}_{element:02}" + (f"_{component}" if component > 1 else "")
        before = elements[-1] if elements else None
        if before and before.role == "qualifies" and before.place[0] == element - 1:
            meaning = words.meaning(words.word(tag, element - 1, 1).name, before.constant or "")
            name = snake_case(meaning, name if word.role else "") if meaning else name
        if word.role in ("qualifies", "selects"):
            name = f"{word.name.removesuffix('s')}_kind"
        texts = [segment.values.get(place, "") for segment in segments]
        elements.append(SampleElement(place, snake_case(prefix, name) or tag.lower(), word.role, texts))
    return elements


def _from_schema(schema: Schema | None, tag: str, element: int, component: int) -> Word:
    definition: ElementDefinition | None = schema.element(tag, element) if schema else None
    if definition and (definition.components or component > 1):
        definition = definition.components.get(component)
    if definition is None:
        return Word()
    is_qualifier = re.search(r"^kind of|qualifier|agency|code list", definition.name, re.IGNORECASE)
    return Word(definition.name, "code" if is_qualifier else _ROLES_OF_TYPES.get(definition.type, ""))


def snake_case(*names: str | None) -> str:
    """Joins names into one, as `ship_to_city`, with no word twice in a row."""
    words = re.findall("[a-z0-9]+", " ".join(filter(None, names)).lower())
    return "_".join(word for word, _ in groupby(words))


def template(tag: str, texts: Mapping[Place, str], notation: Delimiters) -> str:
    """Puts each literal or placeholder in its place."""

    def laid_out(places: Iterable[Place], depth: int) -> str:
        if depth == len(separators):
            return "".join(texts[place] for place in places)
        parts = {number: list(same) for number, same in groupby(places, key=lambda place: place[depth])}
        numbers = range(1, max(parts, default=0) + 1)
        return separators[depth].join(laid_out(parts.get(number, ()), depth + 1) for number in numbers)

    separators = notation.element, notation.repetition, notation.component
    return notation.element.join(filter(None, [tag, laid_out(sorted(texts), 0)]))
