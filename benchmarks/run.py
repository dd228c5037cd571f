"""Times whole commands against the plain script: `run.py [CASE...] [--scale 0.1] [--repeat 3]`.

Each figure is the median wall time of a new process, and each ratio is to the yardstick timed in the same run.
"""

import argparse
import compileall
import csv
import itertools
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import yaml
from workloads import Workload, write_receiver

HERE = Path(__file__).parent
LIBRARIES = (
    "import click, cronsim, duckdb, pydantic.fields, pydantic.main, sqlalchemy.dialects.sqlite, sqlite3, "
    "xxhash, yaml, zstandard"
)
CASES = {}


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def case(function):
    CASES[function.__name__.replace("_", "-")] = function
    return function


def timed(*arguments, before=None):
    """Of Python with these arguments. `before` prepares each repeat, and is not timed."""
    found = []
    for _ in range(options.repeat):
        if before:
            before()
        os.sync()
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        found.append(Timing(time.perf_counter() - start, usage.ru_maxrss / 1024))
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"failed: {arguments}")
    return Timing(statistics.median(each.seconds for each in found), max(each.megabytes for each in found))


def edibatch(folder, *arguments, before=None):
    return timed("-m", "edibatch", "-C", folder, *arguments, before=before)


def reset(folder):
    for name in (".edibatch", "out"):
        shutil.rmtree(folder / name, ignore_errors=True)
    (folder / "ledger.id").unlink(missing_ok=True)


def orders(count, **variety):
    return Workload(max(1, round(count * options.scale)), **variety)


@cache
def workspace(workload):
    """Written by a process of its own: a child's peak memory starts from its parent's."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    program = f"from pathlib import Path; from workloads import Workload; {workload!r}.write(Path({str(folder)!r}))"
    subprocess.run([sys.executable, "-c", program], cwd=HERE, check=True)
    return folder


def plain(workload, writer=None):
    """Timed afresh beside each figure, since a shared machine's speed drifts."""
    folder, out = workspace(replace(workload, shuffled=False, partners=1, bad_one_in=0)), scratch / "plain"
    clear = lambda: shutil.rmtree(out, ignore_errors=True)  # noqa: E731
    return timed(HERE / "writers.py", writer or workload.kind, folder, out, before=clear)


@cache
def flush(workload):
    folder = workspace(workload)
    timing = edibatch(folder, "run", "--flush", before=lambda: reset(folder))
    if not output_bytes(workload):
        sys.exit(f"nothing was sent for {workload}")
    return timing


def output_bytes(workload):
    return sum(path.stat().st_size for path in (workspace(workload) / "out").glob("*.edi"))


@cache
def one_file(workload):
    """What a run sent, as one file."""
    flush(workload)
    with (path := workspace(workload) / "all.edi").open("wb") as whole:
        for part in sorted((workspace(workload) / "out").glob("*.edi")):
            whole.write(part.read_bytes())
    return path


def edited(workload, change):
    """A copy of a workspace with other settings."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    shutil.copytree(workspace(workload) / "maps", folder / "maps")
    settings = yaml.safe_load((workspace(workload) / "edibatch.yaml").read_text())
    change(settings, folder)
    (folder / "edibatch.yaml").write_text(yaml.safe_dump(settings))
    return folder


def report(what, timing, yardstick=None, against="plain"):
    ratio = f"{timing.seconds / yardstick.seconds:.2f} x {against} ({yardstick.seconds:.2f} s)" if yardstick else ""
    print(f"| {what} | {timing.seconds:.2f} s | {timing.megabytes:.0f} MB | {ratio} |", flush=True)


def report_run(what, workload):
    report(f"`run --flush`, {workload.orders:,} {what}", flush(workload), plain(workload))


@case
def x12():
    report_run("orders, X12", orders(1_000_000))


@case
def edifact():
    report_run("orders, EDIFACT", orders(1_000_000, kind="edifact"))


@case
def claims():
    """Per byte of output, since a claim is longer than an order."""
    combined, single = orders(300_000, kind="837"), orders(300_000)
    timing, yardstick = flush(combined), flush(single)
    yardstick = yardstick._replace(seconds=yardstick.seconds * output_bytes(combined) / output_bytes(single))
    report(f"`run --flush`, {combined.orders:,} claims, 5,000 to a set", timing, yardstick, "as many bytes of 850s")


def copied(workload, name="main", change=lambda text: text):
    """A copy of a workspace without its ledger, with its map's text changed and saved under a name."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    shutil.copytree(workspace(workload), folder, dirs_exist_ok=True)
    reset(folder)
    (folder / f"maps/{name}.yaml").write_text(change((folder / "maps/main.yaml").read_text()))
    return folder


