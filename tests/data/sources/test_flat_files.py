import pytest
from support.sources import refusal

from edibatch.core.problems import ConfigError
from edibatch.data.sources import ID, PARENT, ROW

DELIMITED = {
    "orders": {"file": "po.txt", "record": "H", "columns": ["tag", "po", "note"], "ignore_records": "T"},
    "lines": {"within": "orders", "record": "D", "columns": ["tag", "sku", "qty", "uom"], "types": {"qty": "integer"}},
    "notes": {"within": "lines", "record": "N", "columns": ["tag", "text"]},
}


def test_each_record_type_is_a_source_that_knows_its_parent(sources):
    sources.write("po.txt", 'H|A|rush\nD|MUG|002|EA\nN|"a|b"\nD|TEA|1|LB\n\nH|B|\nD|MUG|5|EA\nT|7\n')
    loaded = sources.load_all(
        sources.catalog(DELIMITED), orders=f"po {ID}", lines=f"po sku qty {PARENT}", notes="po sku text"
    )
    assert loaded["orders"].select("po", ROW) == [("A", 1), ("B", 6)]
    assert loaded["lines"].select("po", "sku", "qty") == [("A", "MUG", "2"), ("A", "TEA", "1"), ("B", "MUG", "5")]
    assert loaded["notes"].select("po", "sku", "text", ROW) == [("A", "MUG", "a|b", 3)]
    first, second = loaded["orders"].values(ID)
    assert first != second
    assert loaded["lines"].values(PARENT) == [first, first, second]


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        ("H|A|\nX|1\n", "unknown-record", 2),
        ("D|MUG|1|EA\nH|A|\n", "orphan-record", 1),
        ("H|A|\nD|MUG|1|EA\nH|B|\nN|for which line?\n", "orphan-record", 4),
        ("H|A|\nD|MUG|1\n", "ragged-row", 2),
    ],
)
def test_a_line_that_fits_nowhere_fails_the_file(sources, content, code, line):
    sources.write("po.txt", content)
    problem = refusal(sources.load_all, sources.catalog(DELIMITED), orders="po")
    assert (problem.code, problem.place) == (code, f"po.txt:{line}")


def test_fixed_width_takes_the_longest_tag_and_short_lines(sources):
    sources.write("po.txt", "HDA-1  Malmö\r\nHD2  12x\r\nHDRtrailer\r\nHDB-2\r\n")
    settings = {
        "orders": {"file": "po.txt", "record": "HD", "columns": {"po": "3-7", "city": "8-20"}, "ignore_records": "HDR"},
        "lines": {"within": "orders", "record": "HD2", "columns": {"qty": "4-7", "flag": "8"}},
    }
    loaded = sources.load_all(sources.catalog(settings), orders="po city", lines="po qty flag")
    assert loaded["orders"].select("po", "city") == [("A-1", "Malmö"), ("B-2", None)]
    assert loaded["lines"].select("po", "qty", "flag") == [("A-1", "12", "x")]


def test_the_tag_may_be_in_any_column(sources):
    sources.write("po.txt", "A1H x\nA1D 7\n")
    layout = {"record_column": "kind", "columns": {"po": "1-2", "kind": "3", "value": "5"}}
    settings = {
        "orders": {"file": "po.txt", "record": "H", **layout},
        "lines": {"within": "orders", "record": "D", **layout},
    }
    assert sources.load_all(sources.catalog(settings), lines="value")["lines"].values("value") == ["7"]


def test_a_file_without_a_header_needs_its_delimiter_only_when_two_would_fit(sources):
    assert sources.read("1;a\n2;b,c\n", "name", columns=["id", "name"]).values("name") == ["a", "b,c"]
    assert refusal(sources.read, "1;b,c\n", "name", columns=["id", "name"]).code == "ambiguous-delimiter"


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ({"within": "order"}, "Did you mean orders?"),
        ({"within": "lines"}, "within itself"),
        ({"record": "H"}, "has the record H too"),
        ({"columns": {"sku": "2-5"}}, "both be fixed-width"),
    ],
)
def test_records_that_cannot_share_a_file_are_a_configuration_error(sources, lines, reason):
    settings = {"orders": DELIMITED["orders"], "lines": DELIMITED["lines"] | lines}
    with pytest.raises(ConfigError, match=reason) as caught:
        sources.catalog(settings, places={"lines": "edibatch.yaml:7"})
    assert caught.value.problems[0].place == "edibatch.yaml:7"
