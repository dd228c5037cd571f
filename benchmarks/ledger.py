"""Times the ledger: `ledger.py [stores] [history] [partners] [--scale 0.1] [--repeat 3]`.

Each figure is the median wall time of a new process. PostgreSQL runs on this machine, with its default settings.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import run
import yaml
from cluster import cluster
from sqlalchemy import insert, literal, select, true, update
from workloads import Workload

from edibatch import Workspace
from edibatch.ledger.sql import Text
from edibatch.ledger.tables import copies, counters, deliveries, groups, interchanges

SEED = 1000
"""The orders of the real ledger that `history` grows. They make one interchange."""


def empty_ledger(folder, server):
    run.reset(folder)
    settings = yaml.safe_load((file := folder / "edibatch.yaml").read_text())
    settings.pop("store", None)
    file.write_text(yaml.safe_dump(settings | ({"store": server.new_database()} if server else {})))


def flush(workload, server):
    folder = run.workspace(workload)
    timing = run.edibatch(folder, "run", "--flush", before=lambda: empty_ledger(folder, server))
    with Workspace(folder) as workspace:
        found = workspace.verify()
    assert (found.documents, found.problems) == (workload.orders, ()) and run.output_bytes(workload)
    return timing


def stores(server):
    workload = run.orders(300_000)
    run.report(f"{workload.orders:,} orders on PostgreSQL", flush(workload, server), flush(workload, None), "SQLite")


def partners(server):
    many, one = run.orders(300_000, partners=1000), run.orders(300_000)
    for name, store in (("SQLite", None), ("PostgreSQL", server)):
        what = f"{many.orders:,} orders for 1,000 partners, {name}"
        run.report(what, flush(many, store), flush(one, store), "one partner")


def history(server):
    documents = run.orders(10_000_000).orders
    for name, store in (("SQLite", None), ("PostgreSQL", server)):
        flush(Workload(SEED), store)
        folder = run.workspace(Workload(SEED))
        small = shutil.copytree(folder, run.scratch / name)
        empty_ledger(small, store)
        with Workspace(small) as workspace:
            workspace.run(flush=True)
        grow(folder, documents // SEED)
        for command in (["run"], ["status"], ["trace", "500"]):
            what = f"`{' '.join(command)}` with {documents:,} documents, {name}"
            run.report(what, run.edibatch(folder, *command), run.edibatch(small, *command), f"{SEED:,}")
        run.report(f"`verify` with {documents:,} documents, {name}", run.edibatch(folder, "verify"))


def grow(folder, times):
    """Repeats the ledger's one interchange by SQL, under new keys and numbers and without bodies, as after a purge."""
    counting = select(literal(1).label("n")).cte(recursive=True)
    counting = counting.union_all(select(counting.c.n + 1).where(counting.c.n < times - 1))
    n = counting.c.n
    numbered = {"id": n + 1, "number": n + 1, "control_number": (n + 1).cast(Text)}
    key = n.cast(Text) + "-" + copies.c.key
    changes = {
        interchanges: {**numbered, "sequence": n + 1},
        groups: {**numbered, "interchange_id": n + 1},
        deliveries: {"id": n + 1, "interchange_id": n + 1},
        copies: {"id": copies.c.id + n * SEED, "key": key, "group_id": n + 1, "pack_id": None},
    }
    with Workspace(folder) as workspace, workspace.runtime.ledger().write() as connection:
        for table, changed in changes.items():
            rows = select(*(changed.get(each.name, each) for each in table.c)).select_from(counting.join(table, true()))
            connection.execute(insert(table).from_select(table.c.keys(), rows))
        connection.execute(update(counters).values(next=times + 1))


if __name__ == "__main__":
    cases = {each.__name__: each for each in (stores, partners, history)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(cases)}; history needs 5 GB of disk")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--repeat", type=int, default=3)
    run.options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, cluster() as started:
        run.scratch = Path(scratch)
        print("| what | time | peak memory | ratio |\n|---|---|---|---|")
        for case in run.options.cases or cases:
            cases[case](started)
