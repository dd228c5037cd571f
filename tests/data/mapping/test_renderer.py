import random
import sqlite3
import tempfile
from contextlib import closing

import pytest
from support.maps import HEAD, NOW, bodies, faults, render, renderer, shown

from edibatch.core.documents import Property
from edibatch.core.names import Names
from edibatch.core.problems import InputError
from edibatch.data.expression import spill
from edibatch.data.mapping import document_rows, load_maps, partition
from edibatch.data.mapping.renderer import Renderer
from edibatch.data.sources import Catalog

NESTED = """
segments:
  - BEG*{id}*{count(*)}
  - for_each: customers
    match: customer
    segments: ["N1*{name}"]
  - for_each: lines
    match: id
    unmatched: ignore
    segments:
      - PO1*{no}
      - for_each: notes
        match: {order: orders.id, no: no}
        optional: true
        segments: ["NTE*{text}"]
"""


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("memory", [0, spill.MOST_IN_MEMORY])
def test_chunks_of_any_size_and_rows_in_any_order_make_the_same_documents(
    tmp_path, monkeypatch, shuffled, copies, memory
):
    monkeypatch.setattr(spill, "MOST_IN_MEMORY", memory)
    monkeypatch.setattr(partition, "CHUNK_BYTES", 4000)
    monkeypatch.setattr(document_rows, "ROW_RANGES", 20)
    monkeypatch.setattr(partition, "SMALL_TABLE_ROWS", 0)
    orders = [(id, id % 7) for id in range(60) for _ in range(copies)]
    lines = [(id, no) for id in range(61) for no in range(1 + id % 4)]
    notes = [(id, no, f"{id}-{no}-{n}") for id, no in lines for n in range(no % 3)]
    for rows in (orders, lines, notes) if shuffled else ():
        random.Random(1).shuffle(rows)
    tables = {"orders": [("id", "customer"), *orders], "lines": [("id", "no"), *lines]}
    tables |= {"notes": [("order", "no", "text"), *notes], "customers": [("customer", "name"), *enumerate("ABCDEFG")]}
    files = {name: "".join(",".join(map(str, row)) + "\n" for row in rows) for name, rows in tables.items()}
    with renderer(tmp_path, NESTED, **files) as each:
        chunks = list(each.chunks())
        reading = each.reading
    monkeypatch.undo()
    whole = render(tmp_path, NESTED, **files)
    assert len(chunks) > 3
    assert [body for chunk in chunks for body in bodies(chunk)] == [
        f"BEG*{id}*{copies}~N1*{'ABCDEFG'[customer]}~"
        + "".join(
            f"PO1*{no}~" + "".join(f"NTE*{n[2]}~" for n in notes if n[:2] == (id, no)) for i, no in lines if i == id
        )
        for id, customer in dict.fromkeys(orders)
    ]
    assert [[value for chunk in chunks for value in chunk.fingerprints[reading]]] == [*whole.fingerprints.values()]


def test_one_long_document_keeps_its_order(tmp_path):
    text = "segments:\n  - for_each: lines\n    match: id\n    segments: ['LX*{no}']"
    chunk = render(tmp_path, text, orders="id\n1\n", lines="id,no\n" + "".join(f"1,{no}\n" for no in range(150_000)))
    assert bodies(chunk) == ["".join(f"LX*{no}~" for no in range(150_000))]


def test_a_document_past_the_limit_is_a_fault(tmp_path, monkeypatch):
    monkeypatch.setattr("edibatch.core.limits.DOCUMENT_CHARACTERS", 8)
    chunk = render(tmp_path, "segments: ['BEG*{id}']", orders="id\nééé\n1234\n")
    assert faults(chunk, "code", "row") == {"1234": [("too-large", 3)]}


