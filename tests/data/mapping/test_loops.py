import pytest
from support.maps import bodies, faults, render, shown

from edibatch.core.problems import InputError

ORDERS = "id,name\n1,Ann\n2,Bob\n"
LINES = "id,no,qty,note\n1,10,2.50,\n2,1,0,x\n1,9,4,late\n1,A,1,\n2,2,7,\n"


def loop(body, *, before="", after="CTT*{n}", **keys):
    settings = {"for_each": "lines", "match": "id", "totals": "{n: count(*), units: sum(qty)}", **keys}
    lines = [f"{key}: {value}" for key, value in settings.items() if value]
    items = [before, "\n    ".join([*lines, "segments:", *(f"  - {item}" for item in body)]), after]
    return "segments:\n" + "".join(f"  - {item}\n" for item in items if item)


@pytest.mark.parametrize(
    ("order_by", "expected"),
    [
        ("", "10 9 A"),
        ("no", "9 10 A"),
        ("no desc", "10 9 A"),
        ("[note, qty * -1]", "9 10 A"),
        ("qty desc, no", "9 10 A"),
    ],
)
def test_passes_are_ordered(tmp_path, order_by, expected):
    chunk = render(tmp_path, loop(["LX*{position}*{no}"], order_by=order_by), orders=ORDERS, lines=LINES)
    assert bodies(chunk)[0] == "".join(f"LX*{n}*{no}~" for n, no in enumerate(expected.split(), 1)) + "CTT*3~"


def test_totals_can_be_used_before_within_and_after_the_loop(tmp_path):
    text = loop(["QTY*{orders.name}*{fixed(qty / units, 2)}"], before="BEG*{units}", where="qty > 0")
    assert bodies(render(tmp_path, text, orders=ORDERS, lines=LINES)) == [
        "BEG*7.5~QTY*Ann*0.33~QTY*Ann*0.53~QTY*Ann*0.13~CTT*3~",
        "BEG*7~QTY*Bob*1.00~CTT*1~",
    ]


def test_a_pass_that_writes_nothing_is_not_counted(tmp_path):
    text = loop(["optional: NTE*{position}*{note}"], after="CTT*{n}*{units}")
    assert bodies(render(tmp_path, text, orders=ORDERS, lines=LINES)) == ["NTE*1*late~CTT*1*4~", "NTE*1*x~CTT*1*0~"]


def test_position_can_choose_passes(tmp_path):
    text = loop(["{when: position > 1, segment: 'LX*{no}'}"])
    assert bodies(render(tmp_path, text, orders=ORDERS, lines=LINES)) == ["LX*9~LX*A~CTT*2~", "LX*2~CTT*1~"]


def test_a_loop_that_writes_nothing_is_a_fault_unless_optional(tmp_path):
    options = {"where": "qty > 5", "after": "CTT*{n}*{units}"}
    chunk = render(tmp_path, loop(["LX*{no}"], **options), orders=ORDERS, lines=LINES)
    assert faults(chunk, "code", "place", "source", "row") == {"1": [("empty-loop", "maps/m.yaml:8", "orders.csv", 2)]}
    chunk = render(tmp_path, loop(["LX*{no}"], optional="true", **options), orders=ORDERS, lines=LINES)
    assert bodies(chunk) == ["CTT*0*0~", "LX*2~CTT*1*7~"]


def test_a_segment_with_nothing_to_say_is_a_fault(tmp_path):
    chunk = render(tmp_path, loop(["NTE*{position}*{note}"]), orders=ORDERS, lines=LINES)
    assert faults(chunk, "code", "source", "row", "position", "element") == {
        "1": [("empty-segment", "lines.csv", 2, 2, "NTE02"), ("empty-segment", "lines.csv", 5, 4, "NTE02")],
        "2": [("empty-segment", "lines.csv", 6, 3, "NTE02")],
    }


def test_every_fault_is_named_once_with_its_own_row(tmp_path):
    text = loop(["PO1*{num(qty)}*{ccyymmdd(name)}"], where="qty > 0", after="CTT*{units}")
    chunk = render(
        tmp_path, text, orders="id,name\n1,20270104\n2,soon\n3,\n", lines="id,qty\n1,x\n1,2\n1,y\n2,1\n3,1\n"
    )
    assert faults(chunk, "code", "source", "row", "position") == {
        "1": [("not-a-number", "lines.csv", 2, 2), ("not-a-number", "lines.csv", 4, 4)],
        "2": [("not-a-date", "orders.csv", 3, 2)],
    }


