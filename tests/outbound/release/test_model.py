"""Any order of submissions, triggers, ticks, edits and restarts, against a model that is just two lists."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from support.workspaces import Shop, x12

RULES = st.fixed_dictionaries(
    {}, optional={"documents": st.integers(1, 4), "bytes": st.integers(300, 600), "age": st.just("10m")}
)


class Batching(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.shop = Shop(Path(tempfile.mkdtemp()))
        self.shop.batch["release"] = {}
        self.submitted, self.arrived_at, self.checked = [], {}, set()
        self.stopped = False

    def teardown(self):
        self.shop.__exit__()
        shutil.rmtree(self.shop.root)

    @property
    def sent(self):
        return [po for interchange in self.shop.sent() for po in interchange]

    @property
    def waiting(self):
        return self.submitted[len(self.sent) :]

    @rule(lengths=st.lists(st.integers(0, 15), min_size=1, max_size=6), twice=st.booleans())
    def submit(self, lengths, twice):
        new = [f"P{number}{'x' * length}" for number, length in enumerate(lengths, len(self.submitted))]
        for _ in range(1 + twice):
            self.shop.submit(x12(*new, number=len(self.submitted) + 1), partner="acme")
        self.submitted += new
        self.arrived_at.update(dict.fromkeys(new, self.shop.now))

    @rule(minutes=st.integers(0, 12))
    def tick(self, minutes):
        before, rules = self.sent, self.shop.batch["release"]
        self.shop.wait(minutes=minutes)
        self.shop.run()
        if self.stopped or not rules:
            assert self.sent == before
        elif self.waiting:
            assert len(self.waiting) < rules.get("documents", 99)
            assert "age" not in rules or (self.shop.now - self.arrived_at[self.waiting[0]]).total_seconds() < 600

    @rule()
    def trigger(self):
        before = self.waiting
        self.shop.workspace.release("orders")
        assert self.waiting == (before if self.stopped else [])

    @rule(hold=st.booleans())
    def stop_or_start(self, hold):
        before = self.waiting
        if self.stopped:
            self.shop.workspace.start("orders")
        else:
            self.shop.workspace.stop("orders", hold)
            assert self.waiting == (before if hold else [])
        self.stopped = not self.stopped

    @rule(rules=RULES)
    def edit(self, rules):
        self.shop.batch["release"] = rules

    @rule()
    def restart(self):
        self.shop.workspace.close()

    @invariant()
    def order_is_kept_and_each_document_is_in_one_place(self):
        assert self.sent == self.submitted[: len(self.sent)]
        assert [state for _, state in self.shop.states()] == ["delivered"] * len(self.sent) + ["waiting"] * len(
            self.waiting
        )

    @invariant()
    def numbers_have_no_gaps_and_no_limit_is_exceeded(self):
        files, rules = self.shop.files(), self.shop.batch["release"]
        assert list(files) == [f"acme-{number + 1}.edi" for number in range(len(files))]
        for name in files.keys() - self.checked:
            assert 0 < files[name].count("~ST*") <= rules.get("documents", 999)
            assert len(files[name]) <= rules.get("bytes", 99999)
        self.checked |= files.keys()


TestBatching = Batching.TestCase
TestBatching.settings = settings(max_examples=20, stateful_step_count=25)
