"""What edibatch is timed against: `writers.py WRITER WORKSPACE OUT` writes a workload's orders, 1,000 to a file.

None of them validates, keeps a ledger or syncs, and all need the lines in the order of their orders.
"""

import csv
import sys
from itertools import count, groupby, islice
from operator import itemgetter
from pathlib import Path

ISA = "ISA*00*{0:10}*00*{0:10}*ZZ*MYCO           *ZZ*ACME           *270104*1530*U*00401*{1:09}*0*P*>~"


def x12_text(number, orders):
    sets = []
    for place, ((_, _, po, date, name, street, city, state, postal), (_, rows)) in enumerate(orders, 1):
        lines = [f"PO1*{r[1]}*{r[2]}*{r[3]}*{r[4]}**UP*{r[5]}~PID*F****{r[6]}~" for r in rows]
        sets.append(
            f"ST*850*{place:04}~BEG*00*SA*{po}**{date.replace('-', '')}~N1*ST*{name}~N3*{street}~"
            f"N4*{city}*{state}*{postal}~{''.join(lines)}CTT*{len(lines)}~SE*{2 * len(lines) + 7}*{place:04}~"
        )
    group = f"GS*PO*MYCO*ACME*20270104*1530*{number}*X*004010~{''.join(sets)}GE*{len(sets)}*{number}~"
    return sets and f"{ISA.format('', number)}{group}IEA*1*{number:09}~"


def edifact_text(number, orders):
    messages = []
    for place, ((_, _, po, date, name, street, city, state, postal), (_, rows)) in enumerate(orders, 1):
        lines = [f"LIN+{r[1]}++{r[5]}:UP'IMD+F++:::{r[6]}'QTY+21:{r[2]}:{r[3]}'PRI+AAA:{r[4]}'" for r in rows]
        messages.append(
            f"UNH+{place}+ORDERS:D:96A:UN'BGM+220+{po}+9'DTM+137:{date.replace('-', '')}:102'"
            f"NAD+DP+++{name}+{street}+{city}+{state}+{postal}'{''.join(lines)}"
            f"UNS+S'CNT+2:{len(lines)}'UNT+{4 * len(lines) + 7}+{place}'"
        )
    header = f"UNA:+.? 'UNB+UNOC:3+MYCO:ZZ+ACME:ZZ+270104:1530+{number}'"
    return messages and f"{header}{''.join(messages)}UNZ+{len(messages)}+{number}'"


def with_pyx12(number, orders):
    """Each segment through pyx12's writer, which keeps the counts and adds the trailers."""
    from io import StringIO

    from pyx12.segment import Segment
    from pyx12.x12file import X12Writer

    if not (text := x12_text(number, orders)):
        return None
    writer = X12Writer(output := StringIO(), "~", "*", ">", "")
    for segment in text.split("~")[:-1]:
        writer.Write(Segment(segment, "~", "*", ">"))
    return output.getvalue()


def with_pydifact(number, orders):
    """Each segment through pydifact's serializer, which releases delimiters."""
    from pydifact.segments import Segment
    from pydifact.serializer import Serializer

    if not (text := edifact_text(number, orders)):
        return None
    parts = (segment.split("+") for segment in text.split("'")[1:-1])
    segments = [Segment(tag, *(each.split(":") if ":" in each else each for each in rest)) for tag, *rest in parts]
    return Serializer().serialize(segments, with_una_header=True)


WRITERS = {"x12": x12_text, "edifact": edifact_text, "pyx12": with_pyx12, "pydifact": with_pydifact}


def write(interchange, workspace, out):
    out.mkdir(exist_ok=True)
    options = {"newline": "", "encoding": "utf-8"}
    with (workspace / "orders.csv").open(**options) as orders, (workspace / "lines.csv").open(**options) as lines:
        grouped = groupby(islice(csv.reader(lines), 1, None), itemgetter(0))
        pairs = zip(islice(csv.reader(orders), 1, None), grouped, strict=False)
        for number in count(1):
            if not (text := interchange(number, islice(pairs, 1000))):
                return
            (out / f"acme-{number}.edi").write_text(text, "latin-1")


if __name__ == "__main__":
    write(WRITERS[sys.argv[1]], Path(sys.argv[2]), Path(sys.argv[3]))
