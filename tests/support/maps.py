"""Renders maps over small sources, and shows bodies in X12's notation."""

from datetime import UTC, datetime
from textwrap import dedent

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT
from edibatch.data.mapping import load_maps
from edibatch.data.mapping.renderer import Renderer
from edibatch.data.sources import Catalog, SourceSettings

NOW = datetime(2027, 1, 4, 15, 30, tzinfo=UTC)
HEAD = "name: m\nstandard: x12\ntype: 850\nversion: 004010\nfor_each: orders\nkey: id\n"
_USUAL = str.maketrans({ELEMENT: "*", COMPONENT: ":", REPETITION: "^", SEGMENT: "~"})


def shown(body):
    return body.translate(_USUAL)


def renderer(folder, text, *, head=HEAD, variants=(), settings=None, **sources):
    """`text` follows `head` in maps/m.yaml, from line 7. Each source is the text of a CSV file."""
    (folder / "maps").mkdir(exist_ok=True)
    (folder / "maps" / "m.yaml").write_text(head + dedent(text).lstrip("\n"), encoding="utf-8")
    for index, variant in enumerate(variants):
        (folder / "maps" / f"v{index}.yaml").write_text(dedent(variant).lstrip("\n"), encoding="utf-8")
    declared = {name: dict(each) for name, each in (settings or {}).items()}
    for name, rows in sources.items():
        (folder / f"{name}.csv").write_text(rows, encoding="utf-8")
        declared.setdefault(name, {})["file"] = f"{name}.csv"
    catalog = Catalog(folder, {name: SourceSettings.model_validate(each) for name, each in declared.items()})
    return Renderer(load_maps(folder)["m"], catalog, NOW)


def render(folder, text, **options):
    """The one chunk of a small map, or None if it makes no document."""
    with renderer(folder, text, **options) as each:
        (chunk,) = list(each.chunks()) or [None]
    return chunk


def bodies(chunk):
    assert not chunk.problems
    return [shown(body) for body in chunk.bodies]


def faults(chunk, *fields):
    """By key, some fields of each problem."""
    return {
        chunk.keys[index]: [tuple(getattr(problem, field) for field in fields) for problem in problems]
        for index, problems in chunk.problems.items()
    }
