from pathlib import Path
from textwrap import dedent, indent

import pytest
from support.schemas import library

from edibatch.core.yamlfile import YamlFile
from edibatch.data.mapping import load_map, load_maps
from edibatch.data.mapping.conformance import check_map
from edibatch.edi.schema import Library

HEADING = "name: order\nstandard: x12\ntype: 850\nversion: 004010\nfor_each: orders\nkey: id\nsegments:\n"
BEG = "- BEG*00*SA*{po}**{ccyymmdd(day)}\n"
LINES = "- for_each: lines\n  match: id\n  segments:\n    - PO1*{position}*{qty}*EA\n"
ACME = "extends: x12-004010-850\nchange: {N1*ST: required, N1*BT: required}"


def map_text(segments, heading=HEADING):
    return heading + indent(dedent(segments), "  ")


def found(segments, schemas=None, partners=None, heading=HEADING):
    """Each problem as (code, line within `segments`, element or segment)."""
    order = load_map(YamlFile(map_text(segments, heading), "order.yaml"))
    return [
        (problem.code, int(problem.place.partition(":")[2]) - heading.count("\n"), problem.element or problem.segment)
        for problem in check_map(order, schemas or Library(None), partners or {})
    ]


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        ("- BEG*000*SA*{po}**20270231\n" + LINES, [("too-long", 1, "BEG01"), ("not-a-date", 1, "BEG05")]),
        ("- BEG*00*SA*{po}*{day}\n" + LINES, [("missing-element", 1, "BEG05")]),
        (BEG + "- N1*ST*{name}*92\n" + LINES, [("paired-rule", 2, "N104")]),
        (BEG + "- N1*ST*{first}:{last}\n" + LINES, [("too-many-components", 2, "N102")]),
        (
            BEG + "- optional: DTM*002*{due}\n- optional: CUR*BY*{currency}\n" + LINES,
            [("segment-out-of-order", 3, "CUR")],
        ),
        (
            BEG + "- when: a\n  segments:\n    - N1*ST*{name}\n- CUR*BY*USD\n" + LINES,
            [("segment-out-of-order", 5, "CUR")],
        ),
        (BEG + "- when: a\n  segments:\n    - REF*TOOLONG*1\n" + LINES, [("too-long", 4, "REF01")]),
        (BEG + BEG + LINES, [("too-many-segments", 2, "BEG")]),
        (BEG + "- CTT*{n}\n", [("missing-segment", 2, "PO1")]),
    ],
)
def test_a_mistake_is_found_at_its_line(segments, expected):
    assert found(segments) == expected


@pytest.mark.parametrize(
    "segments",
    [
        f"- when: a\n  segments:\n    {BEG}- when: not a\n  segments:\n    {BEG}{LINES}",
        f"{BEG}- optional: CUR*BY*{{a}}\n- optional: CUR*SE*{{b}}\n{LINES}",
        f"{BEG}- when: a\n  segments:\n    - N1*ST*{{name}}\n- optional: N3*{{street}}\n{LINES}",
        f"{BEG}- DTM*002****D8*{{day}}\n{LINES}    - QTY*01*{{a}}**{{b}}\n- CTT*2\n",
        f"{BEG}- ZZZ*{{a}}\n- N1*{{role}}*Store {{number}}\n{LINES}",
    ],
)
def test_what_data_could_make_valid_is_no_mistake(segments):
    assert found(segments) == []


def test_levels_are_written_as_the_map_writes_them(tmp_path):
    guide = "{standard: x12, type: 850, structure: [{loop: S, level: S, structure: [HL, {segment: HL, level: I}]}]}"
    segments = "- level: S\n  segments:\n    - level: P\n      segments: [ZZ*1]\n"
    assert ("unknown-qualifier", 3, "HL03") in found(segments, library(tmp_path, guide=guide))


def test_a_partners_schema_counts_when_the_documents_must_go_to_it(tmp_path):
    schemas, segments = library(tmp_path, acme=ACME), f"{BEG}- N1*ST*{{name}}\n{LINES}"
    missing, both = [("missing-segment", 6, "N1")], {"acme": ["acme"], "other": []}
    assert found(segments, schemas, {"acme": ["acme"]}) == missing
    assert found(segments, schemas, both) == []
    assert found(segments, schemas, both, "properties: {partner: \"'acme'\"}\n" + HEADING) == missing
    assert found(segments.replace("*ST*", "*{role}*"), schemas, {"acme": ["acme"]}) == []


def test_a_variant_is_held_against_its_partners_schema(tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/order.yaml").write_text(map_text(f"{BEG}- id: party\n  segments:\n    - N1*BT*A\n{LINES}"))
    (tmp_path / "maps/acme.yaml").write_text("extends: order\npartner: acme\nafter:\n  party:\n    - N1*ST\n")
    (tmp_path / "schemas").mkdir()
    problems = check_map(load_maps(tmp_path)["order"], library(tmp_path / "schemas", acme=ACME), {"acme": ["acme"]})
    assert [(problem.code, problem.place) for problem in problems] == [("required-rule", "maps/acme.yaml:5")]


def test_the_cases_have_no_mistakes():
    maps = [each for case in (Path(__file__).parents[2] / "cases").iterdir() for each in load_maps(case).values()]
    assert len(maps) >= 4
    assert [problem for each in maps for problem in check_map(each, Library(None), {})] == []
