"""Rows that an outbound map writes come back the same through its mirror, at any depth and under any delimiters."""

import csv
import io
from decimal import Decimal

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import maps
from support.inbound_maps import load
from support.interchanges import edifact_partner, written, x12_partner

from edibatch import edi
from edibatch.data.extraction.reader import RowReader
from edibatch.edi import STANDARDS

MARKS = "*+:'~^|>?!#@\\"
COLUMNS = ["id", "parent", "text", "note", "amount", "price", "day"]
TEMPLATES = {
    "x12": [
        "{tag}*{{text}}*{{num(amount)}}**{{qualifier('UP', note)}}*{{note}}",
        "D{tag[1]}D*Q*{{implied(price, 2)}}:{{ccyymmdd(day)}}",
    ],
    "edifact": [
        "{tag}+{{text}}:{{num(amount)}}++{{note}}:{{qualifier('UP', note)}}",
        "D{tag[1]}D+Q:{{implied(price, 2)}}+{{ccyymmdd(day)}}",
    ],
}


def items(standard, depth, deepest, *, inbound, levels):
    own, detail = (each.format(tag=f"L{depth}X") for each in TEMPLATES[standard])
    if depth == deepest:
        return [own, {"optional": detail}]
    name = f"t{depth + 1}"
    loop = {"into": name} if inbound else {"for_each": name, "match": {"parent": "id"}}
    loop |= {"level": f"{depth + 1}"} if levels else {}
    inner = items(standard, depth + 1, deepest, inbound=inbound, levels=levels)
    return [own, {"optional": detail}, {**loop, "optional": True, "segments": inner}]


@st.composite
def cases(draw):
    standard = draw(st.sampled_from(["x12", "edifact"]))
    marks = draw(st.permutations(MARKS))
    delimiters = dict(zip(["element", "component", "repetition", "segment"], marks, strict=False))
    if standard == "x12":
        partner, alphabet = x12_partner(delimiters=delimiters), "".join(marks[4:])
    else:
        partner, alphabet = (
            edifact_partner(syntax="UNOC:4", delimiters={**delimiters, "release": marks[4]}),
            MARKS + "é",
        )
    texts = st.text(alphabet + 'Ab1 ,"', max_size=6).map(lambda text: f"x{text}y")
    amounts = st.decimals(-999, 999, places=3).map(lambda amount: f"{amount.normalize() + 0:f}")
    prices = st.integers(-9999, 9999).map(lambda cents: str(Decimal(cents).scaleb(-2)))
    days = st.dates().filter(lambda day: day.year > 999).map(str)
    cells = st.tuples(texts, *(st.just("") | each for each in (texts, amounts, prices, days)))
    tables, parents = [], [""]
    for depth in range(draw(st.integers(1, 5))):
        owners = [parent for parent in parents for _ in range(draw(st.integers(0 if depth else 1, 2)))]
        tables.append([(f"r{depth}-{number}", parent, *draw(cells)) for number, parent in enumerate(owners)])
        parents = [row[0] for row in tables[-1]]
    return standard, partner, tables, draw(st.booleans())


def as_csv(rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([COLUMNS, *rows])
    return text.getvalue()


@settings(max_examples=30)
@given(case=cases())
def test_rows_come_back_the_same(tmp_path_factory, case):
    standard, partner, tables, levels = case
    outbound, inbound, deepest = tmp_path_factory.mktemp("out"), tmp_path_factory.mktemp("in"), len(tables) - 1
    type_, version = (
        ("875", "005010") if standard == "x12" else ("PRICAT", STANDARDS[standard].map_keys["version"].example)
    )
    head = f"name: m\nstandard: {standard}\ntype: {type_}\nversion: {version}\nfor_each: t0\nkey: id\n"
    sources = {f"t{depth}": as_csv(rows) for depth, rows in enumerate(tables)}
    text = yaml.safe_dump({"segments": items(standard, 0, deepest, inbound=False, levels=levels)})
    made = maps.render(outbound, text, head=head, **sources)
    assert not made.problems

    (received,) = edi.read(io.BytesIO(written(partner, made.kinds[0], *made.bodies)), "file")
    text = yaml.safe_dump({"segments": items(standard, 0, deepest, inbound=True, levels=levels)})
    with RowReader(None, maps.NOW) as reader:
        found = reader.read(load(inbound, text, made.kinds[0]), "acme", None, received)
    assert (found.problems, found.unread) == ({}, set())

    names = {}
    for table, rows in zip(found.rows.identified(range(len(received)), "acme").tables, tables, strict=True):
        cells = table.cells
        assert list(zip(*(cells[name] for name in COLUMNS[2:]), strict=True)) == [row[2:] for row in rows]
        for row, document, own, parent in zip(
            rows, cells["document_id"], cells["row_id"], cells["parent_row_id"], strict=True
        ):
            names[document, own] = row[0]
            assert names.get((document, parent), "") == row[1]
