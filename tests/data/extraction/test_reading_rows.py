"""The rules by which an inbound map reads a document."""

from random import Random

import pytest
from support.inbound_maps import NO_SCHEMA, ORDER, ORDERS, SHIP_NOTICE, codes, extract, tables

from edibatch.data.extraction import DocumentRows

BEG = "BEG*00*SA*P1**20270104~"
LINE = "PO1*1*2*EA~"
either = pytest.mark.parametrize("kind", [ORDER, NO_SCHEMA], ids=["schema", "no schema"])


@pytest.mark.parametrize(
    ("placeholder", "text", "cell"),
    [
        ("num(x)", "002.50", "2.5"),
        ("num(x)", "-.0", "0"),
        ("num(x)", "1200", "1200"),
        ("num(x)", "10.00", "10"),
        ("num(x)", "0.050", "0.05"),
        ("num(x)", "1.5E3", "1500"),
        ("num(x)", "15E-3", "0.015"),
        ("fixed(x, 2)", "3.5", "3.50"),
        ("fixed(x, 2)", "3.456", "3.456"),
        ("implied(x, 2)", "123450", "1234.50"),
        ("implied(x, 2)", "-5", "-0.05"),
        ("implied(x, 0)", "70", "70"),
        ("ccyymmdd(x)", "20280229", "2028-02-29"),
        ("yymmdd(x)", "270104", "2027-01-04"),
        ("yymmdd(x)", "991231", "1999-12-31"),
        ("hhmm(x)", "0930", "09:30:00"),
        ("hhmm(x)", "093015", "09:30:15"),
        ("ccyymmddhhmm(x)", "202701040930", "2027-01-04T09:30:00"),
        ("required(num(x))", "07", "7"),
        ("x", "007", "007"),
        ("x", "HC:99213^HC:1", "HC:99213^HC:1"),
    ],
)
def test_a_function_gives_the_cell_its_type(tmp_path, placeholder, text, cell):
    found = extract(tmp_path, f"segments: ['ZZ*{{{placeholder}}}']", f"ZZ*{text}~", kind=NO_SCHEMA)
    assert tables(found) == {"orders": [(cell,)]}


@pytest.mark.parametrize(
    ("placeholder", "text", "code"),
    [
        ("num(x)", "12,5", "not-a-number"),
        ("num(x)", ".", "not-a-number"),
        ("implied(x, 2)", "12.50", "not-a-number"),
        ("ccyymmdd(x)", "20270230", "not-a-date"),
        ("ccyymmdd(x)", "2027W011", "not-a-date"),
        ("hhmm(x)", "2460", "not-a-time"),
        ("required(x)", " ", "missing-value"),
    ],
)
def test_a_bad_value_is_a_problem_of_its_own_document(tmp_path, placeholder, text, code):
    text_of_map = f"segments: [AA, 'ZZ*1*{{{placeholder}}}']"
    good = {"not-a-date": "20270104", "not-a-time": "0900"}.get(code, "1")
    found = extract(tmp_path, text_of_map, f"AA~ZZ*1*{good}~", f"AA~ZZ*1*{text}~", kind=NO_SCHEMA)
    assert codes(found) == {1: [code]}
    (problem,) = found.problems[1]
    assert (problem.place, problem.position, problem.element) == ("maps/m.yaml:6", 3, "ZZ02")


def test_required_says_nothing_of_an_optional_segment_that_is_not_there(tmp_path):
    found = extract(tmp_path, "segments: [{optional: 'REF*DP*{required(x)}'}]", BEG + LINE)
    assert tables(found) == {"orders": [("",)]}


@either
def test_a_lines_segment_is_never_taken_for_the_headers(tmp_path, kind):
    text = """
        segments:
          - optional: DTM*002*{wanted}
          - {into: lines, segment: "PO1*{line}"}
          - CTT*{count}
        """
    found = extract(tmp_path, text, f"{BEG}{LINE}DTM*002*20270125~CTT*1~", kind=kind)
    assert tables(found) == {"orders": [("", "1")], "lines": [("1",)]}
    assert ("DTM", "002") in found.unread


@either
@pytest.mark.parametrize("as_block", [True, False])
def test_an_address_is_that_of_the_party_before_it(tmp_path, kind, as_block):
    party = (
        "{segments: ['N1*ST*{name}', {optional: 'N4*{city}'}]}"
        if as_block
        else "'N1*ST*{name}', {optional: 'N4*{city}'}"
    )
    documents = [f"{BEG}N1*BT*B~N4*Dayton~N1*ST*S~N4*Lowell~{LINE}", f"{BEG}N1*ST*S~N1*BT*B~N4*Dayton~{LINE}"]
    found = extract(tmp_path, f"segments: [{party}]", *documents, kind=kind)
    assert tables(found) == {"orders": [("S", "Lowell"), ("S", "")]}


