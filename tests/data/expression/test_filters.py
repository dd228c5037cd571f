from concurrent.futures import ThreadPoolExecutor

import pytest

from edibatch.core.documents import Property
from edibatch.core.problems import ConfigError
from edibatch.data.expression import Filter, evaluate
from edibatch.data.expression.connection import connected

PLACE = "edibatch.yaml:7"
PROPERTIES = {
    "type": Property(["850", "810", None]),
    "total": Property(["99.5", "100", "1000"], "number"),
    "test": Property(["true", "false", None], "boolean"),
    "shipped": Property(["2027-01-04", "2027-01-05T23:00:00-06:00", None], "date"),
    "store": Property(["12", "x'y", ""]),
}


def answers(text):
    return evaluate([Filter(text, PLACE)], PROPERTIES, 3)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("type = '850'", [True, False, False]),
        ("TYPE in ('810', '856')", [False, True, False]),
        ("type not in ('810')", [True, False, False]),
        ("type is null", [False, False, True]),
        ("type like '8_0' and not test", [False, True, False]),
        ("total >= 100", [False, True, True]),
        ("total not between 100 and 999", [True, False, True]),
        ("total / 3 * 3 > 999", [False, False, True]),
        ("test", [True, False, False]),
        ("test = 'false'", [False, True, False]),
        ("test is true", [True, False, False]),
        ("shipped > '2027-01-05'", [False, True, False]),
        ("store = 'x''y'", [False, True, False]),
        ("store is null", [False, False, True]),
        ("absent = 'a' or absent > 5", [False, False, False]),
        ("absent is null", [True, True, True]),
        ("coalesce(absent, type) = '850'", [True, False, False]),
        ("left(upper(store), 1) = 'X'", [False, True, False]),
        ("true", [True, True, True]),
    ],
)
def test_a_filter_judges_each_document(text, expected):
    assert answers(text) == expected


@pytest.mark.parametrize("text", ["num(store) > 5", "cast(store as integer) > 5"])
def test_a_failure_belongs_to_its_row(text):
    good, bad, empty = answers(text)
    assert (good, empty) == (True, False)
    assert (bad.code, bad.place, bad.value) == ("not-a-number", PLACE, "x'y")


def test_a_term_that_is_not_reached_cannot_fail():
    assert answers("type = '850' and num(store) > 5") == [True, False, False]


def test_names_may_be_dotted_and_in_any_case():
    assert Filter("EDI.Kind = '850' and Store = 'A'", PLACE).names == {"edi.kind", "store"}


@pytest.mark.parametrize(
    "text",
    ["type =", "a, b", "a b", "1; select 2", "a from t", "(select 1) = 1", "a = ?", "*", "1 union select 2", ""],
)
def test_what_is_not_one_expression_is_refused(text):
    with pytest.raises(ConfigError) as raised:
        Filter(text, PLACE)
    assert [(problem.code, problem.place) for problem in raised.value.problems] == [("bad-expression", PLACE)]


def test_nesting_has_a_limit():
    with pytest.raises(ConfigError, match="too-large"):
        Filter("a" + " + 1" * 200, PLACE)
    assert answers("total" + " + 1" * 60 + " = 160") == [False, True, False]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("typ = '850'", "Did you mean type?"),
        ("type = 850", "mixes text with a number"),
        ("type in ('850', 810)", "mixes text with a number"),
        ("total = '5'", "mixes text with a number"),
        ("type", "a condition is needed"),
        ("uper(type) = 'A'", "Did you mean upper?"),
        ("count(*) > 1", "aggregate"),
        ("random() > 0.5", "another result each time"),
        ("read_text('edibatch.yaml') = 'a'", "read_text"),
    ],
)
def test_check_names_the_mistake(text, said):
    (problem,) = Filter(text, PLACE).check({"type": "text", "total": "number"})
    assert said in problem.describe()
    assert problem.place == PLACE


def test_check_passes_any_use_of_a_property_of_unknown_type():
    assert Filter("a = 1 or a = 'x' or a or left(a, 1) = 'b'", PLACE).check({"a": None}) == []


def test_a_thousand_filters_from_several_threads():
    filters = [Filter(f"type = '{number}'", PLACE) for number in range(1000)]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: evaluate(filters, PROPERTIES, 3), range(2))
    assert first == second
    assert {number: row for number, row in enumerate(first) if any(row)} == {
        810: [False, True, False],
        850: [True, False, False],
    }


def test_no_documents():
    assert evaluate([Filter("a = 'b'", PLACE)], {}, 0) == [[]]


def test_extensions_are_never_installed():
    with connected() as connection:
        assert connection.execute("select current_setting('autoinstall_known_extensions')").fetchall() == [(False,)]
