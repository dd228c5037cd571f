from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from edibatch.data.sources import SourceSettings

BAD = object()


def column(sources, cells, declared=None, **options):
    content = "id|value\n" + "".join(f"1|{cell}\n" for cell in cells)
    return sources.read(content, "id value", types={"Value": declared} if declared else {}, **options)


@pytest.mark.parametrize(
    ("declared", "mark", "cases"),
    [
        ("decimal", None, {"2.50": "2.50", " 007 ": "7", "+.5": "0.5", "5.": "5", "-0.0": "0.0", "12.5-": "-12.5"}),
        ("decimal", None, {"1.5E+3": "1500", "15e-4": "0.0015", "1.25e1": "12.5", "9" * 50: "9" * 50, " ": None}),
        (
            "decimal",
            None,
            dict.fromkeys(["1,234", "12,5", "12.5O", "-", ".", "NaN", "1 2", "1_0", "1e9999", "-1-"], BAD),
        ),
        ("decimal", ",", {"12,50": "12.50", "1.234": "1234", "1.234,5": "1234.5", "1 234,5": "1234.5", "12.50": BAD}),
        ("decimal", ",", {"0.123": BAD, "1,2,3": BAD, "-0,5": "-0.5"}),
        ("decimal", ".", {"1,234": "1234", "1,234,567.80": "1234567.80", "12,5": BAD, "1.234": "1.234"}),
        ("integer", None, {"007": "7", "12.0": "12", "-3": "-3", "12.5": BAD, "1,000": BAD}),
        ("boolean", None, {"Yes": "true", "N": "false", "1": "true", "FALSE": "false", "maybe": BAD}),
        ("date", None, {"2027-03-04": "2027-03-04", "20270304": "2027-03-04", "2027-03-04 00:00:00": "2027-03-04"}),
        ("date", None, dict.fromkeys(["03/04/2027", "2027-02-31", "20270231", "46696", "epoch", "0000-01-01"], BAD)),
        ("date", None, {"2027-03-04 14:30": BAD, "2027-03-04 00:00:00.5": BAD}),
        ("date %m/%d/%Y", None, {"03/04/2027": "2027-03-04", "3/4/2027": "2027-03-04", "2027-03-04": "2027-03-04"}),
        ("date %m/%d/%Y", None, dict.fromkeys(["13/01/2027", "02/31/2027", "3/4/27", "infinity", "epoch"], BAD)),
        ("date %d-%b-%y", None, {"04-JAN-27": "2027-01-04"}),
        ("date %m%d%Y", None, {"01112027": "2027-01-11", "1112027": BAD}),
        ("date %m/%d/%Y %I:%M %p", None, {"1/4/2027 11:30 PM": "2027-01-04T23:30:00"}),
        ("timestamp %d.%m.%Y %H:%M %z", None, {"04.01.2027 23:30 -0600": "2027-01-04T23:30:00-06:00"}),
        ("timestamp", None, {"2027-01-04 23:30:00.2500000 -06:00": "2027-01-04T23:30:00.25-06:00"}),
        ("timestamp", None, {"2027-01-04T9:05Z": "2027-01-04T09:05:00+00:00", "2027-01-04 24:00": BAD}),
        ("time", None, {"9:05": "09:05:00", "23:59:59.50": "23:59:59.5", "25:00": BAD, "noon": BAD}),
        ("time %H%M", None, {"0905": "09:05:00", "905": BAD}),
        (None, ",", {"12,50": "12.50", "1.234,5": "1234.5", "Smith, J": "Smith, J", "007": "007", "1.234": BAD}),
        (None, ".", {"1,234.50": "1234.50", "1,234": BAD, "1,2": "1,2"}),
        (None, None, {"1,234": "1,234", "03/04/2027": "03/04/2027", "007": "007"}),
        ("text", ",", {"1,5": "1,5", "1.234": "1.234"}),
    ],
)
def test_a_cell_gets_its_plain_form_or_is_set_aside_with_its_text(sources, declared, mark, cases):
    loaded = column(sources, cases, declared, decimal=mark)
    assert loaded.values("value") == [None if plain is BAD else plain for plain in cases.values()]
    set_aside = [cell if plain is BAD else None for cell, plain in cases.items()]
    assert loaded.bad_cells("value") == (set_aside if any(set_aside) else None)


def test_a_bad_cell_says_what_was_expected(sources):
    bad_cells = column(sources, ["soon"], "date %m/%d/%Y").table.column("value").bad_cells
    assert (bad_cells.code, bad_cells.complaint) == ("not-a-date", "is not a date in the form %m/%d/%Y")


def test_a_date_whose_form_has_a_time_is_a_timestamp(sources):
    assert column(sources, ["1/4/2027 23:30"], "date %m/%d/%Y %H:%M").types == {"id": "text", "value": "timestamp"}


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.from_regex(r"[+-]?([0-9]{1,20}\.?|[0-9]{0,20}\.[0-9]{1,20})([eE][+-]?[0-9]{1,2})?", fullmatch=True)))
def test_numbers_agree_with_pythons_decimal(sources, cells):
    expected = [format(Decimal(cell) or Decimal(cell).copy_abs(), "f") for cell in cells]
    assert column(sources, cells, "decimal").values("value") == expected


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ({"types": {"a": "decimel"}}, "Did you mean decimal?"),
        ({"types": {"a": "date MM/DD/YYYY"}}, "needs a year, a month and a day"),
        ({"types": {"a": "date %m/%d/%Q"}}, "%Q has no meaning"),
        ({"types": {"a": "time %I:%M"}}, "go together"),
        ({"encoding": "ansi-ish"}, "not an encoding"),
        ({"encoding": "hex"}, "not an encoding"),
        ({"delimiter": "||"}, "one character"),
        ({"file": "a.csv", "database": "sqlite:///a", "query": "select 1"}, "`file` does not go with `database`"),
        ({"database": "sqlite:///a"}, "`database` needs `query`"),
        ({"file": "a.csv", "since": "changed"}, "`since` needs `database`"),
        ({"within": "orders"}, "either `array` or `record`"),
        ({"record": "H"}, "`record` needs `columns`"),
        ({"columns": {"a": "5-2"}}, "not a range of positions"),
        ({"columns": ["a", "A"]}, "the same name"),
        ("postgresql://erp/orders", "a URL is not a file"),
    ],
)
def test_settings_that_cannot_work_are_refused(value, reason):
    with pytest.raises(ValidationError) as caught:
        SourceSettings.model_validate(value)
    assert reason in caught.value.errors()[0]["msg"]
