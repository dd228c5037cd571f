"""How long another writer waits while many documents are repaired: `repairs.py [--orders 100000] [--store URL]`."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from workloads import Workload

from edibatch.ledger import Ledger


def longest_wait(folder, ledger, *arguments):
    """Runs a command in a process of its own, while this one keeps asking to write. Returns both times."""
    started, longest = time.perf_counter(), 0.0
    command = [sys.executable, "-m", "edibatch", "-C", folder, *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            asked = time.perf_counter()
            with ledger.write():
                longest = max(longest, time.perf_counter() - asked)
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"failed: {arguments}")
    return time.perf_counter() - started, longest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=100_000)
    parser.add_argument("--store", help="an empty PostgreSQL database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        Workload(options.orders).write(folder := Path(name))
        settings = folder / "edibatch.yaml"
        text = settings.read_text().replace("documents: 1000", "age: 1d")
        settings.write_text(text + (f"store: {options.store}\n" if options.store else ""))
        with closing(Ledger.open(folder, options.store)) as ledger:
            print("| command | time | longest wait of another writer |\n|---|---|---|")
            for command in (
                "run",
                "discard --all --state waiting",
                "resume --all --discarded",
                "run --flush",
                "resend 1 --renumber",
                "resend 2 --rebuild",
            ):
                seconds, wait = longest_wait(folder, ledger, *command.split())
                print(f"| `{command}` | {seconds:.2f} s | {wait:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
