from datetime import UTC, datetime

import pytest

from edibatch.migrating.biztalk.functoids import stock_functoids

NOW = datetime(2027, 1, 4, 15, 30, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("StringConcat", ["a", "", "b"], "ab"),
        ("StringFind", ["abcb", "b"], "2"),
        ("StringFind", ["abc", ""], "0"),
        ("StringLeft", ["abc", "5"], "abc"),
        ("StringLeft", ["abc", "-1"], ""),
        ("StringRight", ["abc", "2"], "bc"),
        ("StringRight", ["abc", "0"], ""),
        ("StringSubstring", ["20270104", "5", "6"], "01"),
        ("StringSubstring", ["abc", "0", "2"], ""),
        ("StringUpperCase", ["straße"], "STRAßE"),
        ("MathAdd", ["1.1", "2.2"], "3.3"),
        ("MathAdd", ["1,000", "1e2", " 0.50 "], "1100.5"),
        ("MathAdd", ["1", ""], ""),
        ("MathSubtract", ["1", "0.9", "0.1"], "0"),
        ("MathMultiply", ["1234567.89", "1234567.89"], "1524157875019.0521"),
        ("MathDivide", ["2", "3"], "0.666666666666667"),
        ("MathDivide", ["1", "0"], ""),
        ("MathMod", ["-7", "3"], "-1"),
        ("MathInt", ["-1.5"], "-2"),
        ("MathRound", ["2.5"], "2"),
        ("MathRound", ["1.015", "2"], "1.02"),
        ("MathSqrt", ["2"], "1.4142135623731"),
        ("MathSqrt", ["-1"], ""),
        ("LogicalEq", ["01", "1.0"], True),
        ("LogicalEq", ["a", "A"], False),
        ("LogicalGt", ["10", "9"], True),
        ("LogicalGt", ["10x", "9"], False),
        ("LogicalAnd", ["True", "2"], True),
        ("LogicalOr", ["-1", "yes", ""], False),
        ("LogicalNot", ["false"], True),
        ("LogicalIsDate", ["2027-02-30"], False),
        ("LogicalIsDate", ["20270104"], False),
        ("DateAddDays", ["2027-01-30T10:00:00Z", "2"], "2027-02-01"),
        ("DateAddDays", ["1/4/2027", "-4"], "2026-12-31"),
        ("DateAddDays", ["Jan 4, 2027", "1"], "2027-01-05"),
        ("DateAddDays", ["2027-01-04+01:00", "1"], "2027-01-05"),
        ("IsNumeric", ["1,000.5"], True),
        ("DateCurrentDateTime", [], "2027-01-04T15:30:05"),
        ("ConvertChr", ["65"], "A"),
        ("ConvertHex", ["255"], "FF"),
    ],
)
def test_a_functoid(name, arguments, result):
    assert stock_functoids(NOW)[name](*arguments) == result


@pytest.mark.parametrize(
    ("kind", "total"), [("Sum", "0.3"), ("Avg", "0.1"), ("Min", "0.1"), ("Max", "0.2"), ("Concat", "0.1x0.2")]
)
def test_cumulative_functoids_keep_each_index_apart_and_start_again(kind, total):
    functoids = stock_functoids(NOW)
    start, add, result = (functoids[f"{verb}Cumulative{kind}"] for verb in ("Init", "AddTo", "Get"))
    for value in ("0.1", "x", "0.2"):
        add("0", value, "1000")
    assert add("1", "7", "1000") == "7"
    assert (result("0"), result("1")) == (total, "7")
    start("0")
    assert (result("0"), stock_functoids(NOW)[f"GetCumulative{kind}"]("1")) == ("", "")