@either
def test_within_a_loop_the_order_of_templates_does_not_matter(tmp_path, kind):
    text = "segments: ['DTM*002*{wanted}', 'N1*ST*{name}', 'REF*DP*{department}', 'BEG*00**{po}']"
    found = extract(tmp_path, text, f"{BEG}REF*DP*38~DTM*002*20270118~N1*ST*S~{LINE}", kind=kind)
    assert tables(found) == {"orders": [("20270118", "S", "38", "P1")]}


def test_a_template_must_find_exactly_one_segment(tmp_path):
    text = "segments: ['BEG*00**{po}', {optional: 'REF*DP*{department}'}]"
    found = extract(tmp_path, text, BEG.replace("*00*", "*01*") + LINE, f"{BEG}REF*DP*1~REF*DP*2~{LINE}", BEG + LINE)
    assert codes(found) == {0: ["segment-not-found"], 1: ["segment-repeated"]}
    assert "there is no BEG*00" in found.problems[0][0].message


def test_an_optional_block_is_all_there_or_not_at_all(tmp_path):
    text = "segments: [{optional: true, segments: ['N1*ST*{name}', 'N4*{city}']}]"
    assert codes(extract(tmp_path, text, BEG + LINE, f"{BEG}N1*ST*S~{LINE}")) == {1: ["segment-not-found"]}


def test_repeated_segments_become_rows_or_one_text(tmp_path):
    text = """
        segments:
          - REF*DP*{department}
          - {into: refs, optional: "REF*{kind}*{value}"}
          - into: lines
            segments:
              - PO1*{line}
              - {optional: "PID*F****{description}", join: " "}
        """
    found = extract(tmp_path, text, f"{BEG}REF*IA*1~REF*DP*38~REF*VR*2~{LINE}PID*F****Blue~PID*F****mug~PO1*2~")
    assert tables(found, ids=True) == {
        "orders": [("1", "", "38")],
        "refs": [("2", "1", "IA", "1"), ("3", "1", "VR", "2")],
        "lines": [("4", "1", "1", "Blue mug"), ("5", "1", "2", "")],
    }


def test_equal_templates_read_in_order(tmp_path):
    text = "segments: [N1*ST, 'N3*{first}', {optional: 'N3*{second}'}]"
    assert tables(extract(tmp_path, text, f"{BEG}N1*ST~N3*a~N3*b~{LINE}")) == {"orders": [("a", "b")]}


def test_a_qualifier_finds_its_pair_wherever_it_stands(tmp_path):
    text = """segments: [{into: lines, segment: "PO1*{line}*******{qualifier('UP', upc)}*{upc}"}]"""
    lines = "PO1*1*****UP*11~PO1*2*****VP*UP*BP*x*UP*22~PO1*3*****VP*y~"
    found = extract(tmp_path, text, BEG + lines)
    assert tables(found)["lines"] == [("1", "11"), ("2", "22"), ("3", "")]
    assert {("PO1", "VP"), ("PO1", "BP")} < found.unread
    assert codes(extract(tmp_path, text, f"{BEG}PO1*1*****UP*11*UP*22~")) == {0: ["segment-repeated"]}


@pytest.mark.parametrize("form", ['pairs: "{0}"', 'pairs: true, segment: "{0}"', 'pairs: true, segments: ["{0}"]'])
def test_pairs_gives_a_row_for_each_store(tmp_path, form):
    item = form.format("SDQ*{uom}*92*{store}*{num(qty)}")
    text = f"segments: [{{into: lines, segments: ['PO1*{{line}}', {{into: stores, {item}}}]}}]"
    found = extract(
        tmp_path,
        text,
        f"{BEG}{LINE}SDQ*EA*92*A*1*B*02~SDQ*EA*92*C*3***D*4~",
        f"{BEG}{LINE}SDQ*EA*92*A*1*B*02~SDQ*EA*92*C*3*E*5*D*4~",
    )
    stores = [(store, qty) for _, store, qty in tables(found)["stores"]]
    assert stores == [tuple(each) for each in ["A1", "B2", "C3", "D4", "A1", "B2", "C3", "E5", "D4"]]


@either
@pytest.mark.parametrize(("rest", "entry"), [("PO1*2*1*CA~", "PO1"), ("SDQ*EA*92*A*1~", "SDQ")])
def test_no_line_is_dropped_unless_the_map_ignores_it(tmp_path, kind, rest, entry):
    text = "segments: [{into: lines, segment: 'PO1*{line}**EA'}]"
    found = extract(tmp_path, text, BEG + LINE + rest, kind=kind)
    assert codes(found) == {0: ["unread-loop"]}
    assert f"ignore: [{entry}]" in found.problems[0][0].remedy
    ignoring = extract(tmp_path, f"ignore: [{entry}, BEG]\n{text}", BEG + LINE + rest, kind=kind)
    assert (tables(ignoring)["lines"], ignoring.unread) == ([("1",)], set())


