"""Documents and schemas for the tests of validation: written in the usual notation, or made up from a schema."""

from textwrap import dedent

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT, DocumentType
from edibatch.edi.schema import Library
from edibatch.edi.schema.elements import NUMBERS, date_form
from edibatch.edi.schema.fastpath import FastPath, Seen
from edibatch.edi.schema.totals import Totals
from edibatch.edi.schema.walker import Walker

_NOTATION = str.maketrans({"*": ELEMENT, "+": ELEMENT, ":": COMPONENT, "^": REPETITION, "~": SEGMENT})


def body(text):
    """`BEG*00~N1*ST~` or `BGM+220~DTM+137:20270104:102~` in the neutral form. Indented lines are joined."""
    return text.replace("\n    ", "").translate(_NOTATION)


def library(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/')}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return Library(folder)


def validator_for(folder, text):
    """The validator for a schema that is alone in its folder."""
    schemas = library(folder, only=text)
    schema = schemas.get("only")
    return schemas.validator(DocumentType(schema.standard, schema.type, schema="only"))


def faults(validator, text):
    """Each fault as (code, position, element or segment)."""
    problems = validator.validate([body(text)]).get(0, [])
    return [(problem.code, problem.position, problem.element or problem.segment) for problem in problems]


class BothPaths:
    """The walker, and a fast path that is compiled on demand."""

    def __init__(self, schema):
        self.schema, self.seen = schema, Seen()
        self._totals = Totals(schema, schema.type)
        self._walker = Walker(schema, self._totals)

    def problems(self, document):
        return self._walker.walk(document).problems

    def filtered_problems(self, document):
        """When the walker checks only the segments that the latest fast path does not pass."""
        return self._walker.walk(document, self.fast_path.failing_segments).problems

    def fast_path_after(self, documents):
        for document in documents:
            self.seen.add(self.schema, self._walker.walk(document).steps)
        self.fast_path = fast_path = FastPath(self.schema, self._totals, self.seen)
        return lambda document: not fast_path.failures([document])


def made_up(schema, random, chance=0.3):
    """The segments of a document that keeps to a schema's order, usage, types and lengths, if not to its rules."""
    return list(_pass(schema.root, random, chance, schema.standard == "custom"))


def _pass(loop, random, chance, custom):
    for run in loop.runs:
        uses = [node for node in run for _ in range(_times(node, random, chance))]
        random.shuffle(uses)
        for node in uses:
            if not node.segment:
                yield from _pass(node, random, chance, custom)
                continue
            values = _values(node.segment.elements, random, 0, custom) or ["X"]
            if node.qualifiers:
                values += [""] * (node.qualifier_at.element - len(values))
                values[node.qualifier_at.element - 1] = random.choice(sorted(node.qualifiers))
            yield ELEMENT.join([node.label, *values]).rstrip(ELEMENT) + SEGMENT


def _times(node, random, chance):
    if node.usage == "unused" or not (node.least or random.random() < chance):
        return 0
    most = node.repeat if node.segment and node.repeat <= 12 else min(node.repeat, 2)
    return random.choice([node.at_least, max(most, node.at_least)])


def _values(parts, random, depth, custom):
    values = [""] * max(parts, default=0)
    for position, part in parts.items():
        if part.usage == "required" or (part.usage == "optional" and (position == 1 or random.random() < 0.5)):
            times = 1 if custom else random.choice([1, min(part.repeat, 3)])
            values[position - 1] = REPETITION.join(_value(part, random, depth, custom) for _ in range(times))
    return values


def _value(element, random, depth, custom):
    if element.components:
        separator = REPETITION if depth else COMPONENT
        return separator.join(_values(element.components, random, depth + 1, custom)).rstrip(separator)
    if element.codes:
        return random.choice(sorted(element.codes))
    if form := date_form(element):
        return "1530" if form.startswith("HH") else "20240229" if form.startswith("CC") else "240229"
    length = random.choice([element.least, min(element.most, element.least + 600)])
    if element.type in ("R", "n") and length > 1 and random.random() < 0.5:
        return "-" + "1" * (length - 1) + ".5"
    return ("7" if element.type in NUMBERS else "X") * length