@pytest.mark.parametrize(("qty", "code"), [("", "missing-value"), ("x", "not-a-number")])
def test_a_bad_value_in_a_sum_is_a_fault(tmp_path, qty, code):
    chunk = render(tmp_path, loop(["LX*1"], after="CTT*{units}"), orders=ORDERS, lines=f"id,qty\n1,1\n2,1\n2,{qty}\n")
    assert faults(chunk, "code", "place", "row") == {"2": [(code, "maps/m.yaml:10", 4)]}


def test_a_sum_that_overflows_stops_no_other_document(tmp_path):
    orders = "id\n" + "".join(f"{n}\n" for n in range(5))
    lines = "id,qty\n0,1\n1,1\n2,1\n4,1\n" + f"3,{7 * 10**19}\n" * 2
    chunk = render(tmp_path, loop(["LX*1"], after="CTT*{units}"), orders=orders, lines=lines)
    assert chunk.keys == list("01234")
    assert faults(chunk, "code") == {"3": [("overflow",)]}


def test_a_block_that_is_left_out_has_no_faults_and_no_totals(tmp_path):
    text = """
    segments:
      - CTT*{n}
      - when: name = 'Ann' or n > 5
        segments:
          - for_each: lines
            match: id
            totals: {n: count(*)}
            segments: ["QTY*{1 / qty}"]
    """
    assert bodies(render(tmp_path, text.rstrip(), orders=ORDERS, lines=LINES)) == [
        "CTT*3~QTY*0.4~QTY*0.25~QTY*1~",
        "CTT*0~",
    ]


@pytest.mark.parametrize(
    ("total", "expected"),
    [
        ("avg(qty)", "2.5"),
        ("max(qty) || '/' || min(no)", "4/9"),
        ("count(note)", "1"),
        ("count(distinct id)", "1"),
        ("count(*) filter (where qty > 2)", "2"),
        ("sum(qty) filter (where qty > 100)", "0"),
        ("sum(num(no)) filter (where no <> 'A')", "19"),
        ("string_agg(num(qty), '/')", "2.5/4/1"),
        ("string_agg(no, '/' order by qty)", "A/10/9"),
        ("first(qty) || last(no)", "2.50A"),
        ("arg_max(no, num(qty))", "9"),
        ("bool_or(note is not null)", "true"),
        ("sum(qty) / count(*) + id", "3.5"),
    ],
)
def test_aggregates(tmp_path, total, expected):
    text = loop(["LX*1"], totals=f'{{n: "{total}"}}', unmatched="ignore")
    assert bodies(render(tmp_path, text, orders="id\n1\n", lines=LINES))[0].endswith(f"CTT*{expected}~")


@pytest.mark.parametrize(("values", "expected"), [("-.0018 .18 1.8 18.01", "1855"), ("9999999999 2", "1")])
def test_hash_total(tmp_path, values, expected):
    lines = "id,qty\n" + "".join(f"1,{value}\n" for value in values.split())
    chunk = render(tmp_path, loop(["LX*1"], totals="{n: hash_total(qty)}"), orders="id\n1\n", lines=lines)
    assert bodies(chunk)[0].endswith(f"CTT*{expected}~")


def test_nested_loops_totals_values_and_positions(tmp_path):
    text = """
    values: {rate: 2}
    segments:
      - for_each: lines
        match: id
        where: parts > 0
        order_by: no
        values: {doubled: weight * rate}
        totals: {all: sum(doubled)}
        segments:
          - LIN*{position}*{no}*{doubled}
          - for_each: part-list
            match: {order: orders.id, line: no}
            totals: {parts: count(*), weight: sum("net-kg")}
            segments: ["SLN*{position}*{document_position}*{name}*{lines.no}"]
      - CTT*{all}
    """
    parts = {"part-list": "order,line,net-kg\n1,10,1\n2,2,5\n1,9,2\n1,10,3\n"}
    assert bodies(render(tmp_path, text.rstrip(), orders=ORDERS, lines=LINES, **parts)) == [
        "LIN*1*9*4~SLN*1*1*Ann*9~LIN*2*10*8~SLN*1*2*Ann*10~SLN*2*3*Ann*10~CTT*12~",
        "LIN*1*2*10~SLN*1*1*Bob*2~CTT*10~",
    ]


def test_a_loop_may_have_only_totals(tmp_path):
    text = "segments:\n  - {for_each: lines, match: id, totals: {n: count(*)}}\n  - CTT*{n}"
    assert bodies(render(tmp_path, text, orders=ORDERS + "3,Cy\n", lines=LINES)) == ["CTT*3~", "CTT*2~", "CTT*0~"]


