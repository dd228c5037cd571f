"""Gives the commands input that is just past each limit, under a cap on memory: `limits.py [NAME...]`.

It prints how long each took to say so, and fails if one did not.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from itertools import chain, repeat
from pathlib import Path

from workloads import Workload

from edibatch.core import limits
from edibatch.core.limits import MIB

CAP = 1024 * MIB
START = (
    f"ISA*00*{'':10}*00*{'':10}*ZZ*{'A':15}*ZZ*{'B':15}*270104*1530*U*00401*000000001*0*P*>~"
    "GS*PO*A*B*20270104*1530*1*X*004010~ST*850*0001~"
)
MAP = "name: main\nstandard: x12\ntype: 850\nversion: 004010\nfor_each: orders\nkey: order_id\nsegments: "


def past(size, block="A" * MIB):
    return repeat(block, size // len(block) + 1)


def write(name, *parts):
    with Path(name).open("w") as file:
        file.writelines(chain.from_iterable([part] if isinstance(part, str) else part for part in parts))
    return name


def sparse(name, start, size):
    os.truncate(write(name, start), size + 1)
    return name


def zipped(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member, blocks in members:
            with archive.open(member, "w") as file:
                for block in blocks:
                    file.write(block.encode())
    return name


def run_on(source):
    settings = Path("edibatch.yaml")
    settings.write_text(settings.read_text().replace("orders.csv", source))
    return ["run"]


def check_map(segments):
    write("maps/main.yaml", MAP, segments)
    return ["check"]


def run_with_key(key):
    Path("orders.csv").write_text(Path("orders.csv").read_text().replace("\n1,", f"\n{key},"))
    return ["run"]


def run_multiplied(side):
    """Each of an order's lines matches all of them again."""
    write("lines.csv", "order_id,sku\n", "1,S\n" * side)
    inner = "{for_each: lines, match: sku, segments: ['PID*F****{sku}']}"
    write("maps/main.yaml", MAP, f"[BEG*00*SA*1**20270104, {{for_each: lines, match: order_id, segments: [{inner}]}}]")
    return ["run"]


def check_yaml(*parts):
    write("edibatch.yaml", *parts)
    return ["check"]


def nested(opening, inner, closing, levels):
    return opening * (levels + 1) + inner + closing * (levels + 1)


def multiplying_schema():
    """Ten of the next level, eight levels deep."""
    uses = '<xs:element ref="L{}Loop1"/>'
    level = '<xs:element name="{}"><xs:complexType><xs:sequence>{}</xs:sequence></xs:complexType></xs:element>'
    levels = [level.format(f"L{n}Loop1" if n else "X12_00401_850", uses.format(n + 1) * 10) for n in range(8)]
    last = level.format("L8Loop1", '<xs:element ref="BEG"/>') + level.format("BEG", '<xs:element name="BEG01"/>')
    return f'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{"".join(levels)}{last}</xs:schema>'


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(9))
CASES = {
    "SEGMENT_CHARACTERS": lambda: ["submit", write("a.edi", START, "MSG*", past(limits.SEGMENT_CHARACTERS), "~")],
    "DOCUMENT_CHARACTERS": lambda: [
        "submit",
        write("a.edi", START, past(limits.DOCUMENT_CHARACTERS, f"MSG*{'A' * 250}~" * 4000)),
    ],
    "LOOP_ROWS": lambda: run_multiplied(2 * int(limits.LOOP_ROWS**0.5)),
    "SUBMITTED_FILE_BYTES": lambda: ["submit", sparse("a.edi", START, limits.SUBMITTED_FILE_BYTES)],
    "XML_FILE_BYTES": lambda: ["submit", write("a.xml", "<a>", past(limits.XML_FILE_BYTES), "</a>")],
    "XML_ELEMENTS": lambda: ["submit", write("a.xml", "<a>", "<b/>" * limits.XML_ELEMENTS, "</a>")],
    "XML_NESTING": lambda: ["submit", write("a.xml", nested("<a>", "", "</a>", limits.XML_NESTING + 1))],
    "IMPORTED_PARTS": lambda: ["import", write("a.xsd", multiplying_schema())],
    "ARCHIVE_MEMBERS": lambda: ["import", zipped("a.zip", ((str(n), []) for n in range(limits.ARCHIVE_MEMBERS + 1)))],
    "ARCHIVE_EXPANDED_BYTES": lambda: ["import", zipped("a.zip", [("EDED.96A", past(limits.ARCHIVE_EXPANDED_BYTES))])],
    "KEY_CHARACTERS": lambda: run_with_key("k" * (limits.KEY_CHARACTERS + 1)),
    "MAP_NESTING": lambda: check_map(nested("[{when: 'true', segments: ", "[BEG*00]", "}]", limits.MAP_NESTING)),
    "EXPRESSION_CHARACTERS": lambda: check_map(f'["BEG*{{{"1+" * limits.EXPRESSION_CHARACTERS}1}}"]'),
    "EXPRESSION_NESTING": lambda: check_map(f'["BEG*{{{nested("abs(", "1", ")", limits.EXPRESSION_NESTING)}}}"]'),
    "YAML_FILE_BYTES": lambda: check_yaml("# ", past(limits.YAML_FILE_BYTES)),
    "YAML_NESTING": lambda: check_yaml(nested("[", "", "]", limits.YAML_NESTING)),
    "YAML_VALUES": lambda: check_yaml("a0: &a0 x\n", ALIASES),
    "SOURCE_ROW_BYTES": lambda: run_on(
        write("a.csv", Path("orders.csv").read_text(), past(64 * limits.SOURCE_ROW_BYTES))
    ),
    "JSON_FILE_BYTES": lambda: run_on(sparse("a.json", "[", limits.JSON_FILE_BYTES)),
    "WORKBOOK_EXPANDED_BYTES": lambda: run_on(zipped("a.xlsx", [("sheet.xml", past(limits.WORKBOOK_EXPANDED_BYTES))])),
}


def refusal(arguments):
    """Seconds of wall and processor time, peak megabytes, and the error code."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "edibatch", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    ) as process:
        printed = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    code = re.search(r"\[(too-large|unusable-key)\]", printed) if "Traceback" not in printed else None
    if not code:
        print(printed[-1000:], file=sys.stderr)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, code and code[1]


if __name__ == "__main__":
    codes = []
    print("| limit | time | processor time | peak memory | code |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            Workload(2).write(Path(folder))
            seconds, processor, megabytes, code = refusal(CASES[name]())
        print(f"| `{name}` | {seconds:.1f} s | {processor:.1f} s | {megabytes:.0f} MB | {code} |", flush=True)
        codes.append(code)
    sys.exit(0 if all(codes) else 1)
