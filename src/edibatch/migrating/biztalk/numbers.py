"""Makes lxml write numbers as BizTalk's XSLT processor does.

lxml gives a very large or small number an exponent, as it would `number(Ean)`, and BizTalk writes it out in full.
In `format-number`, lxml rounds the binary value, so that 1.005 gives 1.00, and BizTalk the decimal one, to 1.01.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal

PREFIX, NAMESPACE = "edibatch", "urn:edibatch:numbers"
"""Of `in-full` and `rounded`, the functions that `corrected_arguments` has a stylesheet call."""

_WITH_EXPONENT = r"-?[0-9](?:\.[0-9]+)?e[+-][0-9]{2}"
_AS_A_VALUE = re.compile(f"(?<=>){_WITH_EXPONENT}(?=<)".encode())
_MAY_BE_A_NUMBER = re.compile(r"[$+*]|\s-|\b(?:div|number|sum|round|floor|ceiling)\b")
_TEXT_ARGUMENTS = {
    **dict.fromkeys(["string", "string-length", "normalize-space", "substring", "translate"], slice(1)),
    **dict.fromkeys(["concat", "contains", "starts-with", "substring-before", "substring-after"], slice(None)),
}
"""For each of XPath's functions, the arguments that it turns into text."""


def corrected_arguments(decimal_marks: Mapping[str, str], function: str, arguments: list[str]) -> list[str]:
    """`decimal_marks` has that of each `xsl:decimal-format`, by its name."""
    if function == "format-number" and len(arguments) > 1:
        number, picture, *named = arguments
        mark = decimal_marks.get("".join(named).strip(" '\""), ".")
        return [f"{PREFIX}:rounded(number({number}), string({picture}), {ord(mark[0])})", picture, *named]
    texts = _TEXT_ARGUMENTS.get(function, slice(0))
    corrected = list(arguments)
    corrected[texts] = [
        f"{PREFIX}:in-full(string({each}))" if _MAY_BE_A_NUMBER.search(each) else each for each in arguments[texts]
    ]
    return corrected


def in_full(text: str, source: bytes) -> str:
    """A number without its exponent. A text that the input holds is no number of lxml's, and stays as it is."""
    if "e" in text and re.fullmatch(_WITH_EXPONENT, text) and text.encode() not in source:
        return format(Decimal(text), "f")
    return text


def with_values_in_full(xml: bytes, source: bytes) -> bytes:
    return _AS_A_VALUE.sub(lambda match: in_full(match[0].decode(), source).encode(), xml)


def rounded(number: float, picture: str, decimal_mark: str) -> float:
    """To the places that the picture shows, from the 15 digits that .NET keeps, and half away from zero."""
    if not math.isfinite(number) or number.is_integer():
        return number
    positive = picture.partition(";")[0]
    places = len(re.findall("[0#]", positive.partition(decimal_mark)[2])) + 2 * ("%" in positive)
    exact = Decimal(f"{number:.15g}").scaleb(places)
    return float(exact.to_integral_value(ROUND_HALF_UP).scaleb(-places))
