import pytest
from support.maps import faults, render

LINES = """segments:
  - BEG*{id}
  - for_each: lines
    match: id
    optional: true
    %s
    segments:
      - LX*{no}
"""
NOTES = "      - {for_each: notes, match: {id: orders.id, no: no}, optional: true, segments: ['NTE*{no}']}\n"
ORDERS = "id\nA-01\n2\n3\n"


def charged(folder, text=LINES % "", **sources):
    """By key, the rows that suspend each document."""
    found = faults(render(folder, text, **{"orders": ORDERS} | sources), "code", "row")
    return {key: [row for code, row in each if code == "unmatched-row"] for key, each in found.items()}


@pytest.mark.parametrize(
    ("key", "parent"), [("02", "2"), ("a-01", "A-01"), ("A-1", "A-01"), ("A - 01", "A-01"), ("2\u00a0", "2")]
)
def test_a_respelled_key_is_charged_to_its_parent_alone(tmp_path, key, parent):
    assert charged(tmp_path, lines=f"id,no\n3,1\n{key},1\n3,2\n") == {parent: [3]}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("2 20 3", {"2": [3], "3": [3]}),
        ("8 9 2 3", {"2": [2]}),
        ("2 3 9", {"3": [4]}),
        ("2 8 2 9 2 3", {"2": [3, 5]}),
        ("9", {"A-01": [2], "2": [2], "3": [2]}),
        ("2 3", {}),
    ],
)
def test_any_other_is_charged_to_the_documents_beside_it(tmp_path, keys, expected):
    assert charged(tmp_path, lines="id,no\n" + "".join(f"{key},1\n" for key in keys.split())) == expected


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("where: no > 0", {}),
        ("where: real\n    values: {real: lines.no <> '0'}", {}),
        ("where: no > 0 and orders.id <> 'x'", {}),
        ("where: no < 5", {"2": [3]}),
        ("where: orders.id = 'x' or no > 0", {"2": [3]}),
        ("where: count(*) > 5", {"2": [3]}),
    ],
)
def test_a_row_that_where_leaves_out_whatever_its_parent_is_not_missed(tmp_path, setting, expected):
    assert charged(tmp_path, LINES % setting, lines="id,no\n2,1\n9,0\n") == expected


def test_a_nested_loops_rows_are_charged_to_their_documents(tmp_path):
    lines, text = "id,no\nA-01,1\n2,1\n3,1\n", LINES % "" + NOTES
    assert charged(tmp_path, text, lines=lines, notes="id,no\n2,1\n2,7\n2,1\n3,01\n") == {"2": [3], "3": [5]}
    assert charged(tmp_path, LINES % "unmatched: ignore" + NOTES, lines=lines, notes="id,no\n2,1\n2,7\n") == {}


def test_a_row_that_another_loop_takes_is_matched(tmp_path):
    text = "segments:\n" + "".join(
        f"  - {{for_each: places, match: {{code: {role}}}, segments: ['N1*{{code}}']}}\n" for role in ("ship", "bill")
    )
    assert charged(tmp_path, text, orders="id,ship,bill\n1,S,B\n", places="code\nS\nB\n") == {}
    assert charged(tmp_path, text, orders="id,ship,bill\n1,S,B\n", places="code\nS\nB\nX\n") == {"1": [4]}


def test_a_variants_own_loop_suspends_only_its_documents(tmp_path):
    variant = "extends: m\npartner: acme\nafter: {top: {for_each: lines, match: id, segments: ['LX*{no}']}}"
    text = "segments: [{id: top, segment: 'BEG*{id}'}]"
    chunk = render(tmp_path, text, variants=[variant], orders="id\n2\n", lines="id,no\n2,1\n02,2\n")
    assert (faults(chunk, "code"), faults(chunk.variants["acme"], "code")) == ({}, {"2": [("unmatched-row",)]})
