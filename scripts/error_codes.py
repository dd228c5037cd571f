"""Writes docs/errors.md from the package's list of error codes: `python scripts/error_codes.py`."""

import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
CODES = CHECKOUT / "src/edibatch/core/error_codes.toml"
PAGE = CHECKOUT / "docs/errors.md"

INTRODUCTION = """\
<!-- Written by scripts/error_codes.py from src/edibatch/core/error_codes.toml. Edit those, not this page. -->

# Error codes

An error message gives the line of your map or configuration, the document and its source row, what is wrong, a code in
brackets, and the remedy:

```
maps/invoice.yaml:14: 810 10442 for acme (data/lines.csv, row 318): IT104 "12,5O" is not a number [not-a-number]
  Correct the row and run again.
```

With `--json`, over HTTP and in Python it has these fields. Those that do not apply are left out. Codes are stable, so
scripts and filters can rely on them. The wording of messages may change.

| field | meaning |
|---|---|
| `code`, `message`, `remedy` | as above |
| `place` | the file and line of the map, schema or configuration |
| `source`, `row` | the data's file and row. In an EDI file, the document's position among the others |
| `segment`, `position` | the tag, and which segment of the document it is. ST or UNH is 1 |
| `loop` | the innermost loop around the segment, as `N1` or `2310B` |
| `element` | as `PO102`, or `NAD02-1` for a component |
| `value` | the offending text |
"""


def subjects() -> list[dict]:
    """Each subject's `title`, its `pages` in the manual, and its `codes` with their meanings."""
    return tomllib.loads(CODES.read_text("utf-8"))["subject"]


def page() -> str:
    """The text of docs/errors.md."""
    lines = [INTRODUCTION]
    for subject in subjects():
        links = ", ".join(link(name) for name in subject["pages"])
        lines += [f"## {subject['title']}", "", f"See {links}.", "", "| code | meaning |", "|---|---|"]
        lines += [f"| `{code}` | {meaning} |" for code, meaning in sorted(subject["codes"].items())]
        lines.append("")
    return "\n".join(lines)


def link(name: str) -> str:
    """A link to a page of the manual, under that page's title."""
    heading = (PAGE.parent / name).read_text("utf-8").splitlines()[0]
    return f"[{heading.removeprefix('# ')}]({name})"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