def test_no_rows_make_no_chunks_and_leave_no_files(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with renderer(tmp_path, "segments: ['BEG*{id}']", orders="id\n") as each:
        assert list(each.chunks()) == []
    assert list(scratch.iterdir()) == []


def test_origins_name_each_segments_line_and_row(tmp_path):
    text = """
    segments:
      - optional: REF*{note}
      - for_each: lines
        match: id
        level: I
        segments:
          - PO1*{no}
    """
    with renderer(tmp_path, text.rstrip(), orders="id,note\n1,\n2,x\n3,\n", lines="id,no\n2,a\n1,b\n3,c\n") as each:
        for chunk in each.chunks():
            second, first = map(list, chunk.origins([1, 0]))
    assert first == [("maps/m.yaml:11", "lines.csv", 3), ("maps/m.yaml:13", "lines.csv", 3)]
    assert second == [("maps/m.yaml:8", "orders.csv", 3), *((place, source, 2) for place, source, _ in first)]


def test_properties_have_types_and_faults(tmp_path):
    text = "properties: {Store: store, EDI.BatchId: 7, total: num(total), big: total > 5}\nsegments: [BEG*1]"
    chunk = render(tmp_path, text, orders="id,store,total\n1,007,9.50\n2,,x\n")
    assert chunk.properties == {
        "store": Property(["007", None]),
        "edi.batchid": Property(["7", "7"], "number"),
        "total": Property(["9.5", None], "number"),
        "big": Property(["true", None], "boolean"),
    }
    assert faults(chunk, "code", "place") == {"2": [("not-a-number", "maps/m.yaml:7")]}


BASE = """
segments:
  - {id: begin, segment: "BEG*{id}"}
  - id: items
    for_each: lines
    match: id
    unmatched: ignore
    segments:
      - PO1*{no}
      - {id: note, optional: "NTE*{note}"}
  - {id: end, segment: CTT*1}
"""
VARIANT = """
extends: m
partner: acme
version: 005010
replace:
  begin: BEG*X*{num(extra)}
after:
  note: [PID*1, PID*2]
remove: end
"""
VARIED = {"orders": "id,to,extra\n1,other,x\n2,other ACME,2\n3,77,y\n", "lines": "id,no,note\n1,a,\n2,b,n\n3,c,\n"}


def test_a_variant_makes_its_partners_documents(tmp_path):
    with renderer(tmp_path, "properties: {partner: '\"to\"'}" + BASE, variants=[VARIANT], **VARIED) as each:
        for chunk in each.chunks(partner_names=Names("partner", {"acme": "77"})):
            variant = chunk.variants["acme"]
            assert variant.origins([0])[0][0].place == "maps/v0.yaml:5"
    assert bodies(chunk)[1] == "BEG*2~PO1*b~NTE*n~CTT*1~"
    assert (variant.keys, variant.rows, variant.kinds[0].version) == (["2", "3"], [3, 4], "005010")
    assert shown(variant.bodies[0]) == "BEG*X*2~PO1*b~NTE*n~PID*1~PID*2~"
    assert faults(variant, "code", "place") == {"3": [("not-a-number", "maps/v0.yaml:5")]}
    assert variant.fingerprints == {reading: values[1:] for reading, values in chunk.fingerprints.items()}
    assert "extra" in next(iter(chunk.fingerprints))


def test_without_a_partner_property_a_variant_makes_every_document(tmp_path):
    assert render(tmp_path, BASE, variants=[VARIANT], **VARIED).variants["acme"].keys == ["1", "2", "3"]


def checked(folder, text, **options):
    with renderer(folder, text.rstrip(), **{"orders": "id,name\n", "lines": "id,qty\n"} | options) as each:
        return sorted(
            (int(problem.place.rpartition(":")[2]), problem.code, problem.describe()) for problem in each.check()
        )


def test_check_finds_every_mistake_with_its_line(tmp_path):
    text = """
    segments:
      - BEG*{nmae}*{uper(name)}
      - REF*{name +}
      - REF*{fixed(name)}*{lookup('unit', 'a', 'b', name)}
      - for_each: lines
        match: order
        segments: [LX*1]
      - for_each: lines
        segments: [LX*1]
      - for_each: lines
        match: id
        totals: {n: sum(qyt)}
        segments:
          - QTY*{sum(sum(qty))}*{lines.name}
      - for_each: line
        match: id
        segments: ["LX*{anything}"]
    """
    found = checked(tmp_path, text)
    assert [(line, code) for line, code, _ in found] == [
        (8, "bad-expression"),
        (8, "missing-column"),
        (9, "bad-expression"),
        (10, "bad-expression"),
        (10, "unknown-source"),
        (12, "missing-column"),
        (14, "bad-map"),
        (18, "missing-column"),
        (20, "bad-expression"),
        (20, "missing-column"),
        (21, "unknown-source"),
    ]
    said = "".join(text for _, _, text in found)
    assert all(f"Did you mean {name}?" in said for name in ("name", "upper", "qty", "lines"))


@pytest.mark.parametrize("setting", ["where: qty < n", "where: position < 3", "key: qty\n    where: qty < n"])
def test_check_refuses_a_circle(tmp_path, setting):
    text = f"segments:\n  - for_each: lines\n    match: id\n    {setting}\n"
    text += "    totals: {n: count(*)}\n    segments: [LX*1]"
    assert {code for _, code, _ in checked(tmp_path, text)} == {"bad-map"}


def test_check_names_the_line_of_a_missing_key_column(tmp_path):
    assert [each[:2] for each in checked(tmp_path, "segments: [BEG*1]", orders="name\n")] == [(6, "missing-column")]


def test_check_does_what_it_can_with_a_source_that_is_awaited(tmp_path):
    (tmp_path / "maps").mkdir()
    text = "properties: {a: x, b: x + 1}\nsegments: ['BEG*{x > 1}*{left(x, 2)}*{ccyymmdd(x + 1)}']"
    (tmp_path / "maps" / "m.yaml").write_text(HEAD + text)
    with Renderer(load_maps(tmp_path)["m"], Catalog(tmp_path, {}, awaited=["orders"]), NOW) as each:
        assert each.check() == []
        assert each.property_types == {"b": "number"}


def test_a_missing_column_fails_the_load_with_the_maps_line(tmp_path):
    with pytest.raises(InputError) as raised:
        render(tmp_path, "segments:\n  - BEG*{name}", orders="id,nam\n1,a\n")
    assert [(problem.code, problem.place) for problem in raised.value.problems] == [("missing-column", "maps/m.yaml:8")]


def test_a_query_gives_the_keys_and_fingerprints_of_a_file_but_needs_an_order(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript("create table t (id real, qty real); insert into t values (1, 1e-7), (2, 1e22)")
    query = {"database": "sqlite:///shop.db", "query": "select * from t"}
    text = "segments:\n  - for_each: lines\n    match: id\n    order_by: qty\n    segments: ['QTY*{qty}']"
    queried = render(tmp_path, text, settings={"orders": query, "lines": query})
    filed = render(tmp_path, text, orders="id\n1\n2\n", lines=f"id,qty\n1,0.0000001\n2,{10**22}\n")
    assert (queried.keys, queried.bodies, queried.fingerprints) == (filed.keys, filed.bodies, filed.fingerprints)
    with renderer(
        tmp_path, text.replace("    order_by: qty\n", ""), settings={"orders": query, "lines": query}
    ) as each:
        assert ["order_by" in problem.remedy for problem in each.check()] == [True]


def test_a_file_with_none_of_the_columns_gets_its_readers_advice(tmp_path):
    with renderer(tmp_path, "segments:\n  - BEG*{name}\n", orders="id~name\n1~Ann\n") as each:
        assert ["`delimiter:`" in problem.remedy for problem in each.check()] == [True, True]
