"""Times `serve` over HTTP: `serving.py [CASE...] [--documents 1000000] [--sizes 1 1000 100000] [--seconds 5]`.

The server is a process of its own, as a user would start it. Exits with 1 if a target is missed.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import NamedTuple

from edibatch import Workspace
from edibatch.core.limits import REQUEST_BYTES

TOKEN = "benchmark"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}
CLIENTS = 32
SETTINGS = """
partners:
  acme: {standard: x12, sender: {qualifier: ZZ, id: MYCO}, receiver: {qualifier: ZZ, id: ACME}}
  rare: {standard: x12, sender: {qualifier: ZZ, id: MYCO}, receiver: {qualifier: ZZ, id: RARE}}
batches:
  orders: {partner: acme, release: {documents: %d}}
  rare-orders: {partner: rare}
ports:
  out: {to: out, filter: "true"}
"""
INBOUND_MAP = """
name: customer-order
direction: inbound
standard: x12
type: 850
into: orders
key: po
segments:
  - BEG*00*SA*{po}**{ccyymmdd(ordered)}
  - into: lines
    segment: PO1*{line}*{num(qty)}*EA*{num(price)}**VN*{sku}
"""
EMPTY = """
import socket, uvicorn, fastapi
app = fastapi.FastAPI()
@app.post("/api/documents")
async def nothing():
    return {}
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
"""
PAGES = [
    "/",
    "/documents",
    "/documents?before=500",
    "/documents?key=none",
    "/documents?key=*none*",
    "/documents?key=P1-7",
    "/documents?reference=none",
    "/references/P1-7",
    "/references/none",
    "/api/documents?reference=P1-7",
    "/documents?direction=inbound",
    "/documents?direction=inbound&partner=rare",
    "/documents?cause=none",
    "/interchanges/received",
    "/interchanges/received?partner=rare",
    "/documents?partner=rare",
    "/documents?batch=rare-orders",
    "/documents?type=810",
    *(
        f"/documents?state={state}"
        for state in ("waiting", "suspended", "released", "delivered", "accepted", "received")
    ),
    "/documents?control_number=1",
    "/documents?until=2020-01-01",
    "/documents/1",
    "/documents/1007",
    "/suspended",
    "/interchanges",
    "/interchanges/1",
    "/interchanges?stage=undelivered",
    "/documents?state=rejected&unresolved=true",
    "/documents?event_id=1",
    "/partners",
    "/partners/acme",
    "/partners/rare",
    "/audit",
    "/audit?action=resend",
    "/audit?text=none",
    "/audit?text=P1-7",
    "/audit?actor=none",
    "/audit?until=2020-01-01",
    "/api",
    "/api/status",
    "/metrics",
]
STATES = ("delivered", "waiting", "suspended", "received", "no-port")
"""A ledger is filled with documents in each. Those of the last are received, and no port takes their rows."""
INBOUND_STATES = ("received", "no-port")


def interchange(number, documents=1, date="20270102", ids=("ERP", "HUB")):
    lines = "".join(f"PO1*{line}*{line * 6}*EA*3.5**VN*SKU-{line}~" for line in (1, 2, 3))
    sets = "".join(
        f"ST*850*{each:04}~BEG*00*SA*P{number}-{each}**{date}~N1*ST*Store 12~{lines}CTT*3~SE*8*{each:04}~"
        for each in range(1, documents + 1)
    )
    return enveloped(sets, documents, number, "PO", *ids)


def enveloped(sets, documents, number, functional_id, sender, receiver):
    return (
        f"ISA*00*{'':10}*00*{'':10}*ZZ*{sender:15}*ZZ*{receiver:15}*270104*1530*U*00401*{number:09}*0*P*>~"
        f"GS*{functional_id}*{sender}*{receiver}*20270104*1530*{number}*X*004010~"
        f"{sets}GE*{documents}*{number}~IEA*1*{number:09}~"
    ).encode()


@contextmanager
def workspace(documents):
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "edibatch.yaml").write_text(SETTINGS % documents)
        yield Path(scratch)


@dataclass
class Served:
    port: int
    pid: int

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port))

    def megabytes(self):
        """Its peak so far, as Linux tells it."""
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1]) / 1024

    def processor_seconds(self):
        """Of all its threads so far, to a hundredth of a second."""
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def server(*arguments):
    environment = {**os.environ, "EDIBATCH_TOKEN": TOKEN}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as process:
        try:
            yield Served(int(process.stdout.readline().rpartition(b":")[2]), process.pid)
        finally:
            process.terminate()


def serve(root):
    return server("-m", "edibatch", "-C", root, "serve", "--port", 0)


def ask(connection, method, path, body=None, status=200):
    connection.request(method, path, body, HEADERS)
    response = connection.getresponse()
    response.read()
    if response.status != status:
        sys.exit(f"{method} {path} was answered with {response.status}")


def latency():
    """From the start of a post to the file's being there, for a batch with `documents: 1`."""
    times = []
    with workspace(1) as root, serve(root) as served, served.connect() as connection:
        for number in range(1, 201):
            start = time.perf_counter()
            ask(connection, "POST", "/api/documents?partner=acme", interchange(number))
            while not (root / "out" / f"acme-{number}.edi").exists():
                time.sleep(0.0005)
            times.append(1000 * (time.perf_counter() - start))
    median = statistics.median(times)
    print(f"post to file: median {median:.1f} ms, 95th percentile {statistics.quantiles(times, n=20)[-1]:.1f} ms")
    return median <= 50


