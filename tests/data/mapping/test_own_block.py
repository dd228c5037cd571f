"""The mistakes that `check` finds in a map with `combine` or `envelope`."""

import pytest

OWN = {"own": True, "segments": ["PO1*1*{num(qty)}*EA*1"]}
LINES = {"own": True, "key": "qty", "totals": {"units": "sum(num(qty))"}, "segments": ["PO1*1*{num(qty)}*EA*1"]}
HEAD = "BEG*00*SA*{set_id}**{ccyymmdd(now)}"


@pytest.mark.parametrize(
    ("changes", "line_has", "message"),
    [
        ({"segments": [HEAD, "PO1*1*1*EA*1"]}, "combine", "needs an own block"),
        ({"combine": None, "segments": ["BEG*00*SA*1**20270101", OWN]}, "own", "is for a map with `combine`"),
        ({"segments": [HEAD, {"own": True, "segments": [OWN]}]}, "own", "lies within another"),
        ({"segments": [HEAD, LINES, "CTT*{count(*)}*{units}"]}, "CTT", "CTT02 is a total of one document"),
        ({"segments": [HEAD, OWN, "AMT*TT*{sum(num(qty))}"]}, "AMT", "AMT02 is a total of one document"),
        ({"values": {"all": "sum(num(qty))"}, "segments": [HEAD, OWN, "AMT*TT*{all}"]}, "AMT", "is a total"),
        ({"segments": [HEAD, {"own": True, "segments": ["PO1*{set_id}*1*EA*1"]}]}, "PO1", "only outside the own"),
        ({"segments": ["BEG*00*SA*{store || set_id}**20270101", OWN]}, "BEG", "mixes store with"),
        ({"segments": ["BEG*00*SA*{nullif(set_id, 0)}**20270101", OWN]}, "BEG", "is empty"),
        ({"segments": [HEAD, "HL*1**S", OWN]}, "HL", "are numbered when documents are combined"),
        ({"envelope": {"EdiOverride.ISA06": "store"}}, "ISA06", "has no key EdiOverride.ISA06"),
        ({"envelope": {"group_receiver": "store", "GS03": "po"}}, "GS03", "twice"),
    ],
)
def test_a_mistake_is_named_with_its_line(local_shop, changes, line_has, message):
    changed = local_shop.map | {"combine": 10, "segments": [HEAD, OWN]} | changes
    local_shop.map = {key: value for key, value in changed.items() if value is not None}
    local_shop.add(1)
    [problem] = local_shop.workspace.check().problems
    file, line = problem.place.split(":")
    assert message in problem.message
    assert line_has in (local_shop.root / file).read_text().splitlines()[int(line) - 1]
