import re
from pathlib import Path

from edibatch.core import limits


def test_the_manual_gives_every_limit_as_it_is():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text("utf-8")
    rows = re.findall(r"^\| `([A-Z0-9_]+)` \| ([\d,]+)( MiB)? \|", page, re.MULTILINE)
    stated = {name: int(number.replace(",", "")) * (limits.MIB if unit else 1) for name, number, unit in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper() and name != "MIB"}
