"""`tolerate`, `release_also` and the other things that one partner wants."""

import pytest
from pydantic import ValidationError
from support import schemas
from support.interchanges import NOW, ORDERS, body, edifact_partner, read, written, x12_partner

from edibatch import edi
from edibatch.core import limits
from edibatch.core.documents import DocumentType
from edibatch.edi.schema import Library


def remaining(tolerate, text):
    problems = Library(None).validator(ORDERS).validate([schemas.body(f"BGM+220~DTM+137~{text}UNS+S~")])[0]
    faults, notes = edifact_partner(tolerate=tolerate).tolerance.split(problems)
    assert len(faults) + len(notes) == len(problems)
    return [each.element or each.code for each in faults]


@pytest.mark.parametrize(
    ("tolerate", "left"),
    [
        ([], ["LIN03-1", "IMD01", "IMD03-4"]),
        ("too-long", []),
        (["too-long IMD"], ["LIN03-1"]),
        (["Too-Long  imd03", "too-short LIN"], ["LIN03-1", "IMD01"]),
        (["too-long IMD03-5", "too-long LIN03-1"], ["IMD01", "IMD03-4"]),
    ],
)
def test_an_entry_covers_its_code_at_its_place(tolerate, left):
    assert remaining(tolerate, f"LIN+1++{'1' * 36}:EN~IMD+LONG++:::{'X' * 36}~") == left


def test_faults_past_the_limit_are_tolerated_only_if_each_kind_is():
    lines = f"LIN+1~IMD+F++:::{'X' * 36}~" * (limits.FAULTS_PER_DOCUMENT + 5)
    assert remaining("too-long", lines) == []
    assert remaining("too-long", lines + "LIN+x~") == ["LIN01", "more-faults"]


@pytest.mark.parametrize(
    "entry", ["delimiter-in-data", "line-break", "bad-tag", "character-set", "too-lng", "a b c", ""]
)
def test_what_would_corrupt_the_file_cannot_be_tolerated(entry):
    with pytest.raises(ValidationError, match="tolerate"):
        x12_partner(tolerate=[entry])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"release_also": ","}, b"FTX+a?,b.c??'QTY+21:1.5'"),
        ({"release_also": [",", "."], "decimal": ","}, b"FTX+a?,b?.c??'QTY+21:1,5'"),
        ({"release_also": ".?"}, b"FTX+a,b?.c??'QTY+21:1.5'"),
    ],
)
def test_more_characters_are_released_but_never_a_numbers_mark(settings, expected):
    text = body("FTX|a,b.c?", "QTY|21¦1.5")
    content = written(edifact_partner(**settings), ORDERS, text)
    assert expected in content
    assert read(content)[0].body == text


def test_a_letter_cannot_be_released():
    with pytest.raises(ValidationError, match="only punctuation"):
        edifact_partner(release_also="A")


@pytest.mark.parametrize(
    ("syntax", "una", "codes"),
    [("UNOB:2", False, ["una-needed"]), ("UNOA:3", False, []), ("UNOC:4", False, []), ("UNOC:3", True, [])],
)
def test_leaving_una_out_is_warned_of_where_the_defaults_differ(syntax, una, codes):
    assert [each.code for each in edifact_partner(syntax=syntax, una=una).warnings()] == codes


def test_a_ta1_is_written_outside_every_group():
    kind, text = DocumentType("x12", "TA1"), body("TA1|000000007|270104|1200|A|000")
    writer = x12_partner().writer()
    assert not writer.prepare(kind, [text]).problems
    content = writer.interchange(3, [edi.OutgoingGroup(1, 1, [kind], [text])], NOW)
    assert content[106:] == b"TA1*000000007*270104*1200*A*000~IEA*0*000000003~"
