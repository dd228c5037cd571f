"""Seeded workspaces to time: purchase orders of one to nine lines, and ship notices and claims made from them."""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

import yaml

GOODS = ["anchor", "bracket", "copper", "drill", "elbow", "felt", "gasket", "hinge", "nylon", "pump", "rivet", "seal"]
ACCENTED = ["écrou", "vanne", "tüv", "bäck", "señal", "ølkasse"]
ORDER_COLUMNS = ["order_id", "partner", "po_number", "po_date", "name", "street", "city", "state", "zip"]
LINE_COLUMNS = ["order_id", "line_no", "qty", "uom", "price", "upc", "description"]

LINES = {"for_each": "lines", "match": "order_id", "totals": {"line_count": "count(*)"}}
X12 = {
    "standard": "x12",
    "type": "850",
    "version": "004010",
    "segments": [
        "BEG*00*SA*{po_number}**{ccyymmdd(po_date)}",
        "N1*ST*{name}",
        "N3*{street}",
        "N4*{city}*{state}*{zip}",
        {**LINES, "segments": ["PO1*{line_no}*{qty}*{uom}*{price}**UP*{upc}", "PID*F****{description}"]},
        "CTT*{line_count}",
    ],
}
VARIED_LINE = [
    "PO1*{line_no}*{qty}*{uom}*{price}**UP*{upc}*{qualifier('VP', part)}*{part}",
    "PID*F****{description}",
    {"when": "suffix(upc, '0') or suffix(upc, '1')", "segment": "DTM*002*{ccyymmdd(po_date)}"},
]
VARIED_LINES = {**LINES, "values": {"part": "case when upc < '5' then right(upc, 5) end"}, "segments": VARIED_LINE}
VARIED = {**X12, "segments": [*X12["segments"][:4], VARIED_LINES, "CTT*{line_count}"]}
INBOUND = {
    "name": "main",
    "direction": "inbound",
    "standard": "x12",
    "type": "850",
    "into": "orders",
    "key": "po_number",
    "segments": [
        *X12["segments"][:4],
        {
            "into": "lines",
            "segments": ["PO1*{line_no}*{num(qty)}*{uom}*{num(price)}**UP*{upc}", "PID*F****{description}"],
        },
    ],
}
EDIFACT = {
    "standard": "edifact",
    "type": "ORDERS",
    "version": "D:96A:UN",
    "segments": [
        "BGM+220+{po_number}+9",
        "DTM+137:{ccyymmdd(po_date)}:102",
        "NAD+DP+++{name}+{street}+{city}+{state}+{zip}",
        {
            **LINES,
            "segments": ["LIN+{line_no}++{upc}:UP", "IMD+F++:::{description}", "QTY+21:{qty}:{uom}", "PRI+AAA:{price}"],
        },
        "UNS+S",
        "CNT+2:{line_count}",
    ],
}
ITEMS = {
    "key": "upc",
    "level": "I",
    "segments": ["LIN**UP*{upc}", "SN1**{sum(num(qty))}*{uom}", "PID*F****{description}"],
}
CARTONS = {"key": "carton", "level": "P", "segments": ["MAN*GM*00{gs1(carton)}", ITEMS]}
SHIP_NOTICE = {
    "standard": "x12",
    "type": "856",
    "version": "004010",
    "for_each": "packing",
    "key": "shipment",
    "segments": [
        "BSN*00*SH{shipment}*{ccyymmdd(shipped)}*{hhmm(shipped)}*0001",
        {
            "level": "S",
            "segments": [
                "TD1*CTN25*{count(distinct carton)}",
                {"key": "po_number", "level": "O", "segments": ["PRF*{po_number}", CARTONS]},
            ],
        },
        "CTT*{level_count}",
    ],
}
SERVICES = {
    "for_each": "lines",
    "match": "order_id",
    "totals": {"charged": "sum(num(price))"},
    "segments": ["LX*{position}", "SV1*HC:99213*{price}*UN*{qty}***1", "DTP*472*D8*{ccyymmdd(po_date)}"],
}
SUBSCRIBER = [
    "SBR*P*18*******CI",
    "NM1*IL*1*{name}*****MI*M{zip}",
    "N3*{street}",
    "N4*{city}*{state}*{zip}",
    "DMG*D8*19800412*F",
    "NM1*PR*2*PLAN*****PI*PAYER01",
    {"own": True, "segments": ["CLM*{po_number}*{charged}***11:B:1*Y*A*Y*Y", "HI*ABK:J029", SERVICES]},
]
PROVIDER = ["NM1*85*2*CLINIC*****XX*1234567893", "N3*100 MAIN STREET", "N4*DAYTON*OH*454021234", "REF*EI*001234567"]
CLAIMS = {
    "standard": "x12",
    "type": "837",
    "version": "005010X222A1",
    "child_flag": True,
    "combine": 5000,
    "segments": [
        "BHT*0019*00*{set_id}*{ccyymmdd(now)}*{hhmm(now)}*CH",
        "NM1*41*2*CLINIC*****46*CLINIC01",
        "PER*IC*OFFICE*TE*9375550100",
        "NM1*40*2*PLAN*****46*PAYER01",
        {"level": "20", "segments": [*PROVIDER, {"level": "22", "segments": SUBSCRIBER}]},
    ],
}