def flush_folder(folder):
    return edibatch(folder, "run", "--flush", before=lambda: reset(folder))


def add_orders(numbers, add):
    """Calls `add` with the name of a source and a row, for ten orders that are not there yet."""
    for _ in range(10):
        number = next(numbers)
        add("orders", [number, "acme", f"PO{number}", "2026-01-01", "A", "B", "Dayton", "OH", "45402"])
        add("lines", [number, 1, 1, "EA", "1.00", "012345678905", "seal"])


@case
def unique():
    workload = orders(300_000, kind="856")
    checked = copied(workload, change=lambda text: text.replace("{gs1(carton)}", "{unique('sscc', gs1(carton))}"))
    report(
        f"ship notices of {workload.orders:,} orders, with `unique`", flush_folder(checked), flush(workload), "without"
    )


@case
def after():
    workload = orders(300_000)
    second = lambda text: text.replace("name: main", "name: second")  # noqa: E731
    apart = copied(workload, "second", second)
    in_turn = copied(workload, "second", lambda text: second(text) + "after: {map: main}\n")
    report(
        f"two maps of {workload.orders:,} orders, with `after`", flush_folder(in_turn), flush_folder(apart), "without"
    )


@case
def ten_more():
    workload, numbers = orders(300_000), itertools.count(10**8)
    flush_folder(folder := copied(workload))

    def append(source, row):
        with (folder / f"{source}.csv").open("a", newline="") as file:
            csv.writer(file).writerow(row)

    timing = edibatch(folder, "run", "--flush", before=lambda: add_orders(numbers, append))
    report(f"ten orders added to {workload.orders:,} that were sent", timing, plain(workload))


@case
def since():
    workload, numbers = orders(300_000), itertools.count(10**8)
    folder = copied(
        workload, change=lambda text: text.replace("  match: order_id", "  match: order_id\n  order_by: line_no")
    )
    settings = yaml.safe_load((folder / "edibatch.yaml").read_text())
    with closing(sqlite3.connect(folder / "erp.db", isolation_level=None)) as erp:

        def insert(source, row):
            erp.execute(f"insert into {source} values ({', '.join('?' * len(row))})", row)

        erp.execute("begin")
        for source in ("orders", "lines"):
            with (folder / f"{source}.csv").open(newline="") as file:
                rows = csv.reader(file)
                erp.execute(f"create table {source} ({', '.join(f'{name} text' for name in next(rows))})")
                for row in rows:
                    insert(source, row)
            erp.execute(f"create index {source}_order on {source} (order_id)")
            settings["sources"][source] = {"database": "sqlite:///erp.db", "query": f"select rowid n, * from {source}"}
        erp.execute("commit")
        settings["sources"]["orders"] |= {"since": "n", "overlap": 10}
        (folder / "edibatch.yaml").write_text(yaml.safe_dump(settings))
        subprocess.run(
            [sys.executable, "-m", "edibatch", "-C", folder, "run", "--flush"], check=True, capture_output=True
        )
        clean = edibatch(folder, "run", "--flush", before=lambda: add_orders(numbers, insert))
        insert("orders", [next(numbers), "acme", "PO", "soon", "A", "B", "Dayton", "OH", "45402"])
        timing = edibatch(folder, "run", "--flush", before=lambda: add_orders(numbers, insert))
    report(f"a `since` pass over {workload.orders:,} orders, one of them suspended", timing, clean, "none suspended")


