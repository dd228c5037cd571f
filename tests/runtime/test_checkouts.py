"""Copies of a workspace, and its environments, never send one another's documents."""

import shutil

import pytest
from click.testing import CliRunner
from support.workspaces import Shop

from edibatch import EdibatchError, Workspace
from edibatch.interfaces.cli.app import app


@pytest.fixture
def production(tmp_path, store):
    """One document waits in a ledger that is outside the workspace."""
    with Shop(tmp_path / "production", store or f"sqlite:///{tmp_path}/ledger.db") as shop:
        shop.add(1)
        shop.run()
        yield shop


def test_a_second_checkout_is_refused_until_it_is_adopted(production, tmp_path):
    with Workspace(shutil.copytree(production.root, tmp_path / "copy")) as copy:
        for command in (lambda: copy.run(flush=True), lambda: copy.discard("1")):
            with pytest.raises(EdibatchError, match=r"second checkout .*production.*copy.out, not .*production.out"):
                command()
        assert copy.status().batches[0].waiting == 1
        copy.adopt()
        assert len(copy.run(flush=True).delivered) == 1
    production.workspace.close()
    with pytest.raises(EdibatchError, match="second-checkout"):
        production.run()


def test_a_workspace_that_was_moved_carries_on(production, tmp_path):
    production.workspace.close()
    with Workspace(production.root.rename(tmp_path / "moved")) as moved:
        assert len(moved.run(flush=True).delivered) == 1


def test_each_environment_has_a_ledger_of_its_own(local_shop, monkeypatch):
    shop = local_shop
    shop.add(1)
    shop.flush()
    for name in ("test", "prod"):
        shop.write(f"edibatch.{name}.yaml", f"ports:\n  out: {{to: {name}}}\n")
    monkeypatch.setenv("EDIBATCH_ENV", "test")
    for words in (["run", "--flush"], ["run", "--env", "prod", "--flush"], ["--env=prod", "run", "--flush"]):
        assert CliRunner().invoke(app, ["-C", str(shop.root), *words]).exit_code == 0
    assert sorted(path.parent.name for path in shop.root.glob("*/*.edi")) == ["out", "prod", "test"]
    assert len({(shop.root / f"ledger{name}.id").read_text() for name in ("", ".test", ".prod")}) == 3


def test_a_store_that_is_shared_under_another_name_is_refused(local_shop):
    local_shop.run()
    local_shop.workspace.close()
    (local_shop.root / "alias.db").hardlink_to(local_shop.root / ".edibatch/ledger.db")
    local_shop.write("edibatch.test.yaml", "store: sqlite:///alias.db\nports:\n  out: {to: test}\n")
    with Workspace(local_shop.root, env="test") as test, pytest.raises(EdibatchError, match="shared-environment"):
        test.run()