LEVELS = """
    segments:
      - BSN*00*{shipment}
      - level: S
        segments:
          - into: shipped_orders
            level: O
            segments:
              - PRF*{po}
              - into: cartons
                level: P
                optional: true
                segments:
                  - MAN*GM*{sscc}
                  - {into: items, level: I, segments: ["SN1**{num(qty)}"]}
              - {into: items, level: I, optional: true, segments: ["SN1**{num(qty)}"]}
    """
NOTICE = "BSN*00*S1~HL*1**S~HL*2*1*O~PRF*P1~"


@pytest.mark.parametrize("kind", [SHIP_NOTICE, NO_SCHEMA])
def test_levels_lie_under_the_parent_that_they_name(tmp_path, kind):
    document = f"{NOTICE}HL*3*2*P~MAN*GM*A~HL*4*2*P~MAN*GM*B~HL*5*3*I~SN1**5~HL*6*4*I~SN1**6~HL*7*2*I~SN1**7~CTT*7~"
    found = tables(extract(tmp_path, LEVELS, document, kind=kind), ids=True)
    assert found["cartons"] == [("3", "2", "A"), ("5", "2", "B")]
    assert found["items"] == [("4", "3", "5"), ("6", "5", "6"), ("7", "2", "7")]


def test_an_unknown_level_suspends_and_an_ignored_one_passes_its_children_up(tmp_path):
    document = f"{NOTICE}HL*3*2*T~MAN*GM*PALLET~HL*4*3*P~MAN*GM*A~HL*5*4*I~SN1**5~"
    assert codes(extract(tmp_path, LEVELS, document, kind=SHIP_NOTICE)) == {0: ["unread-loop"]}
    found = tables(extract(tmp_path, LEVELS + "ignore: [T]", document, kind=SHIP_NOTICE), ids=True)
    assert (found["cartons"], found["items"]) == ([("3", "2", "A")], [("4", "3", "5")])


def test_edifact_components_pairs_and_sections(tmp_path):
    text = """
        segments:
          - BGM+220+{po}
          - DTM+137:{ccyymmdd(ordered)}:102
          - NAD+BY+{buyer}
          - optional: RFF+VA:{vat}
          - {optional: true, segments: [ALC+A, "MOA+204:{num(header_allowance)}"]}
          - into: lines
            segments:
              - LIN+{line}
              - optional: PIA+1+{sku}:{qualifier('SA', sku)}
              - QTY+21:{num(qty)}
          - UNS+S
          - {optional: true, segments: [ALC+A, "MOA+204:{num(summary_allowance)}"]}
        """
    document = (
        "BGM+220+P1'DTM+137:20270104:102'NAD+SU+1'RFF+VA:theirs'NAD+BY+54::9'RFF+VA:ours'"
        "LIN+1'PIA+1+x:IN+S-1:SA'QTY+21:12'UNS+S'ALC+A'MOA+204:5'"
    )
    assert tables(extract(tmp_path, text, document, kind=ORDERS)) == {
        "orders": [("P1", "2027-01-04", "54", "ours", "", "5")],
        "lines": [("1", "S-1", "12")],
    }


def test_placeholders_of_one_column_agree_or_make_a_timestamp(tmp_path):
    text = "segments: ['BEG*00**{po}', 'REF*PO*{po}', 'DTM*002*{ccyymmdd(at)}*{hhmm(at)}']"
    rest = f"DTM*002*20270118*0930~{LINE}"
    assert tables(extract(tmp_path, text, f"{BEG}REF*PO*P1~{rest}")) == {"orders": [("P1", "2027-01-18T09:30:00")]}
    assert codes(extract(tmp_path, text, f"{BEG}REF*PO*P2~{rest}")) == {0: ["values-disagree"]}


VALUES = """
    values: {origin: "partner || '/' || isa13", due: ordered + 7}
    segments:
      - BEG*00**{po}**{ccyymmdd(ordered)}
      - into: lines
        values:
          item: lookup('items', 'theirs', 'ours', sku)
          amount: qty * 1.5
          label: po || '-' || item || '-' || origin
        segments: ["PO1*{sku}*{num(qty)}"]
    """


def test_values_see_the_row_its_ancestors_the_envelope_and_lookups(tmp_path):
    options = {"envelope": {"isa13": "7"}, "items": "theirs,ours\nA,mug\n"}
    found = extract(tmp_path, VALUES, f"{BEG}PO1*A*3~", **options)
    assert tables(found) == {
        "orders": [("P1", "2027-01-04", "acme/7", "2027-01-11")],
        "lines": [("A", "3", "mug", "4.5", "P1-mug-acme/7")],
    }
    assert (found.rows.shapes[0].columns["due"], found.rows.shapes[1].columns["amount"]) == ("date", "decimal")
    assert codes(extract(tmp_path, VALUES, f"{BEG}PO1*A*3~", f"{BEG}PO1*B*3~", **options)) == {1: ["lookup-no-match"]}


