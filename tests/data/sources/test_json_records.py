import pytest
from support.sources import refusal

from edibatch.data.sources import ID, PARENT, ROW, RequestedColumns

ORDERS = """[
  {"Id": 1, "ship_to": {"city": "Malmö"}, "lines": [
    {"sku": "A", "price": 9.90, "serials": ["x", "y"]}, {"sku": "B", "price": 1e-7, "note": "own"}]},
  {"id": 12345678901234567890123, "rush": true, "note": "head", "lines": {"sku": "C", "price": 0.1234567890123456789}},
  {"id": 3, "lines": null}
]"""
NESTED = {
    "orders": "orders.json",
    "lines": {"within": "orders", "array": "lines"},
    "serials": {"within": "lines", "array": "serials"},
}


def test_numbers_keep_their_digits_and_nested_objects_become_columns(sources):
    loaded = sources.read(ORDERS, "id ship_to_city rush", file="orders.json")
    assert loaded.select("id", "ship_to_city", "rush", ROW) == [
        ("1", "Malmö", None, 1),
        ("12345678901234567890123", None, "true", 2),
        ("3", None, None, 3),
    ]
    assert loaded.types == {"Id": "integer", "ship_to_city": "text", "rush": "boolean"}


def test_a_nested_array_is_a_source_with_its_parents_fields(sources):
    sources.write("orders.json", ORDERS)
    loaded = sources.load_all(sources.catalog(NESTED), lines=f"id sku price note {ID}", serials=f"id value {PARENT}")
    assert loaded["lines"].select("id", "sku", "price", "note", ROW) == [
        ("1", "A", "9.90", None, 1),
        ("1", "B", "0.0000001", "own", 1),
        ("12345678901234567890123", "C", "0.1234567890123456789", None, 2),
    ]
    first_line = loaded["lines"].values(ID)[0]
    assert loaded["serials"].select("id", "value", PARENT) == [("1", "x", first_line), ("1", "y", first_line)]


def test_a_field_may_first_appear_late_and_in_another_spelling(sources):
    records = [{"id": 1}] * 1200 + [{"ID": 2, "ship_to": {"city": "Lund"}}, {"id": 3, "Ship_To_City": "Oslo"}]
    loaded = sources.load({}, "id ship_to_city", tables={"rows": records})
    assert loaded.select("id", "ship_to_city", ROW)[-3:] == [
        ("1", None, 1200),
        ("2", "Lund", 1201),
        ("3", "Oslo", 1202),
    ]


@pytest.mark.parametrize(
    ("file", "content", "advice"),
    [
        ("rows.json", "{}\n{}", "`format: jsonl`"),
        ("rows.jsonl", "[\n{}]", "`format: json`"),
        ("rows.json", "", "empty"),
    ],
)
def test_a_file_of_another_kind_is_told_from_a_damaged_one(sources, file, content, advice):
    assert advice in refusal(sources.read, content, "id", file=file).remedy


def test_json_lines_are_numbered_by_line(sources):
    loaded = sources.read('\ufeff{"id": "007"}\r\n\r\n{"id": "8"}', "id", file="rows.jsonl")
    assert loaded.select("id", ROW) == [("007", 1), ("8", 3)]


def test_rows_within_a_wrapper_need_array(sources):
    content = '{"count": 1, "data": {"orders": [{"id": 1}]}}'
    assert "`array`" in refusal(sources.read, content, "id", file="rows.json").remedy
    assert sources.read(content, "id", file="rows.json", array="data.orders").values("id") == ["1"]
    assert refusal(sources.read, content, "id", file="rows.json", array="date").code == "missing-column"


def test_a_field_that_no_record_has_must_be_declared(sources):
    assert refusal(sources.read, '[{"id": 1}]', "id note", file="rows.json").code == "missing-column"
    assert sources.read('[{"id": 1}]', "id note", file="rows.json", types={"note": "text"}).values("note") == [None]


def test_a_misspelled_array_is_not_taken_for_orders_without_lines(sources):
    sources.write("orders.json", ORDERS)
    catalog = sources.catalog(NESTED | {"lines": {"within": "orders", "array": "line"}})
    problem = refusal(sources.load_all, catalog, lines="sku")
    assert problem.code == "missing-column"
    assert "Did you mean lines?" in problem.remedy
    catalog = sources.catalog(
        {"orders": {"file": "orders.json", "types": {"fees": "text"}}, "fees": {"within": "orders", "array": "fees"}}
    )
    assert sources.load_all(catalog, fees="amount")["fees"].values("amount") == []


def test_no_records_have_every_column(sources):
    assert sources.read("[]", RequestedColumns(["id"], ["qty"]), file="rows.json").types == {
        "id": "unknown",
        "qty": "unknown",
    }


def test_what_is_no_single_value_is_set_aside(sources):
    loaded = sources.read('[{"a": 1}, {"a": NaN}, {"a": [1]}, {"a": 1e99999}]', "a", file="rows.json")
    assert loaded.values("a") == ["1", None, None, None]
    assert loaded.bad_cells("a") == [None, "NaN", "[...]", "1E+99999"]


def test_a_true_number_is_not_read_with_the_decimal_comma_of_text(sources):
    content = '[{"a": 1.234, "b": 1.234, "c": 1.234}, {"a": "1.234", "b": "2,5", "c": 5}]'
    loaded = sources.read(content, "a b c", file="rows.json", decimal=",", types={"a": "decimal", "c": "decimal"})
    assert loaded.select("a", "b", "c") == [("1.234", "1.234", "1.234"), ("1234", "2.5", "5")]


@pytest.mark.parametrize(
    ("file", "content", "code", "place"),
    [
        ("rows.json", '[\n{"id": 1}\n{"id": 2}]', "bad-json", "rows.json:3"),
        ("rows.jsonl", '{"id": 1}\n{"id": ', "bad-json", "rows.jsonl:2"),
        ("rows.jsonl", '{"id": 1, "id": 2}', "bad-json", "rows.jsonl:1"),
        ("rows.jsonl", '{"id": "\\ud800"}', "encoding", "rows.jsonl:1"),
        ("rows.json", '[{"id": 1, "ID": 2}]', "repeated-column", None),
        ("rows.json", "[1, 2]", "bad-json", None),
        ("rows.json", "[" * 100_000, "too-large", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_json_is_named(sources, file, content, code, place):
    problem = refusal(sources.read, content, "id", file=file)
    assert (problem.code, problem.place) == (code, place)
