import tracemalloc

import pytest
from support.flat_files import ORDERS_TEXT, ORDERS_XSD
from support.sources import refusal

from edibatch.data.sources import ID, PARENT, ROW

ORDERS = """<?xml version="1.0"?>
<o:Export xmlns:o="urn:shop" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <Sent>today</Sent>
  <o:Order id="007" rush="true">
    <ShipTo><City> Malmö </City></ShipTo>
    <Lines>
      <Line no="1"><Sku>A&amp;B</Sku><Qty uom="EA">2.50</Qty><Serial>x</Serial><Serial>y</Serial></Line>
      <Line no="2"><Sku><![CDATA[<C>]]></Sku><Qty xsi:nil="true"/></Line>
    </Lines>
  </o:Order>
  <o:Order id="8"><Lines><Line no="1"><Sku>D</Sku><Serial>z</Serial></Line></Lines></o:Order>
  <o:Order id="9"><Lines/></o:Order>
</o:Export>
"""
NESTED = {
    "orders": {"file": "orders.xml", "array": "order"},
    "lines": {"within": "orders", "array": "Lines.Line"},
    "serials": {"within": "lines", "array": "Serial"},
}


@pytest.mark.parametrize("array", ["Order", "Export.Order"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_elements_and_attributes_are_columns(sources, array, encoding):
    loaded = sources.read(ORDERS.encode(encoding), "id rush shipto_city", file="orders.xml", array=array)
    assert loaded.select("id", "rush", "shipto_city", ROW) == [
        ("007", "true", "Malmö", 1),
        ("8", None, None, 2),
        ("9", None, None, 3),
    ]


@pytest.mark.parametrize("block", [7, 65536])
def test_repeated_elements_are_sources_within_their_parents(sources, monkeypatch, block):
    monkeypatch.setattr("edibatch.data.sources.xml_records._BLOCK_BYTES", block)
    sources.write("orders.xml", ORDERS)
    catalog = sources.catalog(NESTED)
    loaded = sources.load_all(catalog, lines=f"id no sku qty qty_uom {ID}", serials=f"value {PARENT}")
    assert loaded["lines"].select("id", "no", "sku", "qty", "qty_uom") == [
        ("007", "1", "A&B", "2.50", "EA"),
        ("007", "2", "<C>", None, None),
        ("8", "1", "D", None, None),
    ]
    first, _, third = loaded["lines"].values(ID)
    assert loaded["serials"].select("value", PARENT) == [("x", first), ("y", first), ("z", third)]


def test_without_array_the_root_is_the_row(sources):
    assert sources.read('<Order id="1"><Po>P1</Po></Order>', "id po", file="a.xml").select("id", "po") == [("1", "P1")]


def test_a_column_typed_text_keeps_its_spaces(sources):
    loaded = sources.read(ORDERS, "shipto_city", file="a.xml", array="Order", types={"shipto_city": "text"})
    assert loaded.values("shipto_city")[0] == " Malmö "


def test_no_value_is_chosen_from_an_element_that_repeats(sources):
    text = "<a><o><n><city>X</city></n><n><city>Y</city></n></o><o><n><city>Z</city></n></o></a>"
    loaded = sources.read(text, "n_city", file="a.xml", array="o")
    assert loaded.values("n_city") == [None, "Z"]
    assert loaded.bad_cells("n_city") == ["(an element that repeats)", None]


def test_a_file_with_no_rows_is_empty(sources):
    assert sources.read("<Export/>", "id", file="a.xml", array="Order").values("id") == []


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        (ORDERS[:-30], "xml-syntax", "a.xml:12"),
        ("", "xml-syntax", "a.xml:1"),
        (ORDERS.replace("o:Order", "o:Orders"), "missing-column", None),
        ('<!DOCTYPE a [<!ENTITY b "c">]>\n<a/>', "xml-doctype", "a.xml:1"),
        ("<a><Order>" + "<b>" * 200 + "</b>" * 200 + "</Order></a>", "too-large", "a.xml"),
    ],
)
def test_a_bad_file_is_refused(sources, text, code, place):
    problem = refusal(sources.read, text, "id", file="a.xml", array="Order")
    assert (problem.code, problem.place) == (code, place)


def test_memory_does_not_grow_with_the_file(sources):
    def peak(count):
        sources.write("a.xml", "<a>" + f"<Order><id>1</id><note>{'x' * 1000}</note></Order>" * count + "</a>")
        tracemalloc.start()
        sources.load({"file": "a.xml", "array": "Order"}, "id")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(12_000) < 2 * peak(3_000)


def test_a_flat_file_is_read_as_its_xml_and_again_when_its_schema_changes(sources):
    sources.write("orders.txt", ORDERS_TEXT)
    sources.write("orders.xsd", ORDERS_XSD)
    settings = {
        "orders": {"file": "orders.txt", "flat_file": "orders.xsd", "array": "Order"},
        "lines": {"within": "orders", "array": "Line"},
    }
    catalog = sources.catalog(settings)
    assert sources.load_all(catalog, lines="head_po sku qty")["lines"].select("head_po", "sku", "qty") == [
        ("PO-1", "WIDGET", "12"),
        ("PO-1", "GADGET", "3"),
        ("PO-2", "SPROCKET", "150"),
    ]
    stamp = catalog.stamp(["lines"])
    sources.write("orders.xsd", ORDERS_XSD + "\n")
    assert catalog.stamp(["lines"]) != stamp
