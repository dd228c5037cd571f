"""Kills three workers at random while orders keep coming, then checks what the partners got.

    python benchmarks/soak.py [--kills 1000] [--store postgresql|sqlite] [--seed 1] [--life 1.5]

Now and then thousands of orders come at once, the configuration is edited, PostgreSQL crashes, and a worker is paused
for longer than the ledger waits for it. The verdict comes from the delivered files alone, and then from `verify`. It
needs POSIX signals.
"""

from __future__ import annotations

import argparse
import csv
import logging
import multiprocessing
import os
import random
import re
import signal
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, MutableSequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import pairwise
from multiprocessing.synchronize import Semaphore
from pathlib import Path

from as2_partner import As2Partner
from cluster import Cluster, cluster

from edibatch import EdibatchError, Workspace
from edibatch.interfaces.web.access import Tokens
from edibatch.interfaces.web.server import listening

PARTNERS = ("acme", "bolt", "crane")
WAYS = "TREIA"
STALL_SECONDS = 3
PAUSE_SECONDS = 12
KILLS_PER_PAUSE = KILLS_PER_CRASH = 50
SUPPLIES_PER_EDIT = 12
SUPPLIES_PER_LARGE_FILE = 40

CONFIGURATION = """\
settle: 0s
sources: {table: table.csv}
inboxes:
  rows: {from: in/rows, source: rows}
  edi: {from: in/edi}
  hub: {from: as2, partners: [acme, bolt, crane], as2: {sender: MYCO, receiver: HUB, sign: none, encrypt: none}}
include: [partners/*.yaml]
ports:
  out: {to: out, filter: "true"}
  erp: {map: received, to: erp}
"""
PARTNER = """\
partners:
  {name}: {{standard: x12, sender: {{qualifier: ZZ, id: MYCO}}, receiver: {{qualifier: ZZ, id: {name}}}}}
batches:
  to-{name}:
    partner: {name}
    filter: partner = '{name}' or gs03 = '{name}'
    release: {{documents: {documents}, age: 1s}}
"""
MAP = """\
name: {source}
standard: x12
type: 850
version: 004010
for_each: {source}
key: po
properties: {{partner: partner}}
segments: ["BEG*00*SA*{{po}}**20270102", "PO1*1*1*EA*1"]
where: po not like 'DRAFT%'
"""
INBOUND_MAP = """\
name: received
direction: inbound
standard: x12
type: 850
into: orders
key: po
segments: ["BEG*00*SA*{po}", {into: lines, segment: "PO1*{line}"}]
"""

# Forked from a process that has done the importing, so that kills fall on work and not on start-up.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    [
        *(f"edibatch.{name}" for name in ("runtime.service", "data.mapping.renderer", "interfaces.web.server")),
        *("edibatch.runtime.runtime", "edibatch.runtime.as2.incoming_messages", "duckdb", "psycopg"),
    ]
)


def write_workspace(root: Path, store: str | None) -> None:
    for folder in ("maps", "partners", "in/rows", "in/edi", "out", "erp", "scratch"):
        (root / folder).mkdir(parents=True)
    (root / "edibatch.yaml").write_text((f"store: {store}?stall={STALL_SECONDS}\n" if store else "") + CONFIGURATION)
    for name, documents in zip(PARTNERS, (3, 40, 1000), strict=True):
        (root / f"partners/{name}.yaml").write_text(PARTNER.format(name=name, documents=documents))
    (root / "table.csv").write_text("po,partner\n")
    (root / "maps/received.yaml").write_text(INBOUND_MAP)
    for source in ("table", "rows"):
        (root / f"maps/{source}.yaml").write_text(MAP.format(source=source))


