"""The workspace of tests/cases/claims, with a payer that answers."""

import io
import re
import shutil
from pathlib import Path

from pyx12.params import params
from pyx12.x12n_document import x12n_document
from support.workspaces import START

from edibatch import Workspace

CASE = Path(__file__).parents[1] / "cases/claims"
HEADER = "claim,clinic,npi,member,first_name,charge,served_on\n"


class Claims:
    def __init__(self, root, store=None):
        self.root, self.now, self._answers = root, START, 0
        shutil.copytree(CASE, root, dirs_exist_ok=True)
        if store:
            self.edit("edibatch.yaml", "sources:", f"store: {store}\nsources:")
        self.workspace = Workspace(root, lambda: self.now)

    def edit(self, file, old, new):
        text = (self.root / file).read_text()
        assert old in text
        (self.root / file).write_text(text.replace(old, new))

    def fill(self, count, members):
        """That many good claims at one clinic, shared out in turn among members."""
        rows = (f"C{n},NORTH CLINIC,1234567893,M{n % members},ONE,125,2027-01-02\n" for n in range(1, count + 1))
        (self.root / "data/claims.csv").write_text(HEADER + "".join(rows))

    def sent(self, number):
        return (self.root / f"out/payer-{number}.edi").read_text()

    def sets(self, number):
        """The claims in each transaction set of an interchange."""
        return [re.findall(r"CLM\*(\w+)", text) for text in self.sent(number).split("\nST*")[1:]]

    def states(self):
        """By claim, the state of its latest copy."""
        return {each.key: each.state for each in self.workspace.documents()}

    def answer(self, type_, body):
        self._answers += 1
        number = self._answers
        functional_id, version = {"999": ("FA", "005010X231A1"), "277": ("HN", "005010X214")}[type_]
        text = (
            f"ISA*00*{'':10}*00*{'':10}*ZZ*{'PAYER01':15}*ZZ*{'CLINIC01':15}*270104*1530*^*00501*{number:09}*0*P*:~"
            f"GS*{functional_id}*PAYER01*CLINIC01*20270104*1530*{number}*X*{version}~ST*{type_}*0001*{version}~"
            f"{body}SE*{body.count('~') + 2}*0001~GE*1*{number}~IEA*1*{number:09}~"
        )
        (self.root / "answer.edi").write_text(text)
        return self.workspace.submit(self.root / "answer.edi")


def pyx12_answer(interchange):
    """The body of the 999 that pyx12 gives."""
    answer = io.StringIO()
    x12n_document(params(), io.StringIO(interchange), answer, None)
    return re.search(r"AK1.*AK9[^~]*~", answer.getvalue().replace("\n", ""))[0]
