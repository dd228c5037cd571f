"""A small workspace that receives: orders from the partner acme become CSV files, and are acknowledged."""

import csv
import re
import shutil
from itertools import count

import yaml
from support.workspaces import Shop


def order(po, *lines, date="20270104", purpose="00"):
    return f"BEG*{purpose}*SA*{po}**{date}~" + "".join(f"{line}~" for line in lines or ["PO1*1*2*EA*3.5**VP*MUG"])


def interchange(*bodies, number=1, sender="ACME", receiver="MYCO", type="850", group="PO", version="004010", **isa):
    """From a partner to us. `isa14` and `isa15` set those elements."""
    repetition = "U" if version < "004020" else "^"
    guide = f"*{version}" if "X" in version else ""
    sets = "".join(
        f"ST*{type}*{at:04}{guide}~{body}SE*{body.count('~') + 2}*{at:04}~" for at, body in enumerate(bodies, 1)
    )
    return (
        f"ISA*00*{'':10}*00*{'':10}*ZZ*{sender:15}*ZZ*{receiver:15}*270104*0900*{repetition}*{version[:5]}*{number:09}"
        f"*{isa.get('isa14', 0)}*{isa.get('isa15', 'P')}*>~"
        f"GS*{group}*{sender}*{receiver}*20270104*0900*{number}*X*{version}~"
        f"{sets}GE*{len(bodies)}*{number}~IEA*1*{number:09}~"
    )


class Supplier(Shop):
    """Change `inbound` as you would `map`. None removes it."""

    def __init__(self, root, store=None):
        super().__init__(root, store)
        self.settings["inboxes"] = {"edi": {"from": "in"}}
        self.settings["ports"]["erp"] = {"map": "customer-order", "to": "erp"}
        self.inbound = {
            "name": "customer-order",
            "direction": "inbound",
            "standard": "x12",
            "type": "850",
            "into": "orders",
            "key": "po",
            "segments": [
                "BEG*00*SA*{po}**{ccyymmdd(ordered)}",
                {"into": "lines", "segment": "PO1*{line}*{num(qty)}*EA*{num(price)}**{qualifier('VP', sku)}*{sku}"},
            ],
        }
        self._numbers = count(1)

    @property
    def erp(self):
        return self.settings["ports"]["erp"]

    def save(self):
        super().save()
        if self.inbound:
            self.write("maps/customer-order.yaml", yaml.safe_dump(self.inbound, sort_keys=False))
        else:
            (self.root / "maps/customer-order.yaml").unlink(missing_ok=True)

    def drop(self, text):
        self.write(f"in/{next(self._numbers)}.edi", text)

    def receive(self, *bodies, **envelope):
        """Each body may be just a PO number. Every interchange has a number of its own, unless one is given."""
        bodies = [body if "~" in body else order(body) for body in bodies]
        self.drop(interchange(*bodies, **{"number": 100 + next(self._numbers), **envelope}))
        return self.run()

    def lose_ledger(self):
        self._workspace.close()
        shutil.rmtree(self.root / ".edibatch")

    def table(self, name="orders", folder="erp"):
        """The rows of all its files, in order."""
        paths = sorted((self.root / folder).glob(f"{name}-*.csv"), key=lambda path: int(path.stem.rpartition("-")[2]))
        return [row for path in paths for row in csv.DictReader(path.read_text("utf-8").splitlines(keepends=True))]

    def taken(self, folder="erp"):
        return [row["po"] for row in self.table(folder=folder)]

    def replies(self):
        """The body of each 997, 999 or TA1 that has been delivered."""
        found = (re.findall(r"~ST\*99[79][^~]*~(.*?)~SE\*|~(TA1[^~]*)~", text) for text in self.files().values())
        return [body or lone for each in found for body, lone in each]