FLAT = "id,name,rate,net\n1,Ann,25,10\n2,Bob,12,1\n1,Ann,12,5\n1,Ann,25,20\n1,Ann,,3\n"
GROUPED = """
values: {gross: net * 2}
segments:
  - BEG*{name}*{count(*)}*{sum(gross)}
  - key: rate
    where: %s
    order_by: rate
    totals: {tax: "sum(round(sum(net) * coalesce(rate, 0) / 100, 2))"}
    segments: ["TAX*{rate}*{sum(gross)}"]
  - CTT*{tax}
"""


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("true", "TAX*12*10~TAX*25*60~TAX**6~CTT*8.1~"),
        ("net < 15", "TAX*12*10~TAX*25*20~TAX**6~CTT*3.1~"),
        ("sum(net) not between 3 and 15", "TAX*25*60~CTT*7.5~"),
    ],
)
def test_a_flat_export_is_grouped(tmp_path, where, expected):
    chunk = render(tmp_path, GROUPED % where, orders=FLAT)
    assert (chunk.keys, chunk.rows) == (["1", "2"], [2, 3])
    assert bodies(chunk)[0] == "BEG*Ann*4*76~" + expected


def test_groups_work_alike_when_each_has_one_row(tmp_path):
    chunk = render(tmp_path, GROUPED % "true", orders="id,name,rate,net\n2,Bob,12,1\n")
    assert bodies(chunk) == ["BEG*Bob*1*2~TAX*12*2~CTT*0.12~"]


@pytest.mark.parametrize("other", ["Anne", ""])
def test_rows_that_disagree_are_a_fault(tmp_path, other):
    chunk = render(tmp_path, GROUPED % "true", orders=FLAT + f"1,{other},25,1\n")
    assert faults(chunk, "code", "row", "element") == {"1": [("rows-disagree", 7, "BEG01")]}
    assert f'name: "Ann" in row 2, "{other}" in row 7' in chunk.problems[0][0].message


@pytest.mark.parametrize(("where", "expected"), [("net > 4", ["BEG*3~"]), ("count(*) = 1", ["BEG*1~"])])
def test_the_maps_own_where(tmp_path, where, expected):
    assert bodies(render(tmp_path, f"where: {where}\nsegments: ['BEG*{{count(*)}}']", orders=FLAT)) == expected


LEVELS = """
segments:
  - level: %s
    segments:
      - key: rate
        where: net > 3
        optional: true
        level: %s
        segments:
          - {when: rate = 25, level: %s}
  - CNT%s{level_count}
"""


def test_levels_are_numbered_after_filtering(tmp_path):
    chunk = render(tmp_path, "child_flag: true" + LEVELS % ("S", "O", "I", "*"), orders=FLAT)
    assert bodies(chunk) == ["HL*1**S*1~HL*2*1*O*1~HL*3*2*I*0~HL*4*1*O*0~CNT*4~", "HL*1**S*0~CNT*1~"]


def test_edifact_levels(tmp_path):
    head = "name: m\nstandard: edifact\ntype: DESADV\nversion: D:96A:UN\nfor_each: orders\nkey: id\n"
    chunk = render(tmp_path, LEVELS % ("1E", "pallet", "3", "+"), head=head, orders=FLAT)
    assert bodies(chunk)[0] == "CPS*1**1E~CPS*2*1~CPS*3*2*3~CPS*4*1~CNT*4~"


def test_levels_count_toward_a_faults_position_and_origins(tmp_path):
    text = (
        "segments:\n  - optional: REF*{null}\n  - key: rate\n    level: I\n    segments:\n      - QTY*{1 / (net - 1)}"
    )
    with_fault = render(tmp_path, text, orders="id,rate,net\n1,a,2\n1,b,1\n")
    assert shown(with_fault.bodies[0]) == "HL*1**I~QTY*1~HL*2**I~QTY~"
    assert faults(with_fault, "code", "position", "row") == {"1": [("division-by-zero", 5, 3)]}


