"""What an earlier release sent stays sent, though today's rules would have held it."""

import re
import shutil
from pathlib import Path

import pytest
from support.workspaces import START

from edibatch import Workspace


@pytest.fixture
def workspace(tmp_path, store):
    shutil.unpack_archive(Path(__file__).parent / "released/history/0002.zip", tmp_path)
    with Workspace(tmp_path, lambda: START) as opened:
        if store:
            opened.move(store)
            (settings := tmp_path / "edibatch.yaml").write_text(f"store: {store}\n{settings.read_text()}")
        yield opened


def edit(workspace, old, new):
    path = workspace.root / "orders.csv"
    path.write_text(re.sub(old, new, path.read_text(), flags=re.MULTILINE))


def sent(workspace):
    outcome = workspace.run(flush=True)
    texts = {Path(each.location).name: (workspace.root / each.location).read_text() for each in outcome.delivered}
    return {name: re.findall(r"BEG\*00\*SA\*(\w+)", text) for name, text in texts.items()}


def test_no_history_is_sent_again_or_suspended(workspace):
    assert sent(workspace) == {"acme-4.edi": ["Pwaits", "Pcancelled"]}
    assert list(workspace.documents("suspended")) == []
    assert workspace.verify().exit_status == 0


def test_the_new_rules_know_that_history(workspace):
    edit(workspace, "^cancelled.*\n", "new,acme,Pnew,2027-01-02,1,B,\n")
    edit(workspace, "^moved", "MOVED")
    assert sent(workspace) == {"acme-4.edi": ["Pwaits"], "bolt-1-2.edi": ["Pnew"]}
    held = {(each.key, each.problems[0].code) for each in workspace.documents("suspended")}
    assert held == {("cancelled", "row-missing"), ("MOVED", "key-respelled")}
