"""Runs one inventory advice of very many lines, with and without faults: `long_document.py [LINES]`.

It prints the processor time and the peak memory of the whole command, also as a multiple of the document's length.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SETTINGS = """
sources: {lists: lists.csv, lines: lines.csv}
partners:
  acme: {standard: x12, sender: {qualifier: ZZ, id: MYCO}, receiver: {qualifier: ZZ, id: ACME}}
batches:
  all: {partner: acme}
ports:
  out: {to: out}
"""
MAP = """
name: inventory
standard: x12
type: 846
version: 004010
for_each: lists
key: id
properties: {partner: "'acme'"}
segments:
  - BIA*00*MM*{id}*20270104
  - for_each: lines
    match: id
    segments:
      - LIN*{position}*SK*{sku}
      - QTY*33*{num(qty)}*EA
"""
GOOD, NOT_A_NUMBER, TOO_LONG = "7", "x", "7" * 16
"""The map refuses the second of these quantities, and the schema the third."""
CASES = {
    "no fault": (GOOD, GOOD),
    "one fault": (NOT_A_NUMBER, GOOD),
    "one fault against the schema": (TOO_LONG, GOOD),
    "all at fault": (NOT_A_NUMBER, NOT_A_NUMBER),
}
"""The quantity of the first line, and of the others."""


def measure(folder, lines, first, others):
    """Processor seconds, and peak bytes."""
    (folder / "maps").mkdir()
    (folder / "maps" / "inventory.yaml").write_text(MAP)
    (folder / "edibatch.yaml").write_text(SETTINGS)
    (folder / "lists.csv").write_text("id\n1\n")
    with (folder / "lines.csv").open("w") as file:
        file.write("id,sku,qty\n")
        file.writelines(f"1,S{line},{others if line > 1 else first}\n" for line in range(1, lines + 1))
    command = [sys.executable, "-m", "edibatch", "run", "--flush"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        usage = os.wait4(process.pid, 0)[2]
    if any(folder.glob("out/*.edi")) != (first == GOOD):
        sys.exit("a good document was not sent, or a bad one was")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    length = sum(len(f"LIN*{line}*SK*S{line}~QTY*33*7*EA~") for line in range(1, count + 1))
    print("| lines | processor time | peak memory | times its length |\n|---|---|---|---|")
    for name, quantities in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak = measure(Path(folder), count, *quantities)
        print(f"| {count:,}, {name} | {seconds:.1f} s | {peak / 1e6:.0f} MB | {peak / length:.0f} |", flush=True)
