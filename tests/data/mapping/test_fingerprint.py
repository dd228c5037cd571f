"""Keys, readings and fingerprints, on which sending nothing twice rests."""

import hashlib

import pytest
from support.maps import HEAD, faults, render, renderer

MAP = """
segments:
  - BEG*{name}*{ccyymmdd(now)}*{lookup('units', 'a', 'b', 'x')}
  - for_each: lines
    match: id
    where: qty > 0
    segments:
      - PO1*{qty}
      - for_each: notes
        match: [id, no]
        optional: true
        segments: ["NTE*{text}"]
"""
SOURCES = {
    "orders": "id,name,unused\n1,Ann,a\n2,Bob,b\n",
    "lines": "id,no,qty\n1,1,5\n1,2,0\n1,3,6\n2,1,7\n",
    "notes": "id,no,text\n1,1,red\n1,3,blue\n",
    "units": "a,b\nx,y\n",
}


def fingerprints(folder, text=MAP, readings=(), **changed):
    with renderer(folder, text, **SOURCES | changed) as each:
        (chunk,) = each.chunks(readings)
        found = {reading: dict(zip(chunk.keys, values, strict=True)) for reading, values in chunk.fingerprints.items()}
        return each.reading, found


@pytest.mark.parametrize(
    ("source", "old", "new", "changed"),
    [
        ("orders", "Ann,a", "Ann,z", ""),
        ("orders", "1,Ann,a\n2,Bob,b", "2,Bob,b\n1.0,Ann,a", ""),
        ("orders", "id,name,unused", " ID,Name,other", ""),
        ("lines", "1,1,5\n1,2,0", "1,2,0\n1.0,1.0,5", ""),
        ("units", "x,y", "x,z", ""),
        ("orders", "Ann", "Anne", "1"),
        ("orders", "2,Bob,b", "2,Bob,b\n2,Bob,b", "2"),
        ("lines", "2,1,7", "2,1,7\n2,1,7\n2,1,7", "2"),
        ("lines", "1,2,0", "1,2,-1", "1"),
        ("lines", "1,1,5\n1,2,0\n1,3,6", "1,1,6\n1,2,0\n1,3,5", "1"),
        ("notes", "1,1,red\n1,3,blue", "1,3,red\n1,1,blue", "1"),
    ],
)
def test_a_fingerprint_changes_with_the_values_that_are_read(tmp_path, source, old, new, changed):
    reading, before = fingerprints(tmp_path)
    same, after = fingerprints(tmp_path, **{source: SOURCES[source].replace(old, new)})
    assert same == reading
    assert "".join(key for key in "12" if before[reading][key] != after[reading][key]) == changed


def test_a_new_map_still_gives_the_fingerprints_of_the_old(tmp_path):
    old, before = fingerprints(tmp_path)
    new, after = fingerprints(tmp_path, "segments: ['REF*{unused}']", [old])
    assert after.keys() == {old, new}
    assert after[old] == before[old] != after[new]


def test_a_reading_that_cannot_be_evaluated_is_left_out(tmp_path):
    old, _ = fingerprints(tmp_path)
    for changed in ({"orders": "id,unused\n1,a\n"}, {"notes": "id,no\n"}):
        new, after = fingerprints(tmp_path, "segments: ['REF*{unused}']", [old, "nonsense"], **changed)
        assert after.keys() == {new}
    with renderer(tmp_path, "segments: ['REF*{id}']", orders=SOURCES["orders"]) as each:
        assert [list(chunk.fingerprints) for chunk in each.chunks([old])] == [[each.reading]]


def test_the_form_of_readings_and_fingerprints_is_fixed(tmp_path):
    """Ledgers keep both. The expected digest is worked out here without DuckDB."""
    reading, found = fingerprints(tmp_path)
    assert reading == (
        '{"key":["id"],"rows":[{"columns":["name"]},'
        '{"columns":["qty"],"source":"lines","parent":0,"links":[["id",0,"id"]]},'
        '{"columns":["text"],"source":"notes","parent":1,"links":[["id",1,"id"],["no",1,"no"]]}],"respelled":true}'
    )
    rows = ["0\x01Bob", "1\x017\x012\x011"]
    total = sum(int.from_bytes(hashlib.md5(row.encode()).digest()[8:], "little") for row in rows)
    assert found[reading]["2"] == total % 2**64 - 2**63


def test_the_rules_for_rows_and_cells_change_no_key_or_fingerprint_of_format_0002(tmp_path):
    """The figures are those that release 0.1.0 gave. It took the last row of the lines for a footer."""
    reading = (
        '{"key":["id"],"rows":[{"columns":["name"]},'
        '{"columns":["qty"],"source":"lines","parent":0,"links":[["id",0,"id"]]}]}'
    )
    orders = "id,name\n 01 , Ann \n2\u00a0,#N/A\n3,NULL\n"
    lines = "no,id,qty\n1,01, 5\n2,1,6\n1,2\u00a0,\n2,,7\n1,9,1\n1,3,1.5E+3\nTotal,,19\n"
    text = "segments: ['BEG*{name}', {for_each: lines, match: id, where: qty > 0, segments: ['PO1*{qty}']}]"
    expected = {"01": 5484656861246906338, "2\xa0": -5436230368040706691, "3": -2176837775087612437}
    assert fingerprints(tmp_path, text, [reading], orders=orders, lines=lines)[1][reading] == expected


def test_moving_a_separated_row_to_another_line_changes_the_fingerprint(tmp_path):
    text = MAP.replace("match: [id, no]", "separated_by: blank_row")
    notes = ["text,x\na,1\n\nb,1\n\nc,1\n\nd,1\n", "text,x\nc,1\n\nb,1\n\na,1\n\nd,1\n"]
    (reading, before), (_, after) = (fingerprints(tmp_path, text, notes=each) for each in notes)
    assert [before[reading][key] == after[reading][key] for key in "12"] == [False, True]


def test_the_lookups_digest_follows_what_is_looked_up(tmp_path):
    digests = []
    for units in ("a,b\nx,y\nq,r\n", "b,a,c\nr,q,1\ny,x,2\n", "a,b\nx,z\nq,r\n"):
        with renderer(tmp_path, MAP, **SOURCES | {"units": units}) as each:
            each.load()
            digests.append(each.lookups_digest)
    assert digests[0] == digests[1] != digests[2]


def test_no_two_keys_collide(tmp_path):
    orders = "id,b\na/b,c\na,b/c\na\\,/c\n007,1.0\n7,1.10\n"
    chunk = render(tmp_path, "segments: [BEG*1]", head=HEAD.replace("key: id", "key: [id, b]"), orders=orders)
    assert chunk.keys == ["a\\/b/c", "a/b\\/c", "a\\\\/\\/c", "007/1", "7/1.10"]


def test_a_row_without_a_usable_key_is_a_faulty_document_of_its_own(tmp_path):
    rows = ["1,Ann", ",Bob", " ,Cy", "k" * 501 + ",Di", "a\x01b,Ed"]
    first = render(tmp_path, "segments: ['BEG*{name}']", orders="\n".join(["id,name", *rows]))
    assert list(faults(first, "code", "row").values()) == [[("unusable-key", row)] for row in (3, 4, 5, 6)]
    second = render(tmp_path, "segments: ['BEG*{name}']", orders="\n".join(["id,name", *reversed(rows)]))
    assert second.keys[::-1] == first.keys
    assert len(set(first.keys)) == 5