SEPARATED = loop(["LX*{no}"], match="", separated_by="blank_row", optional="true", totals="{n: count(*)}")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("a,1\nb,1\n\nc,1\n\nd,1\n", ["ab", "c", "d"]),
        ("a,1\n,\n,\nc,1\n\nd,1\n\n\n", ["a", "c", "d"]),
        ("a,1\n\n\nd,1\n\n", ["a", "", "d"]),
        ("\nc,1\n\nd,1\n", ["", "c", "d"]),
        ("a,1\n\n\n\n", ["a", "", ""]),
    ],
)
def test_children_separated_by_blank_rows(tmp_path, lines, expected):
    chunk = render(tmp_path, SEPARATED, orders=ORDERS + "3,Cy\n", lines="no,x\n" + lines)
    assert bodies(chunk) == ["".join(f"LX*{no}~" for no in each) + f"CTT*{len(each)}~" for each in expected]


@pytest.mark.parametrize("lines", ["a,1\n\nb,1\n", "a,1\n\nb,1\n\n", "a,1\n\nb,1\n\nc,1\n\nd,1\n"])
def test_the_counts_of_separated_rows_must_agree(tmp_path, lines):
    with pytest.raises(InputError, match="separation-mismatch"):
        render(tmp_path, SEPARATED, orders=ORDERS + "3,Cy\n", lines="no,x\n" + lines)


def test_a_json_array_needs_no_match(tmp_path):
    (tmp_path / "o.json").write_text('[{"id": 1, "items": [{"no": 1.50}, {"no": 2}]}, {"id": 2, "items": [{"no": 3}]}]')
    settings = {"orders": {"file": "o.json"}, "lines": {"within": "orders", "array": "items"}}
    chunk = render(tmp_path, loop(["LX*{no}"], match="", totals="{n: count(*)}"), settings=settings)
    assert bodies(chunk) == ["LX*1.50~LX*2~CTT*2~", "LX*3~CTT*1~"]


def test_text_matches_a_number_by_its_value(tmp_path):
    text, lines = loop(["LX*1"], totals="{n: count(*)}"), "id\n001\n1.0\n1 \n"
    assert faults(render(tmp_path, text, orders="id\n1\n", lines=lines), "code", "row") == {"1": [("unmatched-row", 2)]}
    typed = {"orders": {"types": {"id": "integer"}}}
    assert bodies(render(tmp_path, text, orders="id\n1\n", lines=lines, settings=typed))[0].endswith("CTT*3~")


def test_a_fault_names_its_own_file_of_a_pattern(tmp_path):
    (tmp_path / "a.csv").write_text("id,qty\n1,1\n")
    (tmp_path / "b.csv").write_text("id,qty\n2,1\n1,x\n")
    chunk = render(tmp_path, "segments: ['QTY*{sum(qty)}']", settings={"orders": {"file": "*.csv"}})
    assert faults(chunk, "source", "row") == {"1": [("b.csv", 3)]}


@pytest.mark.parametrize("key", ["", "no"])
@pytest.mark.parametrize(
    ("lines", "row"),
    [("1,1,5\n,2,6\n2,1,7\n", 3), ("1,1,5\n ,2,6\n2,1,7\n", 3), (",1,5\n1,2,6\n2,1,7\n", 2)],
    ids=["empty", "space", "first"],
)
def test_a_line_without_its_documents_key_suspends_its_neighbours_document(tmp_path, key, lines, row):
    chunk = render(
        tmp_path, loop(["LX*{no}"], key=key, totals="{n: count(*)}"), orders=ORDERS, lines=f"id,no,qty\n{lines}"
    )
    found = faults(chunk, "code", "source", "row")
    assert ("stray-row", "lines.csv", row) in found["1"]
    assert found.get("2") == ([("unmatched-row", "lines.csv", 3)] if row == 3 else None)
    assert shown(chunk.bodies[1]) == "LX*1~CTT*1~"


def test_where_can_say_that_lines_without_a_key_belong_to_nobody(tmp_path):
    text = loop(["LX*{no}"], where="lines.id is not null")
    chunk = render(tmp_path, text, orders=ORDERS, lines="id,no,qty\n1,1,5\n,2,6\n2,3,7\n")
    assert bodies(chunk) == ["LX*1~CTT*1~", "LX*3~CTT*1~"]


def test_a_flat_export_that_shows_its_key_once_sends_no_half_document(tmp_path):
    text, rows = "segments:\n  - key: no\n    segments:\n      - LX*{no}\n", "id,no\n1,1\n,2\n2,3\n"
    chunk = render(tmp_path, text, orders=rows)
    assert (chunk.keys, faults(chunk, "code", "row")) == (["1", "2"], {"1": [("stray-row", 3)]})
    assert bodies(render(tmp_path, f"where: id is not null\n{text}", orders=rows)) == ["LX*1~", "LX*3~"]
