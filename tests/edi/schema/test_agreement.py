"""The fast path passes nothing that the walker finds fault with, and passes the good documents it has learned from."""

from random import Random

import pytest
import yaml
from support.schemas import BothPaths, body, library, made_up
from support.valid_documents import VALID

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT, DocumentType
from edibatch.edi.schema import Library, Schema
from edibatch.edi.schema.long_body import split_body
from edibatch.edi.schema.order import Order
from edibatch.edi.schema.placer import Placer

PROFILES = Library(None)
VALUES = [
    *[
        "",
        "",
        " ",
        " X",
        "X",
        "A",
        "B",
        "XX",
        "XXXX",
        "X" * 81,
        "0",
        "1",
        "2",
        "02",
        "-1",
        "1.5",
        "1,5",
        ".",
        "-",
        "1.2.3",
    ],
    *["٣", "20270231", "20240229", "270104", "2460", "1530", "D8", "102", "a\nb"],
    *[COMPONENT + "X", REPETITION + "X", f"A{COMPONENT}1", f"A{REPETITION}B", f"A{COMPONENT}", COMPONENT],
]


def mutant(document, random):
    segments = [segment.split(ELEMENT) for segment in document.split(SEGMENT)[:-1]]
    if not segments:
        return document
    index = random.randrange(len(segments))
    fields = segments[index]
    position = random.randrange(1, len(fields) + 2)
    match random.randrange(9):
        case 0:
            del segments[index]
        case 1:
            segments.insert(random.choice([index, random.randrange(len(segments))]), fields)
        case 2:
            segments.insert(random.randrange(len(segments)), segments.pop(index))
        case 3:
            segments.insert(index, [random.choice(["ZZZ", "zz", "SE", "DTP", ""]), "1", "D8", random.choice(VALUES)])
        case 4:
            del fields[position:]
        case _:
            fields += [""] * (position + 1 - len(fields))
            components = fields[position].split(COMPONENT)
            components[random.randrange(len(components))] = random.choice(VALUES)
            fields[position] = COMPONENT.join(components)
    return "".join(ELEMENT.join(fields).rstrip(ELEMENT) + SEGMENT for fields in segments)


def assert_sound(paths, documents):
    """Learning from bad documents too makes the expression as generous as it can be."""
    problems = list(map(paths.problems, documents))
    good = [document for document, found in zip(documents, problems, strict=True) if not found]
    for lessons in (good[:2], good, documents):
        passes = paths.fast_path_after(lessons)
        assert [document for document in documents if passes(document) and document not in good] == []
        assert list(map(paths.filtered_problems, documents)) == problems
    return good, passes


@pytest.mark.parametrize("kind", VALID, ids=lambda kind: f"{kind.type}-{kind.version}")
def test_the_paths_agree_on_mutants_of_each_profile(kind):
    random, document = Random(kind.type), body(VALID[kind])
    paths = BothPaths(PROFILES.find(kind))
    assert paths.fast_path_after([document])(document)
    good, passes = assert_sound(paths, [document, *(mutant(document, random) for _ in range(300))])
    assert 20 < len(good) < 280
    assert sum(map(bool, map(passes, good))) > 0.8 * len(good)


@pytest.mark.parametrize(
    "kind", [kind for kind in VALID if kind.version in ("004010", "D:96A:UN")], ids=lambda kind: kind.type
)
def test_the_paths_agree_without_a_schema(kind):
    random, document = Random(kind.type), body(VALID[kind])
    paths = BothPaths(Schema("", kind.standard, kind.type))
    assert paths.fast_path_after([document])(document)
    good, passes = assert_sound(paths, [document, *(mutant(document, random) for _ in range(300))])
    assert sum(map(bool, map(passes, good))) > 0.8 * len(good)


@pytest.mark.parametrize("kind", VALID, ids=lambda kind: f"{kind.type}-{kind.version}")
def test_remembered_steps_place_a_document_as_the_placer_does(kind):
    random, schema = Random(kind.type), PROFILES.find(kind)
    order = Order(schema)
    for _ in range(100):
        _, segments = split_body(mutant(mutant(body(VALID[kind]), random), random))
        remembered, afresh = order.place(segments), Placer(schema, segments).run()
        if not afresh.faults:
            assert (remembered.nodes, len(remembered.faults)) == (afresh.nodes, 0)
        elif schema.ordered:
            assert remembered.faults


