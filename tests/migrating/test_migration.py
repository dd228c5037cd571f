import shutil

from support.manual import DOCS, follow

from edibatch import Workspace


def test_the_walk_through_ends_with_a_workspace_that_carries_on_from_biztalks_numbers(tmp_path, monkeypatch):
    root = shutil.copytree(DOCS / "biztalk-application", tmp_path / "w")
    monkeypatch.chdir(root)
    follow((DOCS / "biztalk.md").read_text("utf-8"))
    (root / "trial/in/FromErp").mkdir(parents=True)
    shutil.copy("order.txt", "trial/in/FromErp")
    with Workspace(root) as workspace:
        workspace.run()
    assert "*4200*X*004010~" in (root / "trial/out/ToAcme/PO_5001.txt").read_text()
