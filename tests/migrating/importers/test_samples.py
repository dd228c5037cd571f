import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.imports import read_yaml
from support.workspaces import x12

from edibatch import InputError, Workspace

ORDERS = [
    "BEG*00*SA*P1**20270102~REF*DP*038~N1*ST*Main store~N4*Lund~"
    "PO1*1*2*EA*1.50**UP*012345678905~PID*F****Nails~PO1*2*10*CA*12.00~CTT*2*12~",
    "BEG*00*SA*P2**20270103~PO1*1*1.5*EA*3.25**UP*036000291452~CTT*1*15~",
]
NOTICE = (
    "BSN*00*S1*20270104*1530~HL*1**S*1~HL*2*1*O*1~PRF*P1~HL*3*2*I*0~LIN**UP*1~SN1**2*EA~"
    "HL*4*2*I*0~LIN**UP*2~SN1**3*EA~CTT*4~"
)


def drafted(root, *documents, **options):
    """The map's data. Each draft must pass `check`, and write the sample again."""
    root.mkdir(exist_ok=True)
    sample = root / "sample.edi"
    sample.write_text(x12(*documents, **options))
    with Workspace(root) as workspace:
        names = [name[5:-5] for name in workspace.import_(sample).files if name.startswith("maps/")]
        assert workspace.check().problems == []
        for name in names:
            rendering = workspace.render(name, against=sample)
            assert (rendering.faulty, rendering.differences) == ([], [])
    return read_yaml(root / f"maps/{names[0]}.yaml")