async def post_for(port, seconds, numbers):
    """Returns how many were answered. The client is bare, so that the servers and not it are measured."""

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        done = 0
        while time.perf_counter() < end:
            body = interchange(next(numbers))
            head = f"POST /api/documents?partner=acme HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            answer = await reader.readuntil(b"\r\n\r\n")
            assert answer.startswith(b"HTTP/1.1 200"), answer
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1]))
            done += 1
        writer.close()
        return done

    end = time.perf_counter() + seconds
    return sum(await asyncio.gather(*(client() for _ in range(CLIENTS))))


def throughput():
    """In turns, so that both servers see the same machine. The first turn warms them up."""
    numbers, posted, rates = count(1), {}, {}
    with workspace(1000) as root:
        with server("-c", EMPTY) as empty, serve(root) as ours:
            for port in [empty.port, ours.port] * 4:
                start = time.perf_counter()
                done = asyncio.run(post_for(port, options.seconds, numbers))
                rates.setdefault(port, []).append(done / (time.perf_counter() - start))
                posted[port] = posted.get(port, 0) + done
        with Workspace(root) as opened:
            assert sum(each.state != "suspended" for each in opened.iter_documents()) == posted[ours.port]
    durable, yardstick = (statistics.median(rates[each.port][1:]) for each in (ours, empty))
    print(
        f"{CLIENTS} clients: {durable:,.0f} documents/s, empty endpoint {yardstick:,.0f}/s: {durable / yardstick:.2f}"
    )
    return durable >= yardstick / 4


