import pytest
from support.maps import faults, render, shown

from edibatch.core import limits


@pytest.mark.parametrize("outer", ["for_each: lines, match: id", "for_each: lines, match: id, key: [no, sku]"])
def test_a_match_that_multiplies_rows_past_the_limit_refuses_its_document_alone(tmp_path, outer):
    side = int(limits.LOOP_ROWS**0.5) + 1
    text = f"segments: [{{{outer}, segments: [LIN*1, {{for_each: stock, match: sku, segments: ['QTY*{{qty}}']}}]}}]"
    lines = "id,no,sku\n" + "".join(f"1,{no},S\n" for no in range(side)) + "2,1,T\n"
    chunk = render(tmp_path, text, orders="id\n1\n2\n", lines=lines, stock="sku,qty\n" + "S,1\n" * side + "T,7\n")
    assert faults(chunk, "code", "value") == {"1": [("too-large", f"{side * side:,}")]}
    assert shown(chunk.bodies[1]) == "LIN*1~QTY*7~"
