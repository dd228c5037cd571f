import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import schemas

from edibatch.core import limits
from edibatch.core.documents import ELEMENT, SEGMENT, DocumentType
from edibatch.edi.schema import Library, Validator, long_body, walker
from edibatch.edi.schema.totals import Totals


@given(body=st.text("ab" + ELEMENT + SEGMENT, min_size=1), block=st.integers(0, 9))
def test_a_long_body_is_split_as_a_short_one_is(body, block):
    expected = long_body.split_body(body)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_body, "_LONG_CHARACTERS", 0)
        patch.setattr(long_body, "_BLOCK_CHARACTERS", block)
        for lazy, whole in zip(long_body.split_body(body), expected, strict=True):
            assert list(lazy) == [lazy[index] for index in range(len(lazy))] == whole


def test_faults_past_the_limit_are_counted_and_each_kind_is_named():
    body = f"REF{ELEMENT}a\nb{SEGMENT}" * (limits.FAULTS_PER_DOCUMENT + 500) + f"NTE{ELEMENT}a\nb{SEGMENT}"
    *_, last, more = problems = Validator("x12", "999").validate([body])[0]
    assert (len(problems), last.element, more.message) == (
        limits.FAULTS_PER_DOCUMENT + 2,
        "NTE01",
        "and 500 more faults",
    )


@pytest.mark.parametrize(
    ("type_", "start", "repeated", "code"),
    [
        ("846", "BIA*00*MM*1*20270104~", "LIN*1*SK*A~BIA*00*MM*1*20270104~", "segment-out-of-order"),
        ("846", "BIA*00*MM*1*20270104~", "LIN*1*SK*A~x*1~", "bad-tag"),
        ("856", "BSN*00*S1*20270104*1200~HL*1**S~", "HL*1**S~", "level-number"),
    ],
)
def test_faults_of_order_tags_and_levels_are_counted_and_not_kept(tmp_path, monkeypatch, type_, start, repeated, code):
    monkeypatch.setattr(limits, "FAULTS_PER_DOCUMENT", 10)
    monkeypatch.setattr(long_body, "_LONG_CHARACTERS", 0)
    monkeypatch.setattr(walker, "_MOST_STEPS", 10)
    schema = Library(tmp_path).validator(DocumentType("x12", type_, "004010")).schema
    walk, body = walker.Walker(schema, Totals(schema, type_)).walk, schemas.body(start + repeated * 5000)
    tracemalloc.start()
    *named, more = walk(body).problems
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [problem.code for problem in named] == [code] * 10
    assert more.message == "and 4,990 more faults"
    assert peak < 200 * 5000