def fill(root, state):
    """One interchange goes in any case, so that there is one to look at."""
    file, step = root / "orders.edi", min(options.documents, 50_000)
    if state in INBOUND_STATES:
        (root / "maps").mkdir()
        (root / "maps/customer-order.yaml").write_text(INBOUND_MAP)
    if state == "received":
        with (root / "edibatch.yaml").open("a") as settings:
            settings.write("  erp: {map: customer-order, to: erp}\n")
    with Workspace(root) as opened:
        file.write_bytes(interchange(999_999, 1000))
        opened.submit(file, set={"partner": "acme"})
        opened.run()
        if state == "waiting":
            (root / "edibatch.yaml").write_text(SETTINGS.replace(", release: {documents: %d}", ""))
        for number in range(1, options.documents // step + 1):
            if state in INBOUND_STATES:
                file.write_bytes(interchange(number, step, ids=("ACME", "MYCO")))
                opened.submit(file)
            else:
                file.write_bytes(interchange(number, step, "20270231" if state == "suspended" else "20270102"))
                opened.submit(file, set={"partner": "acme"})
        opened.run()


@contextmanager
def filled(state):
    """A workspace full of documents in this state. One that is under `--keep` is made only once."""
    kept = options.keep and options.keep / f"{state}-{options.documents}"
    with workspace(1000) as root:
        if not (kept and kept.exists()):
            fill(root, state)
            if kept:
                shutil.copytree(root, kept)
        yield kept or root


def time_pages(served, paths):
    clock, times = served.processor_seconds if options.processor_time else time.perf_counter, {}
    with served.connect() as connection:
        for path in paths * 5:
            start = clock()
            ask(connection, "GET", path)
            times.setdefault(path, []).append(1000 * (clock() - start))
    return {path: statistics.median(each) for path, each in times.items()}


def pages():
    """Searches that find nothing are among them, since those read the most."""
    medians = {}
    for state in STATES:
        own_pages = ["/interchanges/received/1"] if state in INBOUND_STATES else []
        with filled(state) as root, serve(root) as served:
            medians[state] = time_pages(served, PAGES + own_pages)
    print(f"{f'median ms, {options.documents:,} documents':<44}", *(f"{state:>10}" for state in medians))
    for path in dict.fromkeys(path for each in medians.values() for path in each):
        print(f"{path:<44}", *(f"{each[path]:>10.0f}" if path in each else " " * 10 for each in medians.values()))
    return all(median <= 200 for each in medians.values() for median in each.values())


class Step(NamedTuple):
    what: str
    command: list
    request: str
    body: Path | dict | None = None


def steps(root, size):
    """A life of `size` documents, and of as many faulty ones. The 997 answers each document by its number."""
    good, faulty, answer = (root / name for name in ("good.edi", "faulty.edi", "997.edi"))
    good.write_bytes(interchange(1, size))
    faulty.write_bytes(interchange(2, size, "20270231"))
    answers = "".join(f"AK2*850*{each:04}~AK5*A~" for each in range(1, size + 1))
    whole = f"ST*997*0001~AK1*PO*1~{answers}AK9*A*{size}*{size}*{size}~SE*{2 * size + 4}*0001~"
    answer.write_bytes(enveloped(whole, 1, 1, "FA", "ACME", "MYCO"))
    to_acme, post = ["--set", "partner=acme"], "POST /api/documents?partner=acme"
    renumber = {"control_number": 1, "renumber": True}
    return [
        Step("`submit`", ["submit", good, *to_acme], post, good),
        Step("`status`", ["status"], "GET /api/status"),
        Step("list all", ["documents", "--json"], "GET /api/documents.csv"),
        Step("`release`", ["release", "orders"], "POST /api/batches/orders/release"),
        Step("their 997", ["submit", answer], "POST /api/documents", answer),
        Step("`resend --renumber`", ["resend", 1, "--renumber"], "POST /api/resend", renumber),
        Step("`submit`, all faulty", ["submit", faulty, *to_acme], post, faulty),
        Step("`resume --all`", ["resume", "--all"], "POST /api/resume", {"all": True}),
        Step("`discard --all`", ["discard", "--all"], "POST /api/discard", {"all": True}),
        Step("`purge`", ["purge", "--before", "2999-01-01"], "POST /api/purge", {"before": "2999-01-01"}),
    ]


def by_command(root, size):
    for step in steps(root, size):
        line = [sys.executable, "-m", "edibatch", "-C", root, *map(str, step.command)]
        start = time.perf_counter()
        if subprocess.run(line, stdout=subprocess.DEVNULL).returncode not in (0, 1):
            sys.exit(f"failed: {step.command}")
        yield step.what, time.perf_counter() - start


def by_request(root, size):
    with serve(root) as served:
        for step in steps(root, size):
            body = step.body.read_bytes() if isinstance(step.body, Path) else step.body and json.dumps(step.body)
            with served.connect() as connection:
                start = time.perf_counter()
                ask(connection, *step.request.split(), body)
                yield step.what, time.perf_counter() - start


def commands():
    """Each is timed once, as a new process and as a request to a server that is running."""
    columns = {}
    for size in options.sizes:
        for name, way in (("command", by_command), ("HTTP", by_request)):
            with workspace(999_999) as root:
                columns[f"{size:,}, {name}"] = dict(way(root, size))
                with Workspace(root) as opened:
                    states = Counter(each.state for each in opened.iter_documents())
                assert states == dict.fromkeys(("accepted", "delivered", "discarded"), size), states
    print(f"| documents | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for what in next(iter(columns.values())):
        print(f"| {what} | {' | '.join(f'{column[what]:.2f}' for column in columns.values())} |")
    return True


def bodies():
    """About the largest body that is taken, and one of `--documents`."""
    for documents in (min(REQUEST_BYTES // 155, options.documents // 2), options.documents):
        with workspace(1000) as root, serve(root) as served, served.connect() as connection:
            body = interchange(1, documents)
            start = time.perf_counter()
            status = 200 if len(body) <= REQUEST_BYTES else 413
            ask(connection, "POST", "/api/documents?partner=acme", body, status)
            seconds, memory = time.perf_counter() - start, served.megabytes()
        print(f"{documents:,} documents, {len(body) >> 20} MiB: {status} in {seconds:.2f} s, server {memory:.0f} MB")
    return True


if __name__ == "__main__":
    cases = {each.__name__: each for each in (latency, throughput, pages, commands, bodies)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    parser.add_argument("--documents", type=int, default=1_000_000, help="for pages and bodies")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000, 100_000], help="for commands")
    parser.add_argument("--seconds", type=float, default=5, help="for throughput")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for pages: where to keep the ledgers between runs")
    parser.add_argument("--processor-time", action="store_true", help="for pages: the server's, on a busy machine")
    options = parser.parse_args()
    met = [cases[name]() for name in options.cases or cases]
    sys.exit(not all(met))
