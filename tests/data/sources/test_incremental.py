from functools import partial

import pytest
from support.databases import execute
from support.sources import refusal

from edibatch.data.sources import RequestedColumns


class Poller:
    """Passes of one map, each given the last one's marks."""

    def __init__(self, sources, url):
        self.sources, self.url, self.watermarks = sources, url, {}
        self.also_keys = ()
        self.execute = partial(execute, url)
        stamp = "timestamp" if url.startswith("postgresql") else "datetime"
        self.execute(
            f"create table orders (id integer, changed {stamp}, version integer, day date)",
            f"create table items (order_id integer, sku varchar(9), changed {stamp})",
            "insert into orders values (1, '2020-01-01 08:00:00', 10, '2020-01-01'),"
            " (2, '2020-01-05 12:00:00', 5000, '2020-01-05')",
            "insert into items values (1, 'a', '2020-01-01 08:00:00'), (1, 'b', '2020-01-01 08:00:00'),"
            " (2, 'c', '2020-01-05 12:00:00')",
        )

    def source(self, table, **settings):
        return {"database": self.url, "query": f"select * from {table}", **settings}

    def load(self, settings, **requested):
        catalog = self.sources.catalog(settings, since=self.watermarks, also_keys=self.also_keys)
        loaded = self.sources.load_all(catalog, **requested)
        self.watermarks = catalog.watermarks
        return loaded

    def poll(self, items=(), since="changed", **orders):
        """The ids of the orders that a pass fetches, and their items."""
        loaded = self.load(
            {"orders": self.source("orders", since=since, **orders), "items": self.source("items", **dict(items))},
            orders=RequestedColumns(["id"], key=["id"]),
            items=RequestedColumns(["order_id", "sku"], parent=("orders", {"Order_Id": "ID"})),
        )
        return "".join(sorted(key or "-" for key in loaded["orders"].values("id"))), "".join(
            sorted(loaded["items"].values("sku"))
        )


@pytest.fixture
def erp(sources, url):
    return Poller(sources, url)


@pytest.mark.parametrize("since", ["changed", "version", "day"])
def test_after_the_first_pass_only_recent_orders_come_each_with_all_its_items(erp, since):
    assert erp.poll(since=since) == ("12", "abc")
    assert erp.poll(since=since) == ("2", "c")
    erp.execute("update orders set changed = '2020-01-09 12:00:00', version = 9000, day = '2020-01-09' where id = 1")
    assert erp.poll(since=since) == ("12", "abc")
    assert erp.poll(since=since) == ("1", "ab")


@pytest.mark.parametrize("since", ["changed", "version", "day"])
def test_a_late_commit_within_the_overlap_is_not_missed(erp, since):
    erp.poll(since=since)
    erp.execute("insert into orders values (3, '2020-01-05 10:30:00', 4500, '2020-01-04')")
    assert erp.poll(since=since)[0] == "23"
    assert erp.poll(since=since, overlap="0")[0] == "2"


@pytest.mark.parametrize(
    ("keys", "fetched"),
    [({"1"}, "12"), ({"7"}, "2"), ({"1", "PO-1"}, "12"), ({"1", *map(str, range(10, 1500))}, "12"), ({"it's"}, "12")],
)
def test_keys_are_fetched_again_or_else_everything_is(erp, keys, fetched):
    erp.poll()
    erp.also_keys = keys
    assert erp.poll()[0] == fetched


def test_a_changed_item_brings_its_whole_order(erp):
    erp.poll({"since": "changed"})
    assert erp.poll({"since": "changed"}) == ("2", "c")
    erp.execute("update items set changed = '2020-01-06 00:00:00' where sku = 'b'")
    assert erp.poll({"since": "changed"}) == ("12", "abc")


def test_a_flat_query_gives_every_row_of_a_key_that_has_one_recent_row(erp):
    erp.execute("insert into items values (1, 'd', '2020-01-09 00:00:00')")
    for expected in ("abcd", "abd"):
        loaded = erp.load(
            {"items": erp.source("items", since="changed")}, items=RequestedColumns(["sku"], key=["order_id"])
        )
        assert "".join(sorted(loaded["items"].values("sku"))) == expected


def test_a_row_dated_far_ahead_hides_nothing(erp):
    erp.execute("insert into orders (id, changed) values (8, '2999-01-01 00:00:00')")
    erp.poll()
    erp.execute("insert into orders (id, changed) values (3, '2020-01-06 00:00:00')")
    assert erp.poll()[0] == "238"


def test_rows_with_no_time_or_no_key_always_come(erp):
    erp.execute("insert into orders (id, changed) values (3, null), (null, '2020-01-05 12:00:00')")
    erp.poll()
    assert erp.poll()[0] == "-23"


def test_an_edited_query_is_read_whole_again(erp):
    erp.poll()
    assert erp.poll(query="select * from orders where id > 0")[0] == "12"


def test_a_source_that_is_looked_up_is_read_whole(erp):
    erp.poll()
    assert erp.load({"orders": erp.source("orders", since="changed")}, orders="id")["orders"].table.rows == 2


def test_what_cannot_be_a_mark_is_refused_on_the_first_pass(erp):
    assert refusal(erp.poll, since="version", overlap="2h").code == "bad-since"
    assert refusal(erp.poll, since="chnged").remedy == "Did you mean changed?"
    assert refusal(erp.poll, since="word", query="select id, 'new' as word from orders").code == "bad-since"
