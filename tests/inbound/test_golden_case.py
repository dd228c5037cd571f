"""tests/cases/customer-orders gives its expected rows and its expected 997."""

import re
import shutil
from pathlib import Path

from support.workspaces import START

from edibatch import Workspace

CASE = Path(__file__).parents[1] / "cases" / "customer-orders"


def test_three_orders_of_which_one_is_rejected(tmp_path):
    root = shutil.copytree(CASE, tmp_path / "case")
    with Workspace(root, lambda: START) as workspace:
        assert workspace.check().problems == []
        shown = workspace.render("customer-order", input=root / "in/acme/orders.edi")
        assert not (root / ".edibatch").exists()
        for _ in range(2):
            assert workspace.run().exit_status == 1
        states = [(each.key, each.direction, each.state) for each in workspace.documents()]
        unread = [each.message.split(" sends ")[1].split(",")[0] for each in workspace.status().warnings]
    assert states == [
        ("PO-7001", "inbound", "delivered"),
        ("PO-7002", "inbound", "rejected"),
        ("PO-7003", "inbound", "delivered"),
    ]
    expected = {path.name: path.read_bytes() for path in (root / "expected/erp").iterdir()}
    assert {path.name: path.read_bytes() for path in (root / "out/erp").glob("*.csv")} == expected
    assert shown.content == b"# orders\n" + expected["orders-1.csv"] + b"\n# lines\n" + expected["lines-1.csv"]
    (reply,) = (root / "out/acme").glob("*.edi")
    body = re.search(r"~ST\*997\*0001~(.*)~SE\*", reply.read_text())[1]
    assert body.split("~") == (root / "expected/997.txt").read_text().split()
    qualified = [("DTM", "002"), ("N1", "BT"), ("PO1", "VP"), ("REF", "IA")]
    assert unread == [f"{tag} with the qualifier {code}" for tag, code in qualified]