@case
def sizes():
    for count in (1000, 100_000):
        report_run("orders, X12", Workload(count))


@case
def from_python():
    """With the caller's garbage collector and thread switching, which the command sets for itself."""
    for workload in (Workload(1), Workload(1000), Workload(100_000), orders(1_000_000)):
        command, folder = flush(workload), workspace(workload)
        program = f"import edibatch; edibatch.Workspace({str(folder)!r}).run(flush=True)"
        timing = timed("-c", program, before=partial(reset, folder))
        report(f"`Workspace.run(flush=True)`, {workload.orders:,} in a new process", timing, command, "the command")


@case
def accents():
    report_run("orders, EDIFACT with accents", orders(300_000, kind="edifact", accents=True))


@case
def shuffled():
    report_run("orders, lines shuffled", workload := orders(300_000, shuffled=True))
    folder = workspace(workload)
    report("that again, with nothing new", edibatch(folder, "run", "--flush"), plain(workload))
    report("`status` on that ledger", edibatch(folder, "status"), plain(workload))

    def add_empty_row():
        with (folder / "orders.csv").open("a") as file:
            file.write("\n")

    report("that again, after the file has changed", edibatch(folder, "run", before=add_empty_row), plain(workload))


@case
def render():
    workload = orders(300_000)
    timing = edibatch(workspace(workload), "render", "main", "-o", scratch / "rendered")
    report(f"`render`, {workload.orders:,}", timing, plain(workload))


@case
def validate():
    workload = orders(300_000)
    clean = edibatch(scratch, "validate", one_file(workload))
    report(f"`validate`, {workload.orders:,}", clean, plain(workload))
    with one_file(workload).open("rb") as good, (bad := scratch / "bad.edi").open("wb") as spoiled:
        while block := good.read(1 << 22):
            spoiled.write(block.replace(b"0**2026", b"0**20X6"))
    report("`validate`, one bad document in ten", edibatch(scratch, "validate", bad), clean, "clean")


@case
def rebatch():
    def take_from_inbox(settings, folder):
        shutil.rmtree(folder / "maps")
        settings.update(sources={}, inboxes={"erp": {"from": "in", "properties": {"partner": "acme"}}})

    workload = orders(300_000)
    folder = edited(workload, take_from_inbox)

    def drop():
        reset(folder)
        (folder / "in").mkdir(exist_ok=True)
        os.link(one_file(workload), folder / "in/all.edi")

    timing = edibatch(folder, "run", "--flush", before=drop)
    report(f"re-batching {workload.orders:,} documents from one file", timing, plain(workload))


def take_in(folder, files, ledger=None):
    """Times a pass over an inbox with these files, which starts from a copy of the `ledger` folder or from none."""

    def drop():
        reset(folder)
        if ledger:
            shutil.copytree(ledger, folder / ".edibatch")
        shutil.rmtree(folder / "in", ignore_errors=True)
        shutil.copytree(files, folder / "in", ignore=shutil.ignore_patterns("erp"))

    return edibatch(folder, "run", before=drop)


@cache
def receiver_of(workload):
    write_receiver(folder := Path(tempfile.mkdtemp(dir=scratch)))
    return folder


def received(workload):
    """Takes in the files that a run sent."""
    flush(workload)
    timing = take_in(receiver_of(workload), workspace(workload) / "out")
    if not any(receiver_of(workload).glob("out/erp/lines-*.csv")):
        sys.exit(f"no rows were made of {workload}")
    return timing


