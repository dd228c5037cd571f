import re
from pathlib import Path

from support.manual import DOCS, follow


def test_a_partner_is_onboarded_in_test_and_goes_live_without_its_history(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow((DOCS / "how-to-add-a-partner.md").read_text("utf-8"))
    sent = {
        path.relative_to("out").as_posix(): re.search(r"\*([TP])\*.~GS.*BEG\*00\*SA\*([\w-]+)", text).groups()
        for path in Path().glob("out/**/*.edi")
        if (text := path.read_text()).count("BEG*") == 1
    }
    assert sent == {
        "test/bolt/bolt-1-test.edi": ("T", "TEST-1"),
        "live/acme/acme-1.edi": ("P", "A-1"),
        "live/acme/acme-2.edi": ("P", "A-2"),
        "live/bolt/bolt-5001.edi": ("P", "B-3"),
    }
