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
    elements = [f"{result.normalize():f}"]
    for places in PLACES:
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