@case
def small_files():
    """The whole cycle, with one order to an interchange."""
    workload = orders(5000, batch=1)
    report(f"sending {workload.orders:,} orders, each in a file", flush(workload))
    report("receiving those files, and sending a 997 for each", received(workload))
    shutil.copytree(workspace(workload), folder := scratch / "answered")
    with (folder / "edibatch.yaml").open("a") as settings:
        settings.write("inboxes: {edi: {from: in}}\n")
    report("reading those 997s", take_in(folder, receiver_of(workload) / "out", workspace(workload) / ".edibatch"))
    with closing(sqlite3.connect(folder / ".edibatch/ledger.db")) as ledger:
        if ledger.execute("select count(*) from copies where state != 'accepted'").fetchone() != (0,):
            sys.exit("not every order was acknowledged")


@case
def receive():
    for what, workload in {"orders": orders(300_000), "varied orders": orders(100_000, kind="varied")}.items():
        timing = received(workload)
        yardstick = timed(HERE / "reader.py", workspace(workload) / "out", scratch / "read")
        report(f"receiving {workload.orders:,} {what}, to 997s and CSV files", timing, yardstick, "plain reading")
    short, long = Workload(1, lines=10_000), Workload(1, lines=100_000)
    report("receiving one order of 100,000 lines", received(long), received(short), "one of 10,000")


@case
def variety():
    base = orders(300_000)
    for what, workload in {
        "one bad row in ten": replace(base, bad_one_in=10),
        "1,000 partners": replace(base, partners=1000),
    }.items():
        report(f"`run --flush`, {base.orders:,} orders, {what}", flush(workload), flush(base), "the usual")
    notices = replace(base, kind="856", shuffled=True)
    timing = flush(notices)
    per_byte = Timing(flush(base).seconds * output_bytes(notices) / output_bytes(base), 0)
    report("four-level 856s from shuffled rows", timing, per_byte, "as many bytes of 850s")


@case
def parquet():
    def convert(settings, folder):
        for name in settings["sources"]:
            rows = f"FROM read_csv('{workspace(base) / name}.csv', all_varchar = true)"
            program = f'import duckdb; duckdb.sql("""COPY ({rows}) TO \'{folder / name}.parquet\'""")'
            subprocess.run([sys.executable, "-c", program], check=True)
            settings["sources"][name] = f"{name}.parquet"

    folder = edited(base := orders(300_000), convert)
    timing = edibatch(folder, "run", "--flush", before=lambda: reset(folder))
    report(f"`run --flush`, {base.orders:,} orders from Parquet", timing, flush(base), "CSV")


@case
def long_document():
    short, long = Workload(1, lines=10_000), Workload(1, lines=100_000)
    report("one order of 100,000 lines", flush(long), flush(short), "one of 10,000")


@case
def start():
    report("`--help`", timed("-m", "edibatch", "--help"), timed("-c", "pass"), "bare Python")
    report("`run --flush`, one order", flush(Workload(1)), timed("-c", LIBRARIES), "importing its libraries")


@case
def peers():
    for writer, kind in (("pyx12", "x12"), ("pydifact", "edifact")):
        workload = orders(100_000, kind=kind)
        report(f"{writer}'s writer, {workload.orders:,} orders", plain(workload, writer), plain(workload))


@case
def huge():
    workload, tenth = orders(10_000_000), flush(orders(1_000_000))
    ten_runs = Timing(tenth.seconds * 10, 0)
    report(f"`run --flush`, {workload.orders:,} orders", flush(workload), ten_runs, "ten runs of a tenth")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", help=f"of {', '.join(CASES)}; by default all but huge, which needs 20 GB of disk"
    )
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    compileall.compile_dir(HERE.parent / "src", quiet=1)  # As pip does when it installs.
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        print("| what | time | peak memory | ratio |\n|---|---|---|---|")
        for each in options.cases or [each for each in CASES if each != "huge"]:
            CASES[each]()