@dataclass(frozen=True)
class Workload:
    orders: int
    kind: str = "x12"
    """x12, edifact, 856, 837 or varied: X12 orders of up to 30 lines, of which hardly two have the same outline."""
    shuffled: bool = False
    partners: int = 1
    accents: bool = False
    bad_one_in: int = 0
    lines: int = 0
    """In each order, if not one to nine."""
    batch: int = 1000
    """The orders in an interchange."""

    def write(self, folder: Path) -> None:
        (folder / "maps").mkdir(parents=True)
        rng = random.Random(self.orders)
        if self.kind == "856":
            sources = {"packing": "packing.csv"}
            columns = ["shipment", "partner", "shipped", "po_number", "carton", *LINE_COLUMNS[2:]]
            self._save(folder / "packing.csv", columns, self._packing(rng), rng)
        else:
            sources = {"orders": "orders.csv", "lines": "lines.csv"}
            self._save(folder / "orders.csv", ORDER_COLUMNS, self._orders(rng))
            self._save(folder / "lines.csv", LINE_COLUMNS, self._lines(rng), rng)
        the_map = {"name": "main", "for_each": "orders", "key": "order_id", "properties": {"partner": "partner"}}
        the_map |= {"x12": X12, "varied": VARIED, "edifact": EDIFACT, "856": SHIP_NOTICE, "837": CLAIMS}[self.kind]
        (folder / "maps/main.yaml").write_text(yaml.safe_dump(the_map, sort_keys=False, width=200))
        names = [self._partner(number) for number in range(self.partners)]
        size = the_map.get("combine", self.batch)
        settings = {
            "sources": sources,
            "partners": {name: self._envelope(name, the_map["standard"]) for name in names},
            "batches": {f"to-{name}": {"partner": name, "release": {"documents": size}} for name in names},
            "ports": {"out": {"to": "out", "filter": "true"} if self.partners > 1 else {"to": "out"}},
        }
        (folder / "edibatch.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))

    def _partner(self, number):
        return f"p{number % self.partners}" if self.partners > 1 else "acme"

    def _envelope(self, name, standard):
        ids = {"sender": {"qualifier": "ZZ", "id": "MYCO"}, "receiver": {"qualifier": "ZZ", "id": name.upper()}}
        return {"standard": standard, **ids}

    def _orders(self, rng):
        for order in range(1, self.orders + 1):
            day = 32 if self.bad_one_in and order % self.bad_one_in == 0 else rng.randint(1, 28)
            address = f"Depot {rng.randint(1, 999)}", f"{rng.randint(1, 9999)} Mill Avenue", "Bloomington", "IN"
            date = f"2026-{rng.randint(1, 12):02}-{day:02}"
            yield order, self._partner(order), f"PO{order:08}", date, *address, f"{rng.randrange(100_000):05}"

    def _lines(self, rng):
        words = GOODS + ACCENTED * self.accents
        for order in range(1, self.orders + 1):
            for line in range(1, (self.lines or rng.randint(1, 30 if self.kind == "varied" else 9)) + 1):
                price, upc = f"{rng.randint(1, 999)}.{rng.randrange(100):02}", f"{rng.randrange(10**12):012}"
                yield order, line, rng.randint(1, 500), "EA", price, upc, " ".join(rng.choices(words, k=3))

    def _packing(self, rng):
        for order, line, *rest in self._lines(rng):
            shipment, carton = (order + 1) // 2, f"00614141{order * 10 + line // 3:09}"
            yield shipment, self._partner(shipment), "2026-11-30 16:45:00", f"PO{order:08}", carton, *rest

    def _save(self, path, columns, rows, rng=None):
        if self.shuffled and rng:
            rng.shuffle(rows := list(rows))
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            writer.writerows(rows)


def write_receiver(folder: Path) -> None:
    """The workspace of the partner that gets the X12 orders."""
    ids = {"sender": {"qualifier": "ZZ", "id": "ACME"}, "receiver": {"qualifier": "ZZ", "id": "MYCO"}}
    settings = {
        "inboxes": {"edi": {"from": "in"}},
        "partners": {"myco": {"standard": "x12", **ids}},
        "ports": {"out": {"to": "out"}, "erp": {"map": "main", "to": "out/erp"}},
    }
    (folder / "maps").mkdir()
    (folder / "maps/main.yaml").write_text(yaml.safe_dump(INBOUND, sort_keys=False, width=200))
    (folder / "edibatch.yaml").write_text(yaml.safe_dump(settings))
