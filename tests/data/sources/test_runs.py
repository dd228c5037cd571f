"""Sources as a user meets them: through a whole run."""

import json

import pytest
import yaml
from support.databases import execute

import edibatch

MAP = """
name: order
standard: custom
delimiters: {element: "|", segment: "\\n"}
for_each: orders
key: id
properties: {partner: "'acme'"}
segments:
  - H|{id}|{ccyymmdd(day)}|{total}
  - for_each: items
    match: id
    where: qty > 0
    order_by: sku
    totals: {total: sum(qty * price)}
    segments:
      - D|{sku}|{qty}|{fixed(price, 2)}
"""
FIRST = "H|1|20200304|2473\nD|007|1234|2.00\nD|B|2|2.50\n"
SECOND = "H|2|20200413|0.25\nD|C|1|0.25\n"
NUMBERS = {"qty": "decimal", "price": "decimal"}


@pytest.fixture
def run(sources):
    """Runs the map on these sources, and returns the exit status and what that run sent."""
    seen = set()

    def run(settings, map=MAP, **options):
        rest = {"partners": {"acme": {"standard": "custom"}}, "batches": {"all": {"partner": "acme"}}}
        sources.write("edibatch.yaml", yaml.dump({"sources": settings, **rest, "ports": {"out": {"to": "out"}}}))
        sources.write("maps/order.yaml", map)
        outcome = edibatch.Workspace(sources.root).run(flush=True, **options)
        new = sorted(set(sources.root.glob("out/acme*")) - seen)
        seen.update(new)
        return outcome.exit_status, "".join(path.read_text() for path in new)

    return run


def test_a_bad_cell_holds_back_only_its_document_until_it_is_corrected(sources, run):
    settings = {
        "orders": {"file": "orders.csv", "types": {"day": "date %d.%m.%Y"}},
        "items": {"file": "items.csv", "decimal": ",", "types": NUMBERS},
    }
    sources.write("orders.csv", "id;day\n1;04.03.2020\n2;13.04.2020\n")
    items = "id;sku;qty;price\n1;007;1.234;2\n1;B;2;2,5\n\n2;C;1;0,25\n2;D;{};1\n"
    sources.write("items.csv", items.format("1.5"))
    assert run(settings) == (1, FIRST)
    [document] = edibatch.Workspace(sources.root).documents(state="suspended")
    [problem] = document.problems
    assert (problem.code, problem.source, problem.row) == ("not-a-number", "items.csv", 6)
    sources.write("items.csv", items.format("0"))
    assert run(settings) == (0, SECOND)


def test_nested_rows_need_no_match_and_may_change_places(sources, run):
    orders = [
        {
            "id": 1,
            "day": "2020-03-04",
            "items": [{"sku": "007", "qty": 1234, "price": 2}, {"sku": "B", "qty": 2, "price": 2.5}],
        },
        {"id": 2, "day": "2020-04-13", "items": [{"sku": "C", "qty": 1, "price": 0.25}]},
    ]
    settings = {"orders": "orders.json", "items": {"within": "orders", "array": "items"}}
    unmatched = MAP.replace("    match: id\n", "")
    sources.write("orders.json", json.dumps(orders))
    assert run(settings, unmatched) == (0, FIRST + SECOND)
    assert run(settings, unmatched, tables={"orders": orders[::-1]}) == (0, "")


def test_polling_sends_each_order_once_and_whole(run, url):
    execute(
        url,
        "create table orders (id integer, day date)",
        "create table items (id integer, sku varchar(9), qty integer, price decimal(9, 2))",
    )
    settings = {name: {"database": url, "query": f"select * from {name}"} for name in ("orders", "items")}
    settings["orders"]["since"] = "day"
    assert run(settings) == (0, "")
    execute(url, "insert into items values (1, 'B', 2, 2.5), (1, '007', 1234, 2), (2, 'C', 1, 0.25)")
    execute(url, "insert into orders values (1, '2020-03-04')")
    assert run(settings) == (0, FIRST)
    execute(url, "insert into orders values (2, '2020-04-13')")
    assert run(settings) == (0, SECOND)
    # The first order now lies before the mark, so a change to it would be reported only if it were fetched.
    execute(url, "update items set qty = 5 where sku = 'B'")
    assert run(settings) == (0, "")