class Editor:
    """Saves each file in place and slowly, so that workers see it cut short. A map cut short has lost its `where`."""

    def __init__(self, root: Path, chance: random.Random) -> None:
        self._root, self._chance = root, chance
        self.edits = 0

    def edit(self) -> None:
        self.edits += 1
        partner, source = self._chance.choice(PARTNERS), self._chance.choice(("table", "rows"))
        match self._chance.choice(("batch", "map", "port")):
            case "batch":
                documents = self._chance.choice((3, 40, 1000))
                self._save(f"partners/{partner}.yaml", PARTNER.format(name=partner, documents=documents))
            case "map":
                self._save(f"maps/{source}.yaml", f"# edit {self.edits}\n" + MAP.format(source=source))
            case "port":
                text = (self._root / "edibatch.yaml").read_text()
                self._save("edibatch.yaml", re.sub(r"  out\d*:", f"  out{self.edits}:", text))

    def _save(self, name: str, text: str) -> None:
        lines = text.splitlines(keepends=True)
        cut = self._chance.choice((len(lines) - 1, self._chance.randrange(len(lines))))
        with (self._root / name).open("w") as file:
            file.writelines(lines[:cut])
            file.flush()
            time.sleep(0.4)
            file.writelines(lines[cut:])


class Supplier:
    """Orders come as T in a table that changes, R in files of rows, E in EDI files, and I or A from a partner.

    I come in files, and A by AS2.
    """

    def __init__(self, root: Path, chance: random.Random, as2: As2Partner) -> None:
        self._root, self._chance, self._as2, self._count = root, chance, as2, 0
        self._table: list[str] = []
        self.large_files = 0
        self.groups: defaultdict[str, list[str]] = defaultdict(list)
        """The numbers of those that each partner has sent."""
        self.given: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def supply(self) -> None:
        way, partner = self._chance.choice(WAYS), self._chance.choice(PARTNERS)
        is_large = way != "T" and self._chance.randrange(SUPPLIES_PER_LARGE_FILE) == 0
        size = self._chance.randint(2000, 5000) if is_large else self._chance.randint(1, 12)
        orders = [f"{way}{self._count + number}" for number in range(size)]
        self.large_files += is_large
        self._count += len(orders)
        self.given[partner, way] += orders
        rows = [f"{order},{partner}\n" for order in [*orders, f"DRAFT{self._count}"]]
        if way == "T":
            self._table += rows
            self._save("table.csv", "".join(["po,partner\n", *self._table]))
        elif way == "R":
            self._save(f"in/rows/{self._count:09}.csv", "".join(["po,partner\n", *rows]))
        elif way == "E":
            self._save(f"in/edi/{self._count:09}.edi", self._interchange("ERP", "HUB", partner, orders))
        else:
            self.groups[partner].append(str(self._count))
            text = self._interchange(partner, "MYCO", "MYCO", orders)
            if way == "A":
                self._as2.waiting.append((self._count, text))
            else:
                self._save(f"in/edi/{self._count:09}.edi", text)

    def _interchange(self, sender: str, receiver: str, group_receiver: str, orders: list[str]) -> str:
        number = f"{self._count:09}"
        sets = (
            f"ST*850*{at:04}~BEG*00*SA*{order}**20270102~PO1*1*1*EA*1~SE*4*{at:04}~"
            for at, order in enumerate(orders, 1)
        )
        return (
            f"ISA*00*{'':10}*00*{'':10}*ZZ*{sender:15}*ZZ*{receiver:15}*270104*1530*U*00401*{number}*0*P*>~"
            f"GS*PO*{sender}*{group_receiver}*20270104*1530*{self._count}*X*004010~"
            f"{''.join(sets)}GE*{len(orders)}*{self._count}~IEA*1*{number}~"
        )

    def _save(self, name: str, text: str) -> None:
        (saving := self._root / ".saving").write_text(text)
        saving.replace(self._root / name)


