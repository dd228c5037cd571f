from support.manual import DOCS, follow


def test_receive_orders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow((DOCS / "how-to-receive-orders.md").read_text("utf-8"))
    assert [path.read_text().count("PO-") for path in sorted(tmp_path.glob("out/erp/orders-*.csv"))] == [1, 1]
