"""Whole exchanges over the network, with other implementations at the far end."""

import json

import yaml
from support.endpoints import endpoint, mock_edi
from support.serving import connect, eventually, served

from edibatch import Workspace


def test_mock_edi_orders_over_as2_and_agrees_with_our_confirmation_shipment_and_invoice(tmp_path):
    with Workspace(tmp_path) as workspace, mock_edi() as url, connect(url) as mock:
        workspace.init("order-to-cash")
        settings = yaml.safe_load((tmp_path / "edibatch.yaml").read_text())
        as2 = {"sender": "NORTHWIND", "receiver": "MOCKEDI", "sign": "none", "encrypt": "none"}
        ids = {"sender": {"qualifier": "ZZ", "id": "NORTHWIND"}, "receiver": {"qualifier": "ZZ", "id": "MOCKEDI"}}
        settings["partners"]["acme"].update(ids, test=True)  # mock-edi marks all that it sends as a test.
        for each in (settings["sources"]["orders"], settings["sources"]["order_lines"], settings["ports"]["erp"]):
            each["test"] = True
        settings["inboxes"]["acme"].update({"from": "as2", "as2": as2})
        settings["ports"]["acme-out"].update(to=f"as2+{url}/as2", as2={**as2, "receipt": "unsigned"})
        (tmp_path / "edibatch.yaml").write_text(yaml.safe_dump(settings))
        shipments = tmp_path / "data/shipments.csv"
        header, shipped = shipments.read_text().splitlines(keepends=True)[:2]
        shipments.write_text(header)
        with served(workspace) as client:
            mock.patch("/_mock/partners/NORTHWIND", json={"as2_url": f"{client.base_url}/as2"}).raise_for_status()
            lines = [{"sku": "WIDGET-001", "quantity": "24", "uom": "EA", "price": "3.50"}]
            mock.post("/_mock/purchase", json={"partner": "NORTHWIND", "po_number": "PO-7001", "lines": lines})
            eventually(workspace.documents)
            assert workspace.run(flush=True).attention == []
            shipments.write_text(header + shipped)
            assert workspace.run(flush=True).attention == []
            eventually(lambda: [each.state for each in workspace.documents()].count("accepted") == 3)

        assert sorted((each.type, each.state) for each in workspace.documents()) == [
            ("810", "accepted"),
            ("850", "delivered"),
            ("855", "accepted"),
            ("856", "accepted"),
        ]
        assert mock.get("/_mock/disagreements").json() == []
        assert mock.get("/_mock/unacknowledged").json() == []


def test_rows_are_posted_in_order_and_again_after_a_failure(local_supplier):
    supplier = local_supplier
    with endpoint(lambda post: 503) as erp:
        supplier.erp.update(to=f"{erp.url}/orders", format="jsonl")
        supplier.receive("P1")
        supplier.receive("P2")
        refused, erp.answer = len(erp.posts), lambda post: 200
        supplier.wait(hours=1)
        assert supplier.run().attention == []
    assert [json.loads(post.body)["po"] for post in erp.posts[refused:]] == ["P1", "P2"]
    assert erp.posts[0].headers["Idempotency-Key"] == erp.posts[refused].headers["Idempotency-Key"]
    assert supplier.states() == [("P1", "delivered"), ("P2", "delivered")]