def rows(root, table):
    with (root / f"data/sample/{table}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_an_order_gets_loops_literals_names_dates_and_totals(tmp_path):
    assert drafted(tmp_path, *[("850", "PO", body) for body in ORDERS])["segments"] == [
        "BEG*00*SA*{po_number}**{ccyymmdd(po_date)}",
        {"optional": "REF*DP*{department}"},
        {"when": "ship_to_name is not null", "segments": ["N1*ST*{ship_to_name}", "N4*{ship_to_city}"]},
        {
            "for_each": "sample_lines",
            "match": "order_id",
            "totals": {"line_count": "count(*)", "hash_total": "hash_total(quantity)"},
            "segments": [
                "PO1*{position}*{num(quantity)}*{unit}*{fixed(unit_price, 2)}**{qualifier('UP', upc)}*{upc}",
                {"optional": "PID*F****{description}"},
            ],
        },
        "CTT*{line_count}*{hash_total}",
    ]
    assert [row["po_date"] for row in rows(tmp_path, "orders")] == ["2027-01-02", "2027-01-03"]


def test_hl_segments_become_levels(tmp_path):
    draft = drafted(tmp_path, ("856", "SH", NOTICE))
    _, shipment, count = draft["segments"]
    [order] = shipment["segments"]
    item = order["segments"][1]
    assert (draft["child_flag"], shipment["level"], order["level"], item["level"]) == ("true", "S", "O", "I")
    assert (item["segments"], count) == (["LIN**UP*{upc}", "SN1**{num(quantity)}*{unit}"], "CTT*{level_count}")


def test_levels_that_a_map_would_number_otherwise_stay_columns(tmp_path):
    drafted(tmp_path, ("856", "SH", NOTICE.replace("HL*4*2*I*0", "HL*9*2*I*0")))
    assert [row["hl_number"] for row in rows(tmp_path, "levels")] == ["1", "2", "3", "9"]


def test_without_a_schema_the_repeats_show_the_loops(tmp_path):
    first, loop = drafted(tmp_path, ("161", "TR", "AA*1~BB*x~CC*1~BB*y~CC*2~CC*3~"))["segments"]
    assert (first, loop["segments"][0], loop["segments"][1]["segments"]) == ("AA*{aa_01}", "BB*{bb_01}", ["CC*{cc_01}"])


def test_each_type_in_a_file_gets_a_map(tmp_path):
    drafted(tmp_path, ("850", "PO", ORDERS[0]), ("856", "SH", NOTICE))
    assert sorted(path.name for path in (tmp_path / "maps").iterdir()) == ["sample-850.yaml", "sample-856.yaml"]


def test_odd_text_survives_and_is_no_formula_in_a_spreadsheet(tmp_path):
    drafted(tmp_path, ("161", "TR", 'AA*=cmd|x*NULL* padded *#N/A*{a},"b"*1.2E+11~'))
    assert rows(tmp_path, "documents")[0]["aa_01"] == "'=cmd|x"


def test_the_samples_rows_are_never_sent(local_shop):
    local_shop.batch["filter"] = "type = '850'"
    sample = local_shop.write("sample.edi", x12("P1"))
    workspace = local_shop.workspace
    workspace.import_(sample)
    assert workspace.render("sample", partner="acme", against=sample).differences == []
    workspace.run(flush=True)
    assert (local_shop.files(), [each.state for each in workspace.documents()]) == ({}, ["suspended"])


def test_an_inbound_draft_reads_the_sample_and_selects_only_by_qualifiers(tmp_path):
    sample = tmp_path / "sample.edi"
    sample.write_text(x12(*[("850", "PO", body) for body in ORDERS]))
    with Workspace(tmp_path) as workspace:
        workspace.import_(sample, inbound=True)
        read = workspace.render("sample-in", input=sample).rows
    assert read_yaml(tmp_path / "maps/sample-in.yaml")["segments"][:2] == [
        "BEG*{purpose}*{order_type}*{po_number}**{ccyymmdd(po_date)}",
        {"optional": "REF*DP*{department}"},
    ]
    assert [(row["po_date"], row["ship_to_city"]) for row in read["orders"]] == [
        ("2027-01-02", "Lund"),
        ("2027-01-03", None),
    ]
    assert [(row["quantity"], row["upc"]) for row in read["lines"]] == [
        ("2", "012345678905"),
        ("10", None),
        ("1.5", "036000291452"),
    ]


def test_a_file_that_is_no_edi_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("hello")
    with pytest.raises(InputError, match="a.txt"):
        Workspace(tmp_path).import_(tmp_path / "a.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]


VALUES = st.lists(st.sampled_from(["", "DP", "ST", "1", "01", "2.50", "x y", "a>b"]), min_size=1, max_size=3)
SEGMENTS = st.tuples(st.sampled_from(["AA", "BB", "REF", "N1", "N3", "LX"]), VALUES.filter(lambda values: values[-1]))


@settings(max_examples=25)
@given(st.lists(st.lists(SEGMENTS, min_size=1, max_size=9), min_size=1, max_size=3))
def test_any_sample_is_written_again(tmp_path_factory, documents):
    bodies = ["".join("*".join([tag, *values]) + "~" for tag, values in segments) for segments in documents]
    assert drafted(tmp_path_factory.mktemp("w"), *[("161", "TR", body) for body in bodies])["segments"]


def test_each_valid_public_file_is_written_again_and_read(shared, tmp_path):
    different = {}
    for sample in sorted([*shared.glob("corpus/x12/*"), *shared.glob("corpus/edifact/*")]):
        (tmp_path / sample.name).mkdir()
        with Workspace(tmp_path / sample.name) as workspace:
            if workspace.validate(sample).exit_status or sample.name == "staedi__x12_interchange_ack.txt":
                continue  # That one is a TA1, with no document.
            for name in workspace.import_(sample).files:
                if name.startswith("maps/"):
                    rendering = workspace.render(name[5:-5], against=sample)
                    different[name] = [*rendering.faulty, *rendering.differences]
            for name in workspace.import_(sample, inbound=True).files:
                different[name] = workspace.render(name[5:-5], input=sample).faulty
    assert len(different) > 100
    assert {name: found for name, found in different.items() if found} == {}
