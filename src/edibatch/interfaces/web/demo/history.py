"""Plays two weeks of business through a new workspace, on a clock of its own."""

from __future__ import annotations

import csv
import shutil
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random

from edibatch.commands.results import Upload
from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.demo.partners import ANSWERING, answer, orders

_DAYS = 13
_COLUMNS = (
    "number",
    "partner",
    "date",
    "reference",
    "site",
    "line",
    "item",
    "description",
    "quantity",
    "unit",
    "price",
)
_SITES = ("Distribution center 3", "Distribution center 7", "Store 12", "Store 40", "Outlet, dock 4")
_GOODS = (
    ("MUG-12", "Stoneware mug 12 oz", "3.50"),
    ("TWL-06", "Cotton tea towels", "41.25"),
    ("TEA-BK", "Loose black tea", "8.40"),
    ("KTL-17", "Steel kettle 1.7 l", "24.90"),
    ("SPN-01", "Long tea spoon", "0.99"),
)


def populate(root: Path, now: datetime) -> None:
    shutil.copytree(Path(__file__).with_name("workspace"), root)
    (root / "data").mkdir()
    business = _Business(root, now - timedelta(days=_DAYS, hours=12))
    with business.workspace:
        business.cut_over()
        for days_ago in range(_DAYS, 0, -1):
            business.now = now - timedelta(days=days_ago, hours=4)
            business.trade(days_ago)
        business.today(now)


class _Business:
    def __init__(self, root: Path, now: datetime) -> None:
        self.root, self.now = root, now
        self.workspace = Workspace(root, lambda: self.now, env="").acting_as("demo")
        self._random, self._numbers = Random(1), count(10401)
        self._order_files = count(701)
        self._rows: dict[str, list[dict[str, object]]] = {"invoices": [], "orders": []}

    def cut_over(self) -> None:
        self._add("acme", 6)
        self._save()
        self.workspace.run(baseline=True)

    def trade(self, days_ago: int) -> None:
        busy = 1 if self.now.weekday() < 5 else 0.25
        for partner, most in (("acme", 45), ("harbor", 22), ("nordic", 24)):
            keys = self._add(partner, round(busy * self._random.randint(most // 2, most)))
            if partner == "acme":
                self._receive_orders(keys)
        if days_ago in (1, 5):
            self._add("acme", 3, unit="DZ")
        if days_ago in (2, 9):
            self._add("summit", 8)
        self._save()
        self.workspace.run(flush=True)
        self.now += timedelta(minutes=20)
        if days_ago == 2:  # It is lost on the way, so its acknowledgment is overdue.
            for file in (self.root / "out" / "harbor").glob("*.edi"):
                file.unlink()
        self._take_answers()

    def today(self, now: datetime) -> None:
        self.now = now - timedelta(hours=3, minutes=10)
        # A file is in the way of summit's next one, so that delivery holds.
        (self.root / "out" / "summit" / "summit-3.edi").write_text("left here by another program\n")
        for partner, documents in (("acme", 19), ("summit", 5), ("nordic", 11)):
            self._add(partner, documents)
        self._save()
        self.workspace.run(flush=True)
        self._take_answers()

        self.now = now - timedelta(hours=2, minutes=25)
        self.workspace.stop("summit-invoices", hold=True)
        self._rows["invoices"][-30]["quantity"] = 999
        for partner, documents in (("acme", 31), ("harbor", 9), ("summit", 4), ("nordic", 14)):
            keys = self._add(partner, documents)
            if partner == "acme":
                self._receive_orders(keys[1:])
                self._receive_orders(keys[:1], test=True)
                self._receive_orders(keys[1:2])  # It comes twice.
        unwanted = self._add("harbor", 1, quantity="TBD")
        for price in ("12,5O", "n/a", "$8.40"):
            self._add("acme", 1, price=price)
        self._add("harbor", 2, description="Gift set 3*MUG-12")
        self._receive_orders(self._add("acme", 1, unit="EACH"))  # We reject the order, for that unit.
        self._add("acmee", 1)
        self._save()
        self.workspace.run()
        self.now += timedelta(minutes=12)
        self.workspace.discard(unwanted)
        self._rows["orders"] = [row for row in self._rows["orders"] if row["number"] != keys[0]]
        self._save()
        self.workspace.run()

    def _receive_orders(self, invoices: list[str], *, test: bool = False) -> None:
        """Submits the orders that these invoices answer."""
        rows = [row for row in self._rows["invoices"] if row["number"] in invoices]
        number = next(self._order_files)
        content = orders(number, rows, self.now.date(), test=test).encode()
        self.workspace.submit(Upload(f"acme-orders-{number}.edi", content))

    def _take_answers(self) -> None:
        for partner in ANSWERING:
            answer(self.root, partner)
        self.workspace.run()

    def _add(self, partner: str, documents: int, **last_line: str) -> list[str]:
        source, prefix = ("orders", "PO") if partner == "nordic" else ("invoices", "INV")
        keys, random = [f"{prefix}-{next(self._numbers)}" for _ in range(documents)], self._random
        for key in keys:
            header = (key, partner, self.now.date(), random.randint(4500000, 4599999), random.choice(_SITES))
            for line, (item, description, price) in enumerate(random.sample(_GOODS, random.randint(2, 4)), 1):
                values = (*header, line, item, description, 6 * random.randint(1, 20), "EA", price)
                self._rows[source].append(dict(zip(_COLUMNS, values, strict=True)))
            self._rows[source][-1].update(last_line)
        return keys

    def _save(self) -> None:
        for source, rows in self._rows.items():
            with (self.root / "data" / f"{source}.csv").open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, _COLUMNS)
                writer.writeheader()
                writer.writerows(rows)