class Partners:
    """They and the ERP take each file as it appears, so nothing in a folder tells a worker what has gone."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.files: defaultdict[str, list[str]] = defaultdict(list)
        self.row_files: list[tuple[int, str, list[dict[str, str]]]] = []

    def collect(self) -> None:
        # A listing can miss a file that came before one that it shows. A second one cannot.
        highest: dict[str, int] = dict(self._list())
        for partner, number in self._list():
            if number <= highest.get(partner, 0):
                path = self._folder / f"{partner}-{number}.edi"
                self.files[partner].append(path.read_text())
                path.unlink()
        for path in self._folder.with_name("erp").glob("*.csv"):
            table, number = path.stem.split("-")
            self.row_files.append((int(number), table, list(csv.DictReader(path.read_text().splitlines()))))
            path.unlink()

    def rows(self, table: str, partner: str) -> list[dict[str, str]]:
        files = sorted((each for each in self.row_files if each[1] == table), key=lambda each: each[0])
        return [row for _, _, rows in files for row in rows if row["partner"] == partner]

    def count(self) -> int:
        return sum(len(self.files[partner]) for partner in PARTNERS)

    def _list(self) -> list[tuple[str, int]]:
        names = (path.stem.split("-") for path in self._folder.glob("*.edi"))
        return sorted((partner, int(number)) for partner, number in names)


def judge(supplier: Supplier, partners: Partners) -> Counter[str]:
    faults = Counter(lost=0, doubled=0, reordered=0, renumbered=0, torn=0, excluded=0, unacknowledged=0)
    for partner in PARTNERS:
        files = partners.files[partner]
        for expected, text in enumerate(files, 1):
            faults["torn"] += not text.endswith(f"IEA*1*{text[90:99]}~")
            faults["renumbered"] += text[90:99] != f"{expected:09}" or f"*{expected}*X*004010~" not in text
        orders = re.findall(r"BEG\*00\*SA\*(\w+)", "".join(files))
        faults["excluded"] += sum(order.startswith("DRAFT") for order in orders)
        faults["doubled"] += sum(order.startswith(("I", "A")) for order in orders)
        received, lines = partners.rows("orders", partner), partners.rows("lines", partner)
        faults["torn"] += [row["document_id"] for row in received] != [row["document_id"] for row in lines]
        orders += [row["po"] for row in received]
        sent, answered = Counter(supplier.groups[partner]), Counter(re.findall(r"AK1\*PO\*(\d+)", "".join(files)))
        faults["unacknowledged"] += (sent - answered).total()
        faults["doubled"] += (answered - sent).total()
        for way in WAYS:
            given, got = supplier.given[partner, way], [order for order in orders if order.startswith(way)]
            faults["lost"] += len(set(given) - set(got))
            faults["doubled"] += len(got) - len(set(got) & set(given))
            faults["reordered"] += sum(int(a[1:]) > int(b[1:]) for a, b in pairwise(got))
    return faults


@contextmanager
def receiving_as2(workspace: Workspace) -> Iterator[int]:
    """Yields the port."""
    with listening(workspace, Tokens.from_environment(), threading.Event(), as2_only=True) as url:
        yield int(url.rpartition(":")[2])


def work(root: Path, slot: int, ports: MutableSequence[int], ready: Semaphore) -> None:
    """An error that the product explains is retried, as by cron. Any other ends the worker, and is counted."""
    tempfile.tempdir, serves = str(root / "scratch"), slot > 0
    logging.disable()
    with Workspace(root) as workspace, receiving_as2(workspace) if serves else nullcontext(0) as ports[slot]:
        while True:
            try:
                workspace.runtime.pipeline()
                ready.release()
                workspace.serve() if serves else workspace.run()
            except EdibatchError:
                time.sleep(0.1)


class Chaos:
    def __init__(self, root: Path, server: Cluster | None, partners: Partners, kills: int, life: float) -> None:
        self._life = life
        self._root, self._server, self._partners, self._kills = root, server, partners, kills
        self._guard, self._pausing = threading.Lock(), threading.Lock()
        self.done: Counter[str] = Counter()
        self.ports = processes.RawArray("i", 3)

    def torment(self, slot: int, chance: random.Random) -> None:
        """One worker's lives."""
        while number := self._next_kill():
            ready = processes.Semaphore(0)
            worker = processes.Process(target=work, args=(self._root, slot, self.ports, ready))
            with self._guard:  # Starting one process polls the others, which is not safe beside a join.
                worker.start()
            try:
                ready.acquire(timeout=60)
                time.sleep(chance.uniform(0, self._life))
                if number % KILLS_PER_PAUSE == KILLS_PER_PAUSE // 2:
                    self._pause(worker.pid)
                elif self._server and number % KILLS_PER_CRASH == 0:
                    self._crash(self._server)
            finally:
                self.ports[slot] = 0
                worker.kill()
                with self._guard:
                    worker.join()
                    killed = worker.exitcode == -signal.SIGKILL
                    self.done["kills" if killed else f"workers that ended by themselves with {worker.exitcode}"] += 1

    def _next_kill(self) -> int:
        with self._guard:
            self._kills -= 1
            if self._kills > 0 and self._kills % 100 == 0:
                print(f"{self._kills} kills to go, {self._partners.count():,} files so far", file=sys.stderr)
            return max(self._kills + 1, 0)

    def _pause(self, pid: int) -> None:
        with self._pausing:
            os.kill(pid, signal.SIGSTOP)
            time.sleep(PAUSE_SECONDS / 2)
            before = self._partners.count()
            time.sleep(PAUSE_SECONDS / 2)
            self.done.update({"pauses": 1, "pauses in which the others went on": self._partners.count() > before})
            os.kill(pid, signal.SIGCONT)
        time.sleep(2)  # Time to do harm.

    def _crash(self, server: Cluster) -> None:
        with self._pausing:
            server.crash()
            server.start()
        self.done["PostgreSQL crashes"] += 1
        time.sleep(2)


