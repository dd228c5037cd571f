"""Stands in for the demo's partners: they take their files away, answer each with a 997 or a CONTRL, and order."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import groupby
from pathlib import Path

_SECONDS = 3.0
ANSWERING = ("acme", "harbor", "nordic")
# What these partners do not take, although the standard does.
_REFUSED_UNIT = "DZ"


@contextmanager
def answering(root: Path, stop: threading.Event) -> Iterator[None]:
    def keep_answering() -> None:
        while not stop.wait(_SECONDS):
            for partner in ANSWERING:
                answer(root, partner)

    thread = threading.Thread(target=keep_answering, name="partners")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def answer(root: Path, partner: str) -> None:
    for file in sorted((root / "out" / partner).glob("*.edi")):
        text = file.read_text("latin-1")
        if "~ST*997*" not in text:
            (root / "in").mkdir(exist_ok=True)
            (root / "in" / f"answer-to-{file.name}").write_text(_997(text) if text.startswith("ISA") else _contrl(text))
        file.unlink()


def orders(number: int, rows: Sequence[Mapping[str, object]], day: date, *, test: bool = False) -> str:
    """Acme's 850s for these invoice lines, in an interchange with this control number."""
    sets = []
    for at, (reference, same) in enumerate(groupby(rows, lambda row: row["reference"]), 1):
        lines = list(same)
        body = [f"ST*850*{at:04}", f"BEG*00*SA*{reference}**{day:%Y%m%d}", f"N1*ST*{lines[0]['site']}"]
        body += ("PO1*{line}*{quantity}*{unit}*{price}**VN*{item}".format_map(line) for line in lines)
        sets.append("~".join([*body, f"SE*{len(body) + 1}*{at:04}~"]))
    ids = f"ZZ*{'ACME':15}*ZZ*{'MYCO':15}"
    return (
        f"ISA*00*{'':10}*00*{'':10}*{ids}*{day:%y%m%d}*0600*U*00401*{number:09}*0*{'T' if test else 'P'}*>~"
        f"GS*PO*ACME*MYCO*{day:%Y%m%d}*0600*{number}*X*004010~{''.join(sets)}GE*{len(sets)}*{number}~IEA*1*{number:09}~"
    )


def _997(interchange: str) -> str:
    isa, gs, *_ = segments = [each.split("*") for each in interchange.split("~")]
    body, sets, accepted = [f"AK1*{gs[1]}*{gs[6]}"], 0, 0
    for index in (index for index, each in enumerate(segments) if each[0] == "ST"):
        end = next(at for at in range(index, len(segments)) if segments[at][0] == "SE")
        lines = enumerate(segments[index:end], 1)
        faults = [position for position, each in lines if each[0] == "IT1" and each[3] == _REFUSED_UNIT]
        body.append(f"AK2*{segments[index][1]}*{segments[index][2]}")
        body += (f"AK3*IT1*{position}**8~AK4*3*355*7*{_REFUSED_UNIT}" for position in faults)
        body.append("AK5*R*5" if faults else "AK5*A")
        sets, accepted = sets + 1, accepted + (not faults)
    body.append(f"AK9*{'A' if accepted == sets else 'P' if accepted else 'R'}*{sets}*{sets}*{accepted}")
    text = "".join(f"{each}~" for each in body)
    header = "*".join([*isa[:5], *isa[7:9], *isa[5:7], *isa[9:]])
    return (
        f"{header}~GS*FA*{gs[3]}*{gs[2]}*{gs[4]}*{gs[5]}*{gs[6]}*X*{gs[8]}~"
        f"ST*997*0001~{text}SE*{text.count('~') + 2}*0001~GE*1*{gs[6]}~IEA*1*{isa[13]}~"
    )


def _contrl(interchange: str) -> str:
    syntax, sender, receiver, sent, number = re.findall(r"UNB\+([^']*)'", interchange)[0].split("+")[:5]
    return (
        f"UNB+{syntax}+{receiver}+{sender}+{sent}+{number}'UNH+1+CONTRL:D:3:UN'"
        f"UCI+{number}+{sender}+{receiver}+7'UNT+3+1'UNZ+1+{number}'"
    )