@pytest.mark.parametrize("code", range(5))
def test_a_value_with_a_reserved_character_suspends_its_document_and_shifts_no_cell(tmp_path, code):
    text = f"values: {{odd: \"if(po = 'P1', 'a' || chr({code}), po)\"}}\nsegments: ['BEG*00**{{po}}']"
    found = extract(tmp_path, text, BEG + LINE, BEG.replace("P1", "P2") + LINE)
    assert list(found.problems) == [0]
    assert DocumentRows.loads(found.rows.dumps()).tables[0].cells["odd"][1] == "P2"


def test_a_variant_reads_into_the_tables_of_its_base(tmp_path):
    text = "segments: [{id: begin, segment: 'BEG*00**{po}'}]"
    variant = "extends: m\npartner: acme\nafter: {begin: 'REF*DP*{department}'}"
    document = f"{BEG}REF*DP*38~{LINE}"
    assert tables(extract(tmp_path, text, document, variants=[variant])) == {"orders": [("P1", "38")]}
    assert tables(extract(tmp_path, text, document, variants=[variant], partner="bolt")) == {"orders": [("P1", "")]}


def test_documents_of_many_shapes_keep_their_order_and_survive_storing(tmp_path):
    text = "segments: ['BEG*00**{po}', {into: lines, optional: 'PO1*{line}'}]"
    documents = [f"BEG*00**P{n}~" + "".join(f"PO1*{n}.{k}~" for k in range(n % 4)) for n in range(600)]
    rows = extract(tmp_path, text, *documents, kind=NO_SCHEMA).rows
    assert rows.tables[1].cells["line"] == [f"{n}.{k}" for n in range(600) for k in range(n % 4)]
    for some in (rows, rows.take([0]), rows.take([3, 599])):
        assert DocumentRows.loads(some.dumps()) == some
    assert rows.take([2, 4, 5]).tables[1].cells["line"] == ["2.0", "2.1", "5.0"]


def test_a_fault_in_a_line_like_earlier_ones_is_named_at_its_own_place(tmp_path):
    text = """
        segments:
          - into: lines
            segments: ["PO1*{line}", {optional: "PID*F****{text}", join: " "}, "DTM*002*{ccyymmdd(wanted)}"]
        """
    line, pid = "PO1*1~{}DTM*002*{}~", "PID*F****a~PID*F****b~"
    good = line.format(pid, 20270104) + line.format("", 20270104)
    found = extract(tmp_path, text, BEG + good, BEG + good + line.format(pid, 20270230), f"{BEG}PO1*1~{good}PO1*1~")
    assert [(each.position, each.element) for each in found.problems[1]] == [(12, "DTM02")]
    assert [each.message[-10:] for each in found.problems[2]] == [" segment 3", "segment 10"]
    assert found.rows.tables[1].cells["text"] == ["a b", "", "a b", "", "a b", "", "a b", "", ""]


@pytest.mark.parametrize("kind", [SHIP_NOTICE, NO_SCHEMA])
def test_a_document_is_read_the_same_whatever_came_before_it(tmp_path, kind):
    random = Random(1)

    def level(number):
        code, *own = random.choice([["O", "PRF*P"], ["P", "MAN*GM*A"], ["I", "LIN**UP*1", "SN1**5"], ["I", "SN1**x"]])
        own += random.sample(["REF*DP*1", "ZZZ*1", "SN1**6*EA", "MAN*CP*B"], random.choice([0, 0, 0, 1, 2]))
        return "~".join([f"HL*{number}*{random.randrange(2, number)}*{code}", *own, ""])

    def read(*documents):
        found = extract(tmp_path, LEVELS, *documents, kind=kind)
        return [(found.rows.take([at]), found.problems.get(at)) for at in range(len(documents))]

    documents = [NOTICE + "".join(map(level, range(3, random.randrange(4, 8)))) for _ in range(60)]
    together = read(*documents)
    assert together == [read(document)[0] for document in documents]
    assert 5 < sum(not problems for _, problems in together) < 55


def test_an_edifact_number_may_have_a_decimal_comma_unless_it_could_group_thousands(tmp_path):
    text = "segments: [BGM+220, {into: lines, segments: [LIN, 'QTY+21:{num(qty)}']}]"
    assert tables(extract(tmp_path, text, "BGM+220'LIN+1'QTY+21:1,25'", kind=ORDERS))["lines"] == [("1.25",)]
    assert codes(extract(tmp_path, text, "BGM+220'LIN+1'QTY+21:1,250'", kind=ORDERS)) == {0: ["not-a-number"]}
