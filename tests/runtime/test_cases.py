"""The workspaces in tests/cases give their expected bytes, as does one in ../shared that is not ours to copy."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.workspaces import START

from edibatch import Workspace


def tree(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def copied(parent, name, tmp_path):
    root = shutil.copytree(parent / "cases" / name, tmp_path / name, copy_function=shutil.copyfile)
    root.chmod(0o700)
    return root


@pytest.mark.parametrize(("name", "suspended"), [("purchase-orders", {"4": "BEG05", "5": "N102"}), ("ship-notice", {})])
def test_run(tmp_path, name, suspended):
    root = copied(Path(__file__).parents[1], name, tmp_path)
    with Workspace(root, lambda: START) as workspace:
        assert workspace.check().problems == []
        for _ in range(2):
            assert workspace.run(flush=True).exit_status == bool(suspended)
        found = {each.key: [problem.element for problem in each.problems] for each in workspace.documents("suspended")}
    assert found == {key: [element] for key, element in suspended.items()}
    assert tree(root / "out") == tree(root / "expected/out")


def test_render(shared, tmp_path):
    root = copied(shared, "dvd-orders", tmp_path)
    with closing(sqlite3.connect(root / "shop.db")) as database:
        database.executescript((root / "shop.sql").read_text())
    before = tree(root)
    assert Workspace(root).render("dvd-orders").content == (root / "expected/orders.edi").read_bytes()
    assert tree(root) == before
