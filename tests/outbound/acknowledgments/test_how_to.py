from support.manual import DOCS, follow


def test_a_partner_rejected_my_invoice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow((DOCS / "how-to-rejected-invoice.md").read_text("utf-8"))
    assert "~BIG*20270104*1002**PO-8~TDS*4550~SE*4*0001~GE*1*2~" in (tmp_path / "out/acme-2.edi").read_text()
