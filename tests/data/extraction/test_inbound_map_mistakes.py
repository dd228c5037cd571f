"""What loading an inbound map, and holding it against its schema, refuses."""

import pytest
from support.inbound_maps import load

from edibatch.core.problems import ConfigError
from edibatch.data.extraction.conformance import check_variant, schemas_for
from edibatch.edi.schema import Library


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("segments: ['BEG*{a + b}']", "cannot be read backwards"),
        ("segments: ['BEG*PO-{po}']", "shares its element"),
        ("""segments: ["PO1*{qualifier('UP', upc)}"]""", "no placeholder {upc} beside it"),
        ("segments: ['BEG*{partner}']", "the name partner is taken"),
        ("segments: ['BEG*{num(a)}*{a}']", "both as decimal and as text"),
        ("key: po\nsegments: ['BEG*{pono}']", "has no column po"),
        ("values: {a: 1}\nsegments: ['BEG*{a}']", "the name a is taken"),
        ("segments: [{for_each: lines, segments: [PO1]}]", "has no `for_each`"),
        ("segments: [{into: a/b, segment: PO1}]", "cannot name a table"),
        ("segments: [{into: orders, segment: PO1}]", "table of the documents"),
        ("segments: [{into: lines, segments: [{optional: PO1}, PID]}]", "must start with a template"),
        ("segments: [{pairs: 'SDQ*EA*92*{store}*{qty}'}]", "needs an `into`"),
        ("segments: [{segment: 'QTY*{num(a)}', join: ' '}]", "takes no number"),
        (r"""segments: [{segment: 'PID*{a}', join: "\x01"}]""", "reserved control character"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, said):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, text)
    (problem,) = raised.value.problems
    assert said in problem.message
    assert problem.place == "maps/m.yaml:6"


def test_two_maps_for_the_same_documents_are_refused(tmp_path):
    other = "name: other\ndirection: inbound\nstandard: x12\ntype: 850\ninto: t\nsegments: [BEG]\n"
    with pytest.raises(ConfigError, match="both read the same 850"):
        load(tmp_path, "segments: [BEG]", variants=[other])
    assert load(tmp_path, "segments: [BEG]", variants=[other + "partner: acme"])


@pytest.mark.parametrize(
    ("segments", "said"),
    [
        ("['BEG*00**{po}**{ccyymmdd(day)}', 'N1*ST', 'N4*{city}', {into: lines, segments: [PO1, PID]}]", None),
        ("['N4*{city}']", "N4 has no place in this loop"),
        ("[{into: lines, segments: [PO1, 'CTT*{count}']}]", "CTT has no place in this loop"),
        ("['BEG*000']", "no valid document can match"),
        ("['BEG*00****{num(day)}']", "BEG05 is a date"),
        ("['SAC*A****{num(amount)}']", "write implied(amount, 2)"),
    ],
)
def test_the_schema_finds_what_no_document_could_give(tmp_path, segments, said):
    variant = load(tmp_path, f"segments: {segments}").base
    problems = check_variant(variant, schemas_for(variant, Library(None), []))
    assert [said in problem.message for problem in problems] == ([True] if said else [])
