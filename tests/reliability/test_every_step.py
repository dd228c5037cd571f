"""Fails each durable step in turn, from making the ledger to delivery, while the partner takes files as they appear."""

import re
import shutil
from itertools import count

import pytest
from support.databases import execute
from support.faults import Crash, DiskFull, failing_step
from support.workspaces import Shop, control_message, x12

from edibatch.transports.rename_port import STAGING

EXPECTED = [("acme-1.edi", 1, ["P1", "P2"]), ("acme-2.edi", 2, ["P3", "S1"]), ("acme-3.edi", 3, ["S2"])]


class Trial(Shop):
    """Rows, a submitted file and a trigger, which between them make three interchanges."""

    def __init__(self, root, store):
        super().__init__(root, store)
        self.batch.update(id="7", release={"documents": 2})
        self.settings["inboxes"] = {"erp": {"from": "in", "properties": {"partner": "acme"}}}
        self.add(1, 2, 3)
        self.save()

    def begin(self):
        """From nothing, not even a ledger."""
        self.taken = []
        for name in (".edibatch", "in", "out"):
            shutil.rmtree(self.root / name, ignore_errors=True)
        (self.root / "ledger.id").unlink(missing_ok=True)
        if url := self.settings.get("store"):
            execute(url, "drop schema public cascade; create schema public")
        self.write("in/1.edi", x12("S1", "S2"))
        self.write("in/2.xml", control_message(BatchId="7"))

    def take(self):
        for name, text in self.files().items():
            (self.root / "out" / name).unlink()
            self.taken.append((name, int(text[90:99]), re.findall(r"BEG.00.SA.(\w+)", text)))

    def run_failing(self, step, kind):
        """Whether there was such a step. No session or connection outlives it."""
        with failing_step(step, kind, self.take) as fault, self:
            self._workspace.run()
        return fault.happened

    def finish(self, label):
        with self:
            outcome = self._workspace.run()
            self.take()
            assert (self.taken, outcome.attention, outcome.waiting) == (EXPECTED, [], 0), label
            assert [each.state for each in self._workspace.documents()] == ["delivered"] * 5, label
            assert self._workspace.verify().problems == (), label
        assert sorted(path.name for path in (self.root / "in").iterdir()) == ["done"], label


@pytest.fixture
def trial(tmp_path, store, reused_engines):
    return Trial(tmp_path, store)


# To die just after one step is to die just before the next. But a commit that reports a fault may have happened.
@pytest.mark.parametrize(("kind", "stride"), [(Crash, 2), (DiskFull, 1)])
def test_after_a_fault_at_any_step_the_next_pass_sends_each_document_once(trial, kind, stride, monkeypatch):
    # So that batches are also released between the commits of intake, as those of a large input are.
    monkeypatch.setattr("edibatch.runtime.passes._RELEASE_EVERY", 1)
    for step in count(1, stride):
        trial.begin()
        happened = trial.run_failing(step, kind)
        trial.finish(f"step {step}")
        if not happened:
            break
    assert step > 50


@pytest.mark.parametrize("moment", ["staged", "published"])
def test_recovery_may_itself_crash_at_any_step(trial, moment):
    """The first crash comes when a file is staged, or published, and the ledger does not know it yet."""
    has_come = {"staged": lambda: any(trial.root.glob(f"out/{STAGING}/*.1")), "published": lambda: trial.taken}[moment]
    for step in count(1, 2):
        trial.begin()
        assert trial.run_failing(has_come, Crash)
        happened = trial.run_failing(step, Crash)
        trial.finish(f"step {step} of recovery")
        if not happened:
            break
    assert step > 10
