"""BizTalk's stock functoids, by the names under which compiled maps call them.

Each takes text. As in BizTalk, one that is given text where it needs a number gives the empty text. Arithmetic is
decimal, where BizTalk's is binary, so 1.1 + 2.2 is exactly 3.3.
"""

from __future__ import annotations

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext
from functools import partial, reduce

Functoid = Callable[..., str | bool]

_NUMBER = re.compile(r"\s*[+-]?(?:[0-9][0-9,]*\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?\s*")
_EXACT = Context(prec=60)
_PRINTED = Context(prec=15)
"""A result that has no end, such as a third, gets the digits that .NET prints."""
_TIME_OF_DAY = re.compile(r"[T ] *[0-9]{1,2}:[0-9]{2}.*|(?<=[0-9])(?:Z|[+-][0-9]{2}:[0-9]{2})$")
"""Or the zone that an xs:date may end with."""
_DATE_FORMS = ("%Y %m %d", "%m %d %Y", "%m %d %y", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%d %b %y")
"""Those of .NET's invariant culture, where the month comes before the day, with a space for any separator."""


def stock_functoids(now: datetime) -> dict[str, Functoid]:
    """For one run of a map: the cumulative functoids start empty."""
    clock = {"Date": "%Y-%m-%d", "Time": "%H:%M:%S", "DateTime": "%Y-%m-%dT%H:%M:%S"}
    functoids = _STATELESS | {f"DateCurrent{name}": partial(now.strftime, form) for name, form in clock.items()}
    for name, total in _TOTALS.items():
        cumulative = _Cumulative(total)
        functoids[f"InitCumulative{name}"] = cumulative.start
        functoids[f"AddToCumulative{name}"] = cumulative.add
        functoids[f"GetCumulative{name}"] = cumulative.result
    return functoids


def _number(text: str) -> Decimal | None:
    """As .NET reads a number in its invariant culture, where a comma groups thousands."""
    return Decimal(text.replace(",", "").strip()) if _NUMBER.fullmatch(text) else None


def _is_numeric(text: str) -> bool:
    return _number(text) is not None


def _whole(text: str) -> int:
    return int(_number(text) or 0)


def _written(number: Decimal | float) -> str:
    number = _PRINTED.create_decimal_from_float(number) if isinstance(number, float) else Decimal(number)
    return format(number.normalize(_EXACT), "f") if number else "0"


def _numeric(calculate: Callable[..., Decimal | float]) -> Callable[..., str]:
    """The functoid for a calculation. Its result is empty if any text is no number, or the calculation fails."""

    def functoid(*texts: str) -> str:
        numbers = [_number(text) for text in texts]
        if None in numbers:
            return ""
        try:
            with localcontext(_EXACT):
                return _written(calculate(*numbers))
        except (ArithmeticError, ValueError):
            return ""

    return functoid


def _folded(combine: Callable[[Decimal, Decimal], Decimal]) -> Functoid:
    return _numeric(lambda *numbers: reduce(combine, numbers))


def _quotient(dividend: Decimal, divisor: Decimal) -> Decimal:
    quotient = dividend / divisor
    return quotient if len(quotient.as_tuple().digits) < _EXACT.prec else _PRINTED.plus(quotient)


def _rounded(number: Decimal, places: Decimal = Decimal(0)) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-int(places)), ROUND_HALF_EVEN)


def _comparison(compare: Callable[..., bool]) -> Functoid:
    """Two numbers compare as numbers, and anything else as text."""

    def functoid(left: str, right: str) -> bool:
        numbers = _number(left), _number(right)
        return compare(left, right) if None in numbers else compare(*numbers)

    return functoid


def truth(text: str) -> bool:
    return text.strip().lower() == "true" or (_number(text) or 0) > 0


def _extract(text: str, first: str, last: str) -> str:
    start = _whole(first)
    return text[start - 1 : _whole(last)] if 1 <= start <= _whole(last) else ""


def _date(text: str) -> datetime | None:
    words = re.sub(r"[-/., ]+", " ", _TIME_OF_DAY.sub("", text.strip()))
    for form in _DATE_FORMS:
        with suppress(ValueError):
            return datetime.strptime(words, form)  # noqa: DTZ007
    return None


def _is_date(text: str) -> bool:
    return _date(text) is not None


def _add_days(text: str, days: str) -> str:
    start = _date(text)
    if start is None or _number(days) is None:
        return ""
    return (start + timedelta(days=_whole(days))).date().isoformat()


def _in_base(form: str) -> Functoid:
    return lambda text: format(_whole(text) & 0xFFFFFFFF, form) if _number(text) is not None else ""


