"""The order-to-cash example does what its README says."""

import shutil

from mockedi import validate, x12
from support.workspaces import START

from edibatch import Workspace


def test_an_order_is_acknowledged_confirmed_shipped_and_billed(tmp_path):
    with Workspace(tmp_path, lambda: START) as workspace:
        workspace.init("order-to-cash")
        assert workspace.check().problems == []
        assert workspace.run(flush=True).exit_status == 0
        sent = [path.read_text() for path in sorted(tmp_path.glob("out/acme/*.edi"))]
        shutil.copy(tmp_path / "from-acme/997.edi", tmp_path / "in/acme")
        assert workspace.run().exit_status == 0
        story = {(each.document.type, each.document.state) for each in workspace.trace("PO-7001")}
        assert workspace.status().warnings == ()
        with (tmp_path / "data/shipments.csv").open("a") as shipments:
            shipments.write((tmp_path / "README.md").read_text().splitlines()[-1].strip() + "\n")
        assert [each.documents for each in workspace.run(flush=True).sealed] == [1, 1]

    assert story == {("850", "delivered"), ("855", "accepted"), ("856", "accepted"), ("810", "accepted")}
    reports = [validate.validate(x12.parse(text)) for text in sent]
    assert [[(message.code, message.segments) for message in report.messages] for report in reports] == [
        [("997", [])],
        [("855", [])] * 2,
        [("856", [])],
        [("810", [])],
    ]
    # Four of the six cases were shipped, at the order's prices: 24 x 3.50 + 4 x 41.25.
    assert "IT1*2*4*CA*41.25**UP*040000000020~\nTDS*24900~" in sent[3]
