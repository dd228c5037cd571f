"""Any month of business, against a model that only remembers what each partner has had and what a person has said."""

import re
import shutil
import tempfile
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest
import yaml
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from support.workspaces import Shop, partner

from edibatch import UsageError
from edibatch.outbound.intake import from_map, map_run
from edibatch.outbound.intake.stamps import KnownBlocks

NUMBERS = st.integers(1, 3)
PARTNERS = st.sampled_from(["ACME", "BOLT", "CORE"])
"""By receiver id, which no renaming changes. CORE is not configured at first."""
RULES = {
    "plain": {},
    "withdraw": {"missing_rows": "withdraw"},
    "on_change": {"on_change": "send"},
    "repeat": {"repeat": "0 0 * * *"},
    "after": {"after": {"map": "notice", "key": "po"}},
    "hold_for": {"hold_for": "2h"},
    "combine": {"combine": 2},
}


class Sent(NamedTuple):
    """One order, as a partner reads it."""

    partner: str
    key: str
    qty: str
    unit: str
    send_number: int = 1


class Business(RuleBasedStateMachine):
    """Every step ends with a pass, after which the model checks what went, what waits and what is held."""

    keys = RULES["plain"]

    def __init__(self):
        super().__init__()
        self.shop = shop = Shop(Path(tempfile.mkdtemp()))
        shop.add_partner("bolt")
        shop.map |= {"where": "note is distinct from 'cancelled'", **self.keys}
        self.unit, self.names, self.notices, self.set_ids = "EA", {"ACME": "acme", "BOLT": "bolt"}, set(), set()
        self.has = defaultdict(list)
        """By partner and key, the quantity and the day of each copy that was sent or baselined."""
        self.discarded, self.resumed, self.older_than_core, self.changed_at = {}, set(), set(), {}
        self.doubted, self.keys_by_id, self.files_read, self.notified = set(), {}, set(), set()

    def teardown(self):
        self.shop.__exit__()
        shutil.rmtree(self.shop.root)

    @initialize()
    def start(self):
        for number in (1, 2):
            self.shop.add(number, id=f"0{number}")
        self.make_pass(flush=False)

    @rule(number=NUMBERS, qty=st.sampled_from(["1", "2", "x"]), flush=st.booleans())
    def edit_row(self, number, qty, flush):
        if number not in self.shop.rows:
            self.shop.add(number, id=f"0{number}")
        self.shop.rows[number]["qty"] = qty
        self.make_pass(flush)

    @rule(number=NUMBERS, how=st.sampled_from(["delete", "cancel", "respell"]), flush=st.booleans())
    def upset_row(self, number, how, flush):
        if row := self.shop.rows.get(number):
            if how == "delete":
                del self.shop.rows[number]
            elif how == "cancel":
                row["note"] = "" if row["note"] else "cancelled"
            else:
                row["id"] = str(number) if row["id"].startswith("0") else f"0{number}"
                self.doubted.add(number)
        self.make_pass(flush)

    @rule(number=NUMBERS, to=PARTNERS, flush=st.booleans())
    def change_customer(self, number, to, flush):
        if row := self.shop.rows.get(number):
            row["partner"] = to.lower()
            self.doubted.add(number)
        self.make_pass(flush)

    @rule(flush=st.booleans())
    def edit_map(self, flush):
        self.unit = "CA" if self.unit == "EA" else "EA"
        self.make_pass(flush)

    @precondition(lambda self: "CORE" not in self.names)
    @rule(flush=st.booleans())
    def add_partner(self, flush):
        self.older_than_core = {each.key for each in self.orders() if each.state != "withdrawn"}
        self.shop.add_partner("core")
        self.names["CORE"] = "core"
        self.make_pass(flush)

    @rule()
    def rename_partner(self):
        old, partners = self.names["ACME"], self.shop.settings["partners"]
        del partners[old]
        self.names["ACME"] = self.shop.batch["partner"] = f"{old}x"
        partners[f"{old}x"] = partner()
        self.make_pass(flush=False)

    @rule(number=NUMBERS)
    def discard(self, number):
        if row := self.shop.rows.get(number):
            with suppress(UsageError):
                self.shop.workspace.discard(row["id"], map="order")
                self.discarded[row["id"]] = self.shop.now.date()
                self.resumed.discard(row["id"])
                self.doubted.add(number)
        self.make_pass(flush=False)

    @rule(number=NUMBERS, which=st.sampled_from([{}, {}, {"discarded": True}, {"skipped": True}]))
    def resume(self, number, which):
        if row := self.shop.rows.get(number):
            with suppress(UsageError):
                self.shop.workspace.resume(row["id"], map="order", **which)
                self.resumed.add(row["id"])
                self.note_baselines()
        self.make_pass(flush=True)

    @rule(only=st.sampled_from([None, "bolt"]), waiting=st.booleans())
    def baseline(self, only, waiting):
        spared = [each for each in self.orders("waiting") if not waiting or only not in (None, each.partner)]
        self.shop.workspace.run("order", baseline=True, partner=only, waiting=waiting)
        assert self.orders("waiting") == spared
        self.note_baselines()
        self.make_pass(flush=False)

    @precondition(lambda self: "after" in self.keys)
    @rule(number=NUMBERS, flush=st.booleans())
    def ship(self, number, flush):
        self.notices.add(f"P{number}")
        self.make_pass(flush)

    @rule(hours=st.sampled_from([1, 3, 24]), restart=st.booleans())
    def wait(self, hours, restart):
        self.shop.wait(hours=hours)
        if restart:
            self.shop.workspace.close()
        self.make_pass(flush=True)

    def orders(self, state=None):
        return [each for each in self.shop.workspace.documents(state) if each.map == "order"]

    def receiver(self, name):
        return name and name[:4].upper()

    def wanted(self):
        """By key, what the rows and the map make today, faults and all."""
        rows = (row for row in self.shop.rows.values() if not row["note"])
        return {row["id"]: Sent(row["partner"].upper(), row["id"], str(row["qty"]), self.unit) for row in rows}

    def note_baselines(self):
        """Takes the ledger's word for which copies a baseline stands for, and the rows' word for their values."""
        skipped, wanted = self.orders("skipped"), self.wanted()
        for copies in self.has.values():
            copies[:] = [each for each in copies if each[2] is None or each[2] in {copy.id for copy in skipped}]
        noted = {each[2] for copies in self.has.values() for each in copies}
        for each in skipped:
            if each.id not in noted:
                self.has[self.receiver(each.partner), each.key].append(
                    (wanted[each.key].qty, self.shop.now.date(), each.id)
                )
                self.doubted.add(int(each.key))

    def write_maps(self):
        shop = self.shop
        shop.map["segments"] = ["BEG*00*SA*K{id}*{send_number}*{ccyymmdd(date)}", f"PO1*1*{{num(qty)}}*{self.unit}*1"]
        if "combine" in self.keys:
            own = ["PO1*K{id}*{num(qty)}*" + self.unit + "*{send_number}"]
            shop.map["segments"] = ["BEG*00*SA*S{set_id}**{ccyymmdd(now)}", {"own": True, "segments": own}, "CTT*1"]
        if "after" in self.keys:
            rows = "".join(f"{each},acme\n" for each in sorted(self.notices))
            shop.settings["sources"]["notices"] = shop.write("notices.csv", f"po,partner\n{rows}").name
            notice = {name: shop.map[name] for name in ("standard", "type", "version")}
            notice |= {"name": "notice", "for_each": "notices", "key": "po", "properties": {"partner": "partner"}}
            shop.write(
                "maps/z.yaml", yaml.safe_dump({**notice, "segments": ["BEG*00*SA*{po}**20270102", "PO1*1*1*EA*1"]})
            )

    def make_pass(self, flush):
        self.write_maps()
        wanted = self.wanted()
        for key, each in wanted.items():
            if self.changed_at.get(key, (None,))[0] != each[:3]:
                self.changed_at[key] = (each[:3], self.shop.now)
        self.shop.run(flush=flush)
        for sent in self.newly_sent():
            self.check_sent(sent, wanted)
        documents = self.orders()
        self.check_ledger(documents, wanted, flush)
        with (
            patch.object(map_run, "stamp_of", lambda *_: None),
            patch.object(map_run, "KnownBlocks", lambda _: KnownBlocks(())),
            patch.object(from_map, "skip_unchanged", lambda chunk, routes, *_: (routes, chunk.keys)),
        ):
            assert not self.shop.run(flush=flush).sealed, "a pass that skips no work has nothing more to send"
        assert self.orders() == documents, "a pass that skips no work changes nothing"

    def newly_sent(self):
        for name, text in self.shop.files().items():
            if name not in self.files_read:
                self.files_read.add(name)
                receiver = text.split("*")[8].strip()
                for key, number, qty, unit in re.findall(r"BEG\*00\*SA\*K(\d+)\*(\d+)\*\d+~PO1\*1\*(\w+)\*(\w+)", text):
                    yield Sent(receiver, key, qty, unit, int(number))
                for key, qty, unit, number in re.findall(r"PO1\*K(\d+)\*(\w+)\*(\w+)\*(\d+)", text):
                    yield Sent(receiver, key, qty, unit, int(number))
                for set_id, lines, count in re.findall(r"BEG\*00\*SA\*S(\d+)(.*?)~CTT\*(\d+)", text):
                    assert lines.count("~PO1") == int(count) <= 2
                    assert set_id not in self.set_ids, "no two sets have the same id"
                    self.set_ids.add(set_id)
                self.notified |= set(re.findall(r"BEG\*00\*SA\*(P\d)", text))

    def check_sent(self, sent, wanted):
        assert sent._replace(send_number=1) == wanted.get(sent.key), "only what today's rows and map make is sent"
        own, today = self.has[sent.partner, sent.key], self.shop.now.date()
        if "repeat" not in self.keys:
            assert sent.send_number == 1 + len(own) + len(self.has[None, sent.key])
        if "after" in self.keys:
            assert (sent.partner, f"P{int(sent.key)}" in self.notified) == ("ACME", True)
        if "hold_for" in self.keys and sent.key not in self.resumed:
            assert self.changed_at[sent.key][1] + timedelta(hours=2) <= self.shop.now
        if sent.key not in self.resumed:
            earlier = {who: copies for who, copies in self.has.items() if int(who[1]) == int(sent.key) and copies}
            if "repeat" in self.keys:
                assert not [who for who, copies in earlier.items() if who[1] == sent.key and copies[-1][1] == today]
                assert self.discarded.get(sent.key) != today
            elif before := own or self.has[None, sent.key]:
                assert "on_change" in self.keys and before[-1][0] != sent.qty, "nothing goes twice unasked"
            else:
                assert not earlier, "nothing goes unasked that went under another spelling or to another partner"
                assert sent.key not in self.discarded
                assert sent.partner != "CORE" or sent.key not in self.older_than_core
        own.append((sent.qty, today, None))
        self.resumed.discard(sent.key)
        self.discarded.pop(sent.key, None)

    def check_ledger(self, documents, wanted, flushed):
        states = defaultdict(set)
        for each in documents:
            assert self.keys_by_id.setdefault(each.id, each.key) == each.key, "no id is used twice"
            assert bool(each.problems) or each.state != "suspended"
            states[each.key].add(each.state)
            if each.state == "waiting":
                assert self.receiver(each.partner) == wanted[each.key].partner and wanted[each.key].qty != "x"
                assert not flushed or self.keys.keys() & {"after", "hold_for"}
        for key, each in wanted.items():
            had = self.has[each.partner, key] or self.has[None, key]
            if had and (had[-1][1] == self.shop.now.date() if "repeat" in self.keys else had[-1][0] == each.qty):
                continue
            if each.partner in self.names:
                assert states[key] & {"waiting", "suspended", "discarded"}, "nothing is left out without a word"
            is_plain = int(key) not in self.doubted and each.qty != "x"
            if is_plain and (not had or self.keys.keys() & {"on_change", "repeat"}):
                assert "suspended" not in states[key], "nothing is held without a reason"


@pytest.mark.parametrize("name", RULES)
def test_only_what_is_wanted_goes_and_nothing_wanted_is_dropped(name):
    machine = type("Business", (Business,), {"keys": RULES[name]})
    run_state_machine_as_test(
        machine, settings=settings(max_examples=3, stateful_step_count=15, phases=[Phase.generate])
    )
