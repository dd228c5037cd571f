"""Fails each durable step of receiving in turn, while the partner and the ERP take their files as they appear."""

import re
import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest
from support.databases import execute
from support.faults import Crash, DiskFull, failing_step
from support.supplier import Supplier, interchange, order

REPLIES = ["AK1*PO*1~AK2*850*0001~AK5*A~AK2*850*0002~AK5*A~AK9*A*2*2*2", "AK1*PO*2~AK2*850*0001~AK5*A~AK9*A*1*1*1"]
ORDERS = ["P1", "P2", "P3"]


class Trial(Supplier):
    """Two interchanges, whose rows go to files and to a database."""

    def __init__(self, root, store):
        super().__init__(root, store)
        self.settings["ports"]["tables"] = {"map": "customer-order", "to": "sqlite:///erp/erp.db", "create": True}
        self.save()

    def begin(self):
        for name in (".edibatch", "in", "out", "erp"):
            shutil.rmtree(self.root / name, ignore_errors=True)
        (self.root / "erp").mkdir()
        (self.root / "ledger.id").unlink(missing_ok=True)
        if url := self.settings.get("store"):
            execute(url, "drop schema public cascade; create schema public")
        self.write("in/1.edi", interchange(order("P1"), order("P2"), number=1))
        self.write("in/2.edi", interchange(order("P3"), number=2))
        self.got_replies, self.got_orders, self.got_lines = [], [], 0

    def take(self):
        self.got_replies += self.replies()
        self.got_lines += len(self.table("lines"))
        self.got_orders += self.taken()
        assert self.got_lines >= len(self.got_orders)
        for path in [*self.root.glob("out/*.edi"), *self.root.glob("erp/*.csv")]:
            path.unlink()

    def run_failing(self, step, kind):
        """Whether there was such a step. The partner does not keep what has been acknowledged."""
        with failing_step(step, kind, self.take) as fault, self:
            self._workspace.run()
        for number in re.findall(r"AK1\*PO\*(\d)", "".join(self.got_replies)):
            (self.root / f"in/{number}.edi").unlink(missing_ok=True)
        return fault.happened

    def finish(self, label):
        self.wait(hours=1)
        with self:
            outcome = self._workspace.run()
            self.take()
            assert (self.got_replies, self.got_orders, self.got_lines) == (REPLIES, ORDERS, 3), label
            assert (outcome.attention, self._workspace.verify().problems) == ([], ()), label
            assert [each.state for each in self._workspace.documents()] == ["delivered"] * 3, label
        with closing(sqlite3.connect(self.root / "erp/erp.db")) as erp:
            joined = erp.execute("select po from orders join lines using (document_id) order by lines.rowid")
            assert [po for (po,) in joined] == ORDERS, label


@pytest.mark.parametrize(("kind", "stride"), [(Crash, 2), (DiskFull, 3)])
def test_after_a_fault_at_any_step_no_row_or_997_is_lost_or_doubled(tmp_path, store, reused_engines, kind, stride):
    trial = Trial(tmp_path, store)
    for step in count(1, stride):
        trial.begin()
        happened = trial.run_failing(step, kind)
        trial.finish(f"step {step}")
        if not happened:
            break
    assert step > 50