def soak(root: Path, server: Cluster | None, kills: int, seed: int, life: float) -> bool:
    write_workspace(root, server and server.new_database())
    partners = Partners(root / "out")
    chaos, started = Chaos(root, server, partners, kills, life), time.monotonic()
    as2, ended = As2Partner(chaos.ports), threading.Event()
    supplier = Supplier(root, random.Random(seed), as2)
    editor, chance = Editor(root, random.Random(seed)), random.Random(f"{seed} edits")
    with ThreadPoolExecutor() as pool, ExitStack() as ending:
        ending.callback(ended.set)
        lives = [pool.submit(chaos.torment, number, random.Random(f"{seed} {number}")) for number in range(3)]
        posting = pool.submit(as2.keep_posting, ended)
        while not all(each.done() for each in lives):
            # An endless backlog would keep every worker from releasing.
            if len(list(root.glob("in/*/*.*"))) + len(as2.waiting) < 10:
                supplier.supply()
            if chance.randrange(SUPPLIES_PER_EDIT) == 0:
                editor.edit()
            for _ in range(25):
                partners.collect()
                time.sleep(0.01)
        ended.set()
        for each in (*lives, posting):
            each.result()
    during = partners.count()
    with Workspace(root) as workspace, receiving_as2(workspace) as port:
        as2.post_all(port)
        attention = workspace.run(flush=True).attention
        problems = [*attention, *workspace.verify().problems]
    partners.collect()
    faults = judge(supplier, partners)
    figures = {
        "seconds": round(time.monotonic() - started),
        **chaos.done,
        **as2.done,
        "edits": editor.edits,
        "files of thousands": supplier.large_files,
        "documents": sum(map(len, supplier.given.values())),
        "interchanges": partners.count(),
        "interchanges before the last, calm pass": during,
        **faults,
        "problems in the ledger": len(problems),
    }
    print(*(f"{count:>9,}  {what}" for what, count in figures.items()), sep="\n")
    print(*(problem.describe() for problem in problems), sep="\n")
    return not (faults.total() or problems) and chaos.done["kills"] == kills and during > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--store", choices=["postgresql", "sqlite"], default="postgresql")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--life", type=float, default=1.5, help="A worker's longest life. Raise it on a busy machine.")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="edibatch-soak-") as folder,
        cluster() if options.store == "postgresql" else nullcontext() as server,
    ):
        sys.exit(0 if soak(Path(folder), server, options.kills, options.seed, options.life) else 1)


if __name__ == "__main__":
    main()
