"""Arithmetic, rounding and formatting agree with Python's decimal."""

import operator
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext

from hypothesis import given, settings
from hypothesis import strategies as st
from support.maps import render

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod}
PLACES = (0, 2, 7)
MAP = "segments:\n" + "".join(
    f"  - AMT*{{a {sign} b}}"
    + "".join(f"*{{fixed(a {sign} b, {n})}}*{{implied(a {sign} b, {n})}}" for n in PLACES)
    + "\n"
    for sign in OPERATORS
)


def numbers(digits):
    scaled = st.tuples(
        st.integers(1, digits + 18).flatmap(lambda n: st.integers(1 - 10**n, 10**n - 1)), st.integers(0, 18)
    )
    halves = st.tuples(st.integers(-9999, 9999).map(lambda n: n * 5), st.integers(0, 8))
    return (scaled | halves).map(lambda pair: Decimal(f"{pair[0]}e-{pair[1]}")).filter(lambda x: x.adjusted() < digits)


def rounded(value, places):
    return value.quantize(Decimal(1).scaleb(-places)) + 0


def expected_elements(sign, a, b):
    """None where there is no result."""
    if sign in "/%" and not b:
        return None
    result = rounded(OPERATORS[sign](a, b), 18)
    if abs(rounded(result, 0)) >= 10**20:
        return None
    return spellings(result, PLACES)


def spellings(result, all_places):
    elements = [f"{result.normalize():f}"]
    for places in all_places:
        elements += [f"{rounded(result, places):f}", str(int(rounded(result, places).scaleb(places)))]
    return elements


@settings(max_examples=8)
@given(st.lists(st.tuples(numbers(20), numbers(14)), min_size=100, max_size=100))
def test_arithmetic_agrees_with_decimal(tmp_path_factory, pairs):
    orders = "id,a,b\n" + "".join(f"{index},{a:f},{b:f}\n" for index, (a, b) in enumerate(pairs))
    chunk = render(tmp_path_factory.mktemp("map"), MAP, orders=orders)
    with localcontext(Context(prec=120, rounding=ROUND_HALF_UP)):
        for index, (a, b) in enumerate(pairs):
            failed = {problem.position - 2 for problem in chunk.problems.get(index, ())}
            segments = chunk.bodies[index].split("\x04")
            for place, sign in enumerate(OPERATORS):
                actual = None if place in failed else segments[place].split("\x01")[1:]
                assert actual == expected_elements(sign, a, b), f"{a} {sign} {b}"


@settings(max_examples=5)
@given(st.lists(st.from_regex(r"[-+]?[0159]{1,11}(\.[0459]{1,11})?", fullmatch=True), min_size=100, max_size=100))
def test_a_number_is_written_alike_however_it_was_spelled(tmp_path_factory, texts):
    texts += ["-0", "-0.0", "-0.004", "-0.005", "0.50", "007", "999999999.999999999", "1e3", ".5", "5."]
    places = (0, 2, 9, 12, 18)
    template = "segments:\n  - AMT*{num(a)}" + "".join(f"*{{fixed(a, {n})}}*{{implied(a, {n})}}" for n in places)
    orders = "id,a\n" + "".join(f"{index},{text}\n" for index, text in enumerate(texts))
    chunk = render(tmp_path_factory.mktemp("map"), template, orders=orders)
    with localcontext(Context(prec=120, rounding=ROUND_HALF_UP)):
        for text, body in zip(texts, chunk.bodies, strict=True):
            assert body[:-1].split("\x01")[1:] == spellings(Decimal(text) + 0, places), text
