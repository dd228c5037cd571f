from datetime import date

import pytest
from support.schemas import faults, validator_for

from edibatch.edi import dates


def codes(tmp_path, definition, values, standard="x12"):
    validator = validator_for(tmp_path, f"standard: {standard}\nstructure: [AAA]\nsegments:\n  AAA: {definition}")
    return [(code, element) for code, _, element in faults(validator, f"AAA*{values}~")]


@pytest.mark.parametrize(
    ("element", "good", "bad"),
    [
        ("AN 2/4", ["ab", "åäöü", " a"], {"a": "too-short", "abcde": "too-long", "a:b": "too-many-components"}),
        ("M AN 1/4", ["a"], {"": "missing-element", "  ": "missing-element", "a^b": "too-many-repetitions"}),
        ("N2 1/4", ["1234", "-1234", "0"], {"12.34": "not-a-number", "12345": "too-long", "\u0661": "not-a-number"}),
        ("R 2/4", ["-12.34", ".12", "12.", "12E-3"], {"1,2": "not-a-number", ".": "not-a-number", "-1": "too-short"}),
        ("n..3", ["1,25", "-1.25"], {"1.2,5": "not-a-number", "1E3": "not-a-number", "12,34": "too-long"}),
        ("a3", ["abc"], {"ab1": "not-alphabetic", "ab": "too-short"}),
        ("DT 8", ["20240229"], {"20270229": "not-a-date", "270104": "not-a-date", "00000101": "not-a-date"}),
        ("DT 6", ["000229"], {"20270104": "not-a-date"}),
        ("TM 4/6", ["2359", "235959"], {"2400": "not-a-time", "12345": "not-a-time", "1234567": "too-long"}),
        ("{type: ID, length: 2, codes: EA CA}", ["EA"], {"ea": "unknown-code", "EACH": "too-long"}),
        ("{type: N0, repeat: 2}", ["1^2"], {"1^2^3": "too-many-repetitions", "1^x": "not-a-number"}),
        ("unused", [""], {"a": "unused-element"}),
        ("O", ["a:b^c"], {"a\tb": "control-character"}),
    ],
)
def test_values(tmp_path, element, good, bad):
    expected = {value: [] for value in good} | {value: [(code, "AAA01")] for value, code in bad.items()}
    assert {value: codes(tmp_path, f"{{elements: [{element}]}}", value) for value in expected} == expected


@pytest.mark.parametrize(
    ("rule", "code", "broken"),
    [
        ("P010203", "paired-rule", {"x": 2, "*x": 1, "**x": 1, "x*x": 3, "x**x": 2, "*x*x": 1}),
        ("R010203", "required-rule", {"": 1}),
        ("E010203", "exclusion-rule", {"x*x": 2, "x**x": 3, "*x*x": 3, "x*x*x": 2}),
        ("C010203", "conditional-rule", {"x": 2, "x*x": 3, "x**x": 2}),
        ("list 01 02 03", "list-rule", {"x": 2}),
    ],
)
def test_each_rule_on_every_combination(tmp_path, rule, code, broken):
    for values in ["", "x", "*x", "**x", "x*x", "x**x", "*x*x", "x*x*x"]:
        expected = [(code, f"AAA0{broken[values]}")] if values in broken else []
        assert codes(tmp_path, f"{{elements: [AN, AN, AN], rules: {rule}}}", values) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("**x", []),
        ("a:1:2", []),
        (":1:2", [("missing-element", "AAA01-1")]),
        ("a:1", [("paired-rule", "AAA01-3")]),
        ("a:1:2:3", [("too-many-components", "AAA01-4")]),
        ("a*b", [("unused-element", "AAA02")]),
        ("a***b*c", [("too-many-elements", "AAA04")]),
    ],
)
def test_composites_and_positions_that_are_not_defined(tmp_path, values, expected):
    definition = "{elements: {AAA01: {components: [M AN, N0, N0], rules: P0203}, 3: AN}}"
    assert codes(tmp_path, definition, values) == expected


def test_a_custom_format_has_subcomponents_and_may_keep_trailing_empties(tmp_path):
    definition = "{elements: [{components: [{components: [AN, M N0]}, AN]}, N0]}"
    assert codes(tmp_path, definition, "a^1:b\tc**", "custom") == []
    assert codes(tmp_path, definition, "^:*", "custom") == []
    assert codes(tmp_path, definition, "a^b", "custom") == [("not-a-number", "AAA01-1-2")]


def test_the_calendar_is_pythons():
    def exists(year, month, day):
        try:
            return bool(date(year, month, day))
        except ValueError:
            return False

    days = [(year, 2, 29) for year in range(10000)]
    days += [(year, month, day) for year in (2024, 2027) for month in range(14) for day in range(33)]
    for year, month, day in days:
        expected = exists(year, month, day)
        assert bool(dates.matcher("CCYYMMDD").fullmatch(f"{year:04}{month:02}{day:02}")) == expected
        assert bool(dates.matcher("DDMMCCYY").fullmatch(f"{day:02}{month:02}{year:04}")) == expected
