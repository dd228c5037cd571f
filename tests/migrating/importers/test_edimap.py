import pytest
from support.imports import ORDERS_EDIMAP, edimap, fields, import_file, read_yaml

from edibatch.core.problems import InputError
from edibatch.edi.schema import Library


def imported(root, text):
    (root / "orders.xml").write_text(text, encoding="utf-8")
    result = import_file(root / "orders.xml", root)
    assert Library(root / "schemas").check() == []
    return result, read_yaml(root / "maps/orders.yaml")


def segment(code, inner="", attributes=""):
    return f'<medi:segment segcode="{code}" xmltag="{code.lower()}" {attributes}>{inner}</medi:segment>'


@pytest.mark.parametrize("version", ["1.0", "1.7"])
def test_each_repeating_node_is_a_source(tmp_path, version):
    result, written = imported(tmp_path, ORDERS_EDIMAP.replace("1.0.xsd", f"{version}.xsd"))
    assert result.sources.splitlines() == [
        "sources:",
        "  header: data/header.csv  # status, order-id, date, first, last, state",
        "  order-item: data/order-item.csv  # position, title, price",
    ]
    assert (written["for_each"], written["key"]) == ("header", "order-id")
    items = {"for_each": "order-item", "separated_by": "blank_row"}
    assert written["segments"] == [
        'HDR*{status}*{"order-id"}*{date}',
        "CUS*{first}^{last}*{state}",
        {**items, "segments": ['ORD*{"order-item"."position"}*{title}*{price}']},
    ]


def test_names_that_clash_are_kept_apart(tmp_path):
    repeating = segment("C", fields("order", "a_id"), 'maxOccurs="2"')
    result, written = imported(
        tmp_path, edimap(segment("A", fields("id", "x", "X")) + segment("B", fields("id")) + repeating * 2)
    )
    assert written["segments"][:2] == ["A*{a_id}*{x}*{X_2}", "B*{b_id}"]
    assert [loop["segments"] for loop in written["segments"][2:]] == [
        ['C*{"order"}*{c.a_id}'],
        ['C*{"order"}*{c_2.a_id}'],
    ]
    assert "c_2: data/c_2.csv" in result.sources


@pytest.mark.parametrize(
    ("first", "second", "truncate", "noted"),
    [("true", "true", None, 0), ("true", "false", "false", 1), ("", "", "false", 0)],
)
def test_truncation_needs_every_segment_to_allow_it(tmp_path, first, second, truncate, noted):
    segments = (segment("A", fields("a", "b"), f'truncatable="{value}"') for value in (first, second))
    result, written = imported(tmp_path, edimap("".join(segments) + segment("Z", fields("z"))))
    assert (written.get("truncate"), written["key"]) == (truncate, "_row")
    assert sum("truncatable" in note for note in result.notes) == noted


def importing(resource, reference='segref="x:A"', attributes=""):
    before = f'<medi:import resource="{resource}" namespace="x" {attributes}/>'
    return edimap(segment("A", attributes=reference), before=before)


@pytest.mark.parametrize("resource", ["shared.xml", "/org/example/shared.xml", "https://example.invalid/shared.xml"])
def test_imports_are_followed_to_local_files(tmp_path, resource):
    (tmp_path / "more").mkdir()
    (tmp_path / "shared.xml").write_text(importing("more/inner.xml", 'nodeTypeRef="x:A"'))
    (tmp_path / "more/inner.xml").write_text(edimap(segment("A", fields("a", "b") + segment("B", fields("c")))))
    result, written = imported(tmp_path, importing(resource, attributes='truncatableSegments="true"'))
    assert (written["segments"], written.get("truncate"), result.notes[1:]) == (["A*{a}*{b}", "B*{c}"], None, ())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (importing("gone.xml"), "gone.xml is not there"),
        (edimap(segment("A", fields("a")), 'segment="!" field="|" fieldRepeat="~"'), "fieldRepeat"),
        (edimap(segment("A\\*X.*", fields("a"))), "is a pattern"),
        (edimap(segment("A", '<medi:field xmltag="a" type="Date" typeParameters="format=d.M.y"/>')), "format=d.M.y"),
        (edimap(segment("ISA", fields("a"))), "envelope"),
        (edimap(segment("A", fields("a"), 'maxOccurs="5"')), "at most 5"),
    ],
)
def test_what_is_not_converted_is_said(tmp_path, text, said):
    assert any(said in note for note in imported(tmp_path, text)[0].notes)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<edimap/>", "needs <delimiters>"),
        (edimap(""), "no segments"),
        (edimap(segment("A"), 'segment="!"'), "needs `field`"),
        (edimap(segment("A", fields("a")), 'segment="!" field="x"'), "cannot be a delimiter"),
        (edimap(segment("")), "segcode"),
        (ORDERS_EDIMAP.replace('component="^"', ""), "needs `component`"),
        (edimap(segment("A", attributes='minOccurs="one"')), "not a whole number"),
        (importing("orders.xml", 'segref="x:B"'), "has no segment B"),
        (importing("orders.xml"), "too-large"),
    ],
)
def test_a_bad_edimap_writes_nothing(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        imported(tmp_path, text)
    assert [path.name for path in tmp_path.iterdir()] == ["orders.xml"]


@pytest.mark.parametrize(("code", "component"), [("A", "*"), ("ISA", ">")])
def test_a_delimiter_that_is_never_used_and_in_the_way_is_dropped(tmp_path, code, component):
    text = edimap(segment(code, fields("a")), f'segment="~!$" field="*" component="{component}"')
    assert imported(tmp_path, text)[1]["delimiters"] == {"element": "*", "segment": "~"}
