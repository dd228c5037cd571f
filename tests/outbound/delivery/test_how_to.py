from support.manual import DOCS, follow


def test_they_never_got_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow((DOCS / "how-to-they-never-got-it.md").read_text("utf-8"))
    assert "INV-9001" in (tmp_path / "shop/out/acme/acme-1.edi").read_text()
