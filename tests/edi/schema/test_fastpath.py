"""With long documents, large schemas and odd text, the answers are still the walker's."""

import pytest
import yaml
from support.schemas import BothPaths, body, faults, library, validator_for
from support.valid_documents import VALID

from edibatch.core.documents import DocumentType
from edibatch.edi.schema import Library
from edibatch.edi.schema.walker import Walker

KIND = DocumentType("x12", "850", "004010")
GOOD = body(VALID[KIND])


def schema_of(folder, structure):
    return library(folder, only=yaml.dump({"standard": "x12", "structure": structure})).get("only")


def codes(found):
    return {index: [problem.code for problem in problems] for index, problems in found.items()}


@pytest.fixture
def walked(monkeypatch):
    """The length of each body that the walker is given."""
    lengths, walk = [], Walker.walk
    monkeypatch.setattr(Walker, "walk", lambda self, text, *rest: lengths.append(len(text)) or walk(self, text, *rest))
    return lengths


@pytest.mark.parametrize(("least", "most"), [(1, 2), (1, 3), (2, 7), (3, 12), (1, 200), (5, 9999), (1, 100_000)])
def test_repeats_are_counted_exactly(tmp_path, least, most):
    loop = {"loop": "L", "usage": "M", "at_least": least, "repeat": most, "structure": ["AAA M", "BBB"]}
    once = body("AAA*1~BBB*2~")
    passes = BothPaths(schema_of(tmp_path, [loop])).fast_path_after([once * least])
    assert [passes(once * times) for times in (least - 1, least, most, most + 1)] == [False, True, True, False]


def test_a_body_that_cannot_be_read_does_not_shift_the_others():
    validator = Library(None).validator(KIND)
    bodies = [GOOD] * 1000
    bodies[600] = GOOD + "\x00" + GOOD
    bodies[601] = GOOD.replace("Lamp", "\ud800").replace("20270104", "20270132")
    bodies[602] = GOOD[:-1]
    bodies[603] = ""
    bodies[604] = GOOD.replace("CTT\x012", "CTT\x013")
    found = codes(validator.validate(bodies))
    assert found == codes(
        {at: each for at in range(600, 605) if (each := BothPaths(validator.schema).problems(bodies[at]))}
    )
    assert list(found) == [600, 601, 603, 604]


def test_good_documents_are_not_walked(walked):
    found = Library(None).validator(KIND).validate([GOOD] * 2000 + [GOOD.replace("20270104", "20270132")])
    assert codes(found) == {2000: ["not-a-date"]}
    assert len(walked) < 200


def test_a_long_document_is_learned_from_its_ends(walked):
    lines = "PO1*1*12*EA*3.5~PID*F****Lamp~" * 10_000
    validator = Library(None).validator(KIND)
    assert faults(validator, f"BEG*00*SA*1**20270104~{lines * 2}CTT*20000~") == []
    assert max(walked) < len(lines)
    assert faults(validator, f"BEG*00*SA*1**20270104~{lines}PO1*1*x*EA~{lines}CTT*20000~") == [
        ("not-a-number", 20_003, "PO102"),
        ("wrong-line-count", 40_004, "CTT01"),
    ]


def test_of_a_long_list_of_codes_those_in_use_are_learned(tmp_path, walked):
    listed = " ".join(f"C{number}" for number in range(20_000))
    structure = [{"segment": "AAA", "repeat": "many", "elements": {1: {"codes": listed}}}]
    validator = validator_for(tmp_path, yaml.dump({"standard": "x12", "structure": structure}))
    bodies = [body(f"AAA*{code}~" * 100) for code in ["C1"] * 100 + ["C12"] * 100 + ["C20000"]]
    assert codes(validator.validate(bodies)) == {200: ["unknown-code"] * 100}
    assert len(walked) < 70


def wide_structure(segments, lengths):
    def elements(number):
        return {at: {"type": "R", "length": f"1/{(number * 20 + at) % lengths + 3}"} for at in range(1, 21)}

    structure = [{"segment": f"A{number:02}", "elements": elements(number)} for number in range(segments)]
    return structure, "".join(f"A{number:02}{'*1.5' * 20}~" for number in range(segments))


def test_a_wide_schema_has_a_fast_path_too(tmp_path):
    structure, text = wide_structure(60, lengths=2000)
    passes = BothPaths(schema_of(tmp_path, structure)).fast_path_after([body(text)])
    assert passes(body(text))
    assert not passes(body(text.replace("A33*1.5", "A33*x")))
