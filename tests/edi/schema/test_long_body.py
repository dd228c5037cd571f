import pytest
from hypothesis import given
from hypothesis import strategies as st

from edibatch.core import limits
from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.edi.schema import Validator, long_body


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