def random_parts(random, depth, deepest):
    parts = {}
    for position in sorted(random.sample(range(1, 5), random.randint(1, 3))):
        part = {"usage": random.choice(["M", "O", "O", "O", "O", "unused"])}
        if depth < deepest and random.random() < 0.25:
            part |= random_parts(random, depth + 1, deepest)
        elif random.random() < 0.2:
            part["codes"] = random.choice(["A B", "A AB ABC B BA C D E X 1"])
        elif random.random() < 0.85:
            part["type"] = random.choice(["AN", "AN", "ID", "N0", "R", "n", "a", "DT", "TM"])
            part["length"] = {"DT": "6/8", "TM": "4/8"}.get(part["type"]) or random.choice(["1", "2", "1/3", "2/5"])
        if not depth and random.random() < 0.2:
            part["repeat"] = 2
        parts[position] = part
    settings = {"components" if depth else "elements": parts}
    if max(parts) > 1 and random.random() < 0.4:
        positions = random.sample(range(1, max(parts) + 1), random.randint(2, max(parts)))
        settings["rules"] = random.choice("PRECL") + "".join(f"{position:02}" for position in positions)
    return settings


def random_structure(random, depth, deepest):
    """With only three tags, most segments have several nodes that could take them."""
    structure = []
    for _ in range(random.randint(1, 4)):
        node = {"usage": random.choice(["M", "O", "O", "O"]), "repeat": random.choice([1, 1, 2, 3, "many"])}
        if node["repeat"] == 3 and random.random() < 0.3:
            node["at_least"] = 2
        if depth < 2 and random.random() < 0.3:
            node |= {"loop": "L", "structure": random_structure(random, depth + 1, deepest)}
        else:
            node["segment"] = random.choice(["AAA", "AAA", "BBB", "DTM"])
            node |= random_parts(random, 0, deepest) if random.random() < 0.5 else {}
        if random.random() < 0.4:
            node["qualifier"] = random.choice(["A", "B", "A X"])
        structure.append(node)
    return structure


@pytest.mark.parametrize("seeds", [range(start, start + 40) for start in range(0, 160, 40)], ids=str)
def test_the_paths_agree_on_random_schemas(tmp_path, seeds):
    good_in_all = passed = 0
    for seed in seeds:
        random = Random(seed)
        standard = random.choice(["x12", "edifact", "custom"])
        structure = random_structure(random, 0, 2 if standard == "custom" else 1)
        text = yaml.dump({"standard": standard, "open": random.random() < 0.4, "structure": structure})
        schema = library(tmp_path, random=text).get("random")
        documents = ["".join(made_up(schema, random, chance=0.6)) for _ in range(30)]
        good, passes = assert_sound(BothPaths(schema), documents + [mutant(each, random) for each in documents * 2])
        good_in_all += len(good)
        passed += sum(map(bool, map(passes, good)))
    # The rest are left to the walker on purpose, such as a segment that overflows into a later node.
    assert passed > 0.6 * good_in_all > 100


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize(("standard", "type_", "level"), [("x12", "856", "HL"), ("edifact", "DESADV", "CPS")])
def test_the_paths_agree_on_hierarchies(standard, type_, level, numbered):
    random, odd = Random(level), ["", "0", "00", "1", "01", "2", "3", "9", "A", "1:2", "0:1", "1^2"]

    def levels():
        for number in range(1, random.randint(2, 6)):
            fields = [str(number), random.choice(["", str(random.randint(1, number))]), "I", random.choice("0111")]
            if random.random() < 0.2:
                fields[random.randrange(4)] = random.choice(odd)
            yield "*".join([level, *fields[: random.choice([0, *[1, 2] * 3, *[4] * 36])]]).rstrip("*") + "~REF*1~"

    documents = [body("".join(levels())) for _ in range(2000)]
    good, passes = assert_sound(BothPaths(Schema("", standard, type_, numbered_levels=numbered)), documents)
    assert 100 < 0.8 * len(good) < sum(map(passes, good)) < 1500


def test_the_fast_path_counts_characters_of_any_alphabet():
    kind = DocumentType("x12", "850", "004010")
    passes = BothPaths(PROFILES.find(kind)).fast_path_after([body(VALID[kind])])
    cities = "Malmö", "東京", "東" * 30, "東" * 31, "東"
    assert [passes(body(VALID[kind].replace("Springfield", city))) for city in cities] == [True] * 3 + [False] * 2


def test_a_validator_gives_the_walkers_answers_while_it_learns():
    kind, random = DocumentType("x12", "850", "004010"), Random(1)
    document = body(VALID[kind])
    documents = [mutant(document, random) if index % 3 else document for index in range(2000)]
    walker = BothPaths(PROFILES.find(kind))
    expected = {index: found for index, each in enumerate(documents) if (found := walker.problems(each))}
    assert Library(None).validator(kind).validate(documents) == expected
