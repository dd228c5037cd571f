"""A small workspace that tests edit and run: orders from a CSV file to the partner acme, with a clock they set."""

import csv
import re
import time
from datetime import UTC, datetime, timedelta

import yaml

from edibatch import Workspace

START = datetime(2027, 1, 4, 15, 30, tzinfo=UTC)
CONTROL = (
    '<ControlMessage xmlns="http://SQLControlMessage.IssueSelect"><PAM_Control xmlns="">'
    "<ActionType>{action}</ActionType>{fields}</PAM_Control></ControlMessage>"
)


def partner(receiver="ACME", **settings):
    ids = {"sender": {"qualifier": "ZZ", "id": "MYCO"}, "receiver": {"qualifier": "ZZ", "id": receiver}}
    return {"standard": "x12", **ids, **settings}


def x12(*documents, number=1, version="004010"):
    """An interchange from another system. A document is a PO number, or a (type, functional id, body)."""
    sets = [
        ("850", "PO", f"BEG*00*SA*{each}**20270102~PO1*1*1*EA*1~") if isinstance(each, str) else each
        for each in documents
    ]
    text = f"ISA*00*{'':10}*00*{'':10}*ZZ*{'ERP':15}*ZZ*{'HUB':15}*270104*1530*U*00401*{number:09}*0*P*>~"
    for group, (type_, functional_id, body) in enumerate(sets, 1):
        text += f"GS*{functional_id}*ERP*HUB*20270104*1530*{group}*X*{version}~"
        text += f"ST*{type_}*0001~{body}SE*{body.count('~') + 2}*0001~GE*1*{group}~"
    return f"{text}IEA*{len(sets)}*{number:09}~"


def control_message(action="EdiBatchOverride", **fields):
    return CONTROL.format(action=action, fields="".join(f"<{name}>{value}</{name}>" for name, value in fields.items()))


def save_whole(path, text):
    """Replaces the file in one step. Windows refuses that for as long as a reader has it open."""
    saving, deadline = path.with_name(".saving"), time.monotonic() + 10
    saving.write_bytes(text.encode())
    while True:
        try:
            return saving.replace(path)
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)


class Shop:
    """Change `settings`, `map` or `rows`; `workspace` writes them out before each command."""

    def __init__(self, root, store=None):
        self.root, self.now = root, START
        self.settings = {
            **({"store": store} if store else {}),
            "sources": {"orders": "orders.csv"},
            "partners": {"acme": partner()},
            "batches": {"orders": {"partner": "acme"}},
            "ports": {"out": {"to": "out", "filter": "true"}},
        }
        self.map = {
            "name": "order",
            "standard": "x12",
            "type": "850",
            "version": "004010",
            "for_each": "orders",
            "key": "id",
            "properties": {"partner": "partner", "store": "store"},
            "segments": ["BEG*00*SA*{po}**{ccyymmdd(date)}", "PO1*1*{num(qty)}*EA*1"],
        }
        self.rows = {}
        self._workspace = Workspace(root, lambda: self.now)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._workspace.close()

    @property
    def batch(self):
        return self.settings["batches"]["orders"]

    @property
    def acme(self):
        return self.settings["partners"]["acme"]

    @property
    def workspace(self):
        self.save()
        return self._workspace

    def save(self):
        self.write("edibatch.yaml", yaml.safe_dump(self.settings, sort_keys=False))
        self.write("maps/order.yaml", yaml.safe_dump(self.map, sort_keys=False))
        columns = list(next(iter(self.rows.values()), self._row(0)))
        staged = self.root / "orders.csv.new"
        with staged.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *([row[name] for name in columns] for row in self.rows.values())])
        self.write("orders.csv", staged.read_text("utf-8"))
        staged.unlink()

    def write(self, name, text):
        """A file that already holds the text is left alone, as a user would leave it."""
        path = self.root / name
        if not path.exists() or path.read_bytes() != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            save_whole(path, text)
        return path

    def add(self, *ids, **values):
        self.rows.update({id_: {**self._row(id_), **values} for id_ in ids})

    def add_partner(self, name, **batch):
        self.settings["partners"][name] = partner(name.upper())
        self.settings["batches"][f"to-{name}"] = {"partner": name, **batch}

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def run(self, **options):
        return self.workspace.run(**options)

    def flush(self):
        return self.run(flush=True)

    def submit(self, text, **properties):
        return self.workspace.submit(self.write("submitted.edi", text), set=properties)

    def files(self):
        """By name, in order of partner and number."""
        paths = sorted(
            (self.root / "out").glob("*.edi"), key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(9), path.name)
        )
        return {path.name: path.read_text("latin-1") for path in paths}

    def sent(self, partner=""):
        """The PO numbers in each file."""
        return [re.findall(r"BEG.00.SA.(\w+)", text) for name, text in self.files().items() if name.startswith(partner)]

    def states(self):
        return [(each.key, each.state) for each in self.workspace.documents()]

    def codes(self):
        """By key, what is wrong with each suspended copy."""
        return {each.key: [problem.code for problem in each.problems] for each in self.workspace.documents("suspended")}

    @staticmethod
    def _row(id_):
        return {"id": id_, "partner": "acme", "po": f"P{id_}", "date": "2027-01-02", "qty": 1, "store": "A", "note": ""}