class _Total:
    """Of the numbers so far, and empty until there is one. It passes over any other text."""

    def __init__(self, combine: Callable[[Decimal, Decimal], Decimal]) -> None:
        self._combine = combine
        self._total: Decimal | None = None

    def add(self, text: str) -> str:
        if (number := _number(text)) is not None:
            with localcontext(_EXACT):
                self._total = number if self._total is None else self._combine(self._total, number)
        return "" if self._total is None else _written(self._total)

    def result(self) -> str:
        return "" if self._total is None else _written(self._total)


class _Average(_Total):
    """As in BizTalk, a value that is no number adds nothing, and still counts."""

    def __init__(self) -> None:
        super().__init__(operator.add)
        self._count = 0

    def add(self, text: str) -> str:
        self._count += 1
        return super().add(text)

    def result(self) -> str:
        return _numeric(_quotient)(super().result(), str(self._count))


class _Concatenation:
    def __init__(self) -> None:
        self._text = ""

    def add(self, text: str) -> str:
        self._text += text
        return self._text

    def result(self) -> str:
        return self._text


class _Cumulative:
    """One kind of cumulative functoid. A map tells its several uses apart by an index."""

    def __init__(self, new_total: Callable[[], _Total | _Concatenation]) -> None:
        self._totals = defaultdict[str, _Total | _Concatenation](new_total)

    def start(self, index: str) -> str:
        self._totals.pop(index, None)
        return ""

    def add(self, index: str, value: str, _scope: str = "") -> str:
        """Returns the running total, with which XSLT that is written by hand counts its levels and lines."""
        return self._totals[index].add(value)

    def result(self, index: str) -> str:
        return self._totals[index].result()


_TOTALS: dict[str, Callable[[], _Total | _Concatenation]] = {
    "Sum": partial(_Total, operator.add),
    "Avg": _Average,
    "Min": partial(_Total, min),
    "Max": partial(_Total, max),
    "Concat": _Concatenation,
}
_STATELESS: dict[str, Functoid] = {
    "StringConcat": lambda *texts: "".join(texts),
    "StringFind": lambda text, part: str(text.find(part) + 1 if part else 0),
    "StringLeft": lambda text, count: text[: max(_whole(count), 0)],
    "StringRight": lambda text, count: text[-_whole(count) :] if _whole(count) > 0 else "",
    "StringSubstring": _extract,
    "StringSize": lambda text: str(len(text)),
    "StringLowerCase": str.lower,
    # .NET maps one character to one, so a sharp s stays.
    "StringUpperCase": lambda text: "".join(each.upper() if len(each.upper()) == 1 else each for each in text),
    "StringTrimLeft": lambda text: text.lstrip(),
    "StringTrimRight": lambda text: text.rstrip(),
    "MathAdd": _folded(operator.add),
    "MathSubtract": _folded(operator.sub),
    "MathMultiply": _folded(operator.mul),
    "MathDivide": _numeric(_quotient),
    "MathMod": _folded(operator.mod),
    "MathMax": _folded(max),
    "MathMin": _folded(min),
    "MathAbs": _numeric(abs),
    "MathInt": _numeric(math.floor),
    "MathRound": _numeric(_rounded),
    "MathSqrt": _numeric(math.sqrt),
    "MathSin": _numeric(math.sin),
    "MathCos": _numeric(math.cos),
    "MathTan": _numeric(math.tan),
    "MathAtan": _numeric(math.atan),
    "MathExp": _numeric(math.exp),
    "MathLog": _numeric(math.log),
    "MathExp10": _numeric(partial(math.pow, 10)),
    "MathLog10": _numeric(math.log10),
    "MathPow": _numeric(math.pow),
    "MathLogn": _numeric(math.log),
    "LogicalEq": _comparison(operator.eq),
    "LogicalNe": _comparison(operator.ne),
    "LogicalGt": _comparison(operator.gt),
    "LogicalGte": _comparison(operator.ge),
    "LogicalLt": _comparison(operator.lt),
    "LogicalLte": _comparison(operator.le),
    "LogicalAnd": lambda *texts: all(map(truth, texts)),
    "LogicalOr": lambda *texts: any(map(truth, texts)),
    "LogicalNot": lambda text: not truth(text),
    "LogicalExistence": truth,
    "LogicalIsString": bool,
    "LogicalIsNumeric": _is_numeric,
    "LogicalIsDate": _is_date,
    # The script has these three for the functoids' own use, and XSLT that is written by hand calls them too.
    "IsNumeric": _is_numeric,
    "IsDate": _is_date,
    "ValToBool": truth,
    "DateAddDays": _add_days,
    "ConvertAsc": lambda text: str(ord(text[0])) if text else "",
    "ConvertChr": lambda code: chr(_whole(code)) if 1 <= _whole(code) <= 127 else "",
    "ConvertHex": _in_base("X"),
    "ConvertOct": _in_base("o"),
}
