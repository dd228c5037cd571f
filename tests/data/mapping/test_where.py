"""What becomes of a row when an empty cell makes a condition null."""

import pytest
from support.maps import faults, render, shown

ROWS = "id,empty,five\n1,,5\n"


def outcome(chunk):
    return "suspended" if chunk.problems else "written" if "LX" in shown(chunk.bodies[0]) else "left out"


@pytest.mark.parametrize(
    ("condition", "in_map", "in_loop"),
    [
        ("empty <> 'x'", "suspended", "suspended"),
        ("not empty = 'x'", "suspended", "suspended"),
        ("lower(empty) not in ('x', 'y')", "suspended", "suspended"),
        ("empty not like 'x%'", "suspended", "suspended"),
        ("empty not between 1 and 2", "suspended", "suspended"),
        ("not empty", "suspended", "suspended"),
        ("live", "suspended", "suspended"),
        ("if(five = 5, empty <> 'x', true)", "suspended", "suspended"),
        ("five = 5 and empty <> 'x'", "suspended", "suspended"),
        ("five = 6 or empty <> 'x'", "suspended", "suspended"),
        ("empty > 0", "left out", "suspended"),
        ("empty <= five", "left out", "suspended"),
        ("empty between 1 and 9", "left out", "suspended"),
        ("empty = 'Y'", "left out", "left out"),
        ("empty in ('Y')", "left out", "left out"),
        ("empty <> 'x' and five = 6", "left out", "left out"),
        ("empty <> 'x' and empty = 'Y'", "left out", "left out"),
        ("empty is not null and empty > 0", "left out", "left out"),
        ("coalesce(empty, 0) > 0", "left out", "left out"),
        ("empty <> 'x' or empty is null", "written", "written"),
        ("empty is distinct from 'x'", "written", "written"),
    ],
)
def test_null_suspends_where_false_could_drop_a_wanted_row(tmp_path, condition, in_map, in_loop):
    keys = f'where: "{condition}", values: {{live: "empty <> \'x\'"}}'
    loop = f"segments: [BEG*1, {{for_each: lines, match: id, optional: true, segments: [LX*1], {keys}}}]"
    assert outcome(render(tmp_path, loop, orders="id\n1\n", lines=ROWS)) == in_loop
    top = keys.replace('", values', '"\nvalues') + "\nsegments: [LX*1]"
    assert (outcome(chunk) if (chunk := render(tmp_path, top, orders=ROWS)) else "left out") == in_map


def test_the_problem_names_the_cell_and_when_takes_null_for_false(tmp_path):
    [[(message, row)]] = faults(
        render(tmp_path, "where: empty <> 'x'\nsegments: [LX*1]", orders=ROWS), "message", "row"
    ).values()
    assert (message.startswith("empty is empty"), row) == (True, 2)
    assert (
        outcome(render(tmp_path, "segments: [BEG*1, {when: empty <> 'x', segment: LX*1}]", orders=ROWS)) == "left out"
    )
