"""Each kind of source, inbox, port and configuration is broken in turn under `serve`, and then cured."""

import json
import logging
import os
import sqlite3
import sys
from contextlib import ExitStack, closing, contextmanager
from itertools import count

import duckdb
import openpyxl
import psycopg
import pytest
from support.databases import execute
from support.endpoints import endpoint
from support.file_servers import ftp_server
from support.serving import eventually, served, serving
from support.sshd import openssh
from support.supplier import Supplier, order
from support.workspaces import partner, x12

from edibatch.runtime import service

MAP = """\
{{name: {0}, standard: x12, type: 850, version: "004010", for_each: {0}, key: po, properties: {{partner: "'acme'"}},
  segments: ["BEG*00*SA*{{po}}**20270102", "PO1*1*1*EA*1"]}}
"""
FILE_SOURCES = {
    "tree": ("x.xml", "<order><po>X</po></order>"),
    "text": ("t.csv", "po\n"),
    "lines": ("j.jsonl", '{"po": "J"}\n'),
}
AS2 = {"sender": "MYCO", "receiver": "AS2", "sign": "none", "encrypt": "none", "receipt": "none"}


class Site:
    """One map for each kind of source, an inbox of each kind, and a partner for each kind of port."""

    def __init__(self, shop, sshd, ftp, database, remote_partner, webhook):
        self.shop, self.root, self.database, self.remote_partner = shop, shop.root, database, remote_partner
        self.numbers = count(100)
        execute(database, "create table orders (po text)")
        with closing(sqlite3.connect(self.root / "erp.db")) as erp:
            erp.execute("create table orders (po text)")
        for folder in ("remote-in", "remote-out", "ftp/in/out", "ftp/in/back"):
            (self.root / folder).mkdir()
        sources = {name: shop.write(file, text).name for name, (file, text) in FILE_SOURCES.items()}
        workbook = openpyxl.Workbook()
        workbook.active.append(["po"])
        workbook.save(self.root / "w.xlsx")
        duckdb.connect().sql("select 'Q' as po").write_parquet(str(self.root / "p.parquet"))
        sources |= {"sheet": "w.xlsx", "columnar": "p.parquet"}
        sources["embedded"] = {"database": "sqlite:///erp.db", "query": "select po from orders"}
        sources["server"] = {"database": database, "query": "select po from orders", "timeout": "2s"}
        for name in sources:
            shop.write(f"maps/{name}.yaml", MAP.format(name))
        ports = {
            "folder": {"to": "folder/out"},
            "sftp": {"to": sshd.url(self.root / "remote-out"), **sshd.login},
            "ftp": {"to": f"{ftp.url}/out", **ftp.login},
            "http": {"to": remote_partner.url},
            "as2": {"to": f"as2+{remote_partner.url}/as2", "as2": AS2},
        }
        shop.batch["release"] = {"documents": 1}
        shop.settings["ports"]["out"]["filter"] = "partner = 'acme'"
        for name, port in ports.items():
            shop.settings["partners"][name] = partner(name.upper())
            shop.settings["batches"][name] = {"partner": name, "release": {"documents": 1}}
            shop.settings["ports"][name] = {**port, "filter": f"partner = '{name}'"}
        for_acme = {"properties": {"partner": "acme"}}
        shop.settings["sources"].update(sources)
        shop.settings["inboxes"] = {
            "local": {"from": "in", **for_acme},
            "remote": {"from": sshd.url(self.root / "remote-in"), **sshd.login, **for_acme},
            "ftp": {"from": f"{ftp.url}/back", **ftp.login, **for_acme},
        }
        shop.settings.update(settle="0s", poll="1s", alarms={"webhook": webhook.url})
        shop.write("partners/more.yaml", "")
        shop.write("schemas/own.yaml", "extends: x12-004010-810\n")
        shop.settings["include"] = "partners/*.yaml"
        self.workspace = shop.workspace

    def send(self, to):
        number = next(self.numbers)
        self.workspace.submit(self.shop.write("posted.edi", x12(f"S{number}", number=number)), set={"partner": to})

    def add_row(self):
        """To the one source that is never broken. Returns its order."""
        number, path = next(self.numbers), self.root / "orders.csv"
        self.shop.write(path.name, f"{path.read_text()}{number},acme,P{number},2027-01-02,1,A,\n")
        return f"P{number}"

    @contextmanager
    def replaced(self, name, text):
        before = (self.root / name).read_text()
        self.shop.write(name, text(before))
        yield
        self.shop.write(name, before)

    @contextmanager
    def moved_away(self, name):
        away = (self.root / name).rename(self.root / "away")
        yield
        away.rename(self.root / name)

    @contextmanager
    def spoiled(self, name):
        (self.root / "away").write_bytes(whole := (self.root / name).read_bytes())
        (self.root / "cut").write_bytes(whole[: len(whole) // 2])
        (self.root / "cut").replace(self.root / name)
        yield
        (self.root / "away").replace(self.root / name)

    @contextmanager
    def locked_table(self):
        with psycopg.connect(self.database.replace("+psycopg", "")) as connection:
            connection.execute("lock table orders")
            yield

    @contextmanager
    def refused_file(self, inbox):
        self.shop.write(f"{inbox}/cut.edi", x12("CUT")[:-40])
        yield
        (self.root / inbox / "failed/cut.edi").unlink()

    @contextmanager
    def local_inbox_is_a_file(self):
        with self.replaced("edibatch.yaml", lambda text: text.replace("from: in\n", "from: t.csv/in\n")):
            yield

    @contextmanager
    def failing_port(self, name, broken):
        with broken:
            self.send(name)
            yield
        self.shop.wait(hours=1)

    @contextmanager
    def answering(self, status):
        self.remote_partner.answer = lambda _: status
        yield
        self.remote_partner.answer = lambda _: 200

    @contextmanager
    def file_in_the_way(self, name):
        self.shop.write(name, "")
        yield
        (self.root / name).unlink()

    def faults(self):
        """The code that each shows under, and the fault as a context."""
        yield "ragged-row", self.replaced("t.csv", lambda text: text + "A,B\n")
        yield "bad-json", self.replaced("j.jsonl", lambda text: text + "{\n")
        yield "xml-syntax", self.replaced("x.xml", lambda text: text[:-3])
        yield "unreadable", self.spoiled("w.xlsx")
        yield "unreadable", self.spoiled("p.parquet")
        yield "missing-file", self.moved_away("t.csv")
        yield "missing-file", self.moved_away("erp.db")
        yield "source-timeout", self.locked_table()
        yield "cut-short", self.refused_file("in")
        yield "cut-short", self.refused_file("remote-in")
        yield "cut-short", self.refused_file("ftp/in/back")
        yield "inbox-unavailable", self.local_inbox_is_a_file()
        yield "sftp-refused", self.moved_away("remote-in")
        yield "folder-unwritable", self.failing_port("folder", self.file_in_the_way("folder"))
        yield "folder-missing", self.failing_port("sftp", self.moved_away("remote-out"))
        yield "folder-missing", self.failing_port("ftp", self.moved_away("ftp/in/out"))
        yield "http-status", self.failing_port("as2", self.answering(503))
        yield "http-status", self.failing_port("http", self.answering(503))
        yield "yaml-syntax", self.replaced("edibatch.yaml", lambda text: text + "\tpoll: 1s\n")
        yield "unknown-key", self.replaced("partners/more.yaml", lambda _: "partner:\n")
        yield "unknown-key", self.replaced("schemas/own.yaml", lambda text: text + "segmnts: {}\n")
        yield "missing-column", self.replaced("maps/order.yaml", lambda text: text.replace("{po}", "{pop}"))


def test_each_fault_shows_everywhere_once_holds_up_nothing_else_and_clears(
    local_shop, postgresql_server, caplog, monkeypatch
):
    monkeypatch.setattr(service, "_REVIEW_SECONDS", 0.1)
    monkeypatch.setattr(service, "_idle_rest", lambda _: 0.1)
    caplog.set_level(logging.INFO, "edibatch")
    with ExitStack() as stack:
        sshd, remote_partner, webhook = map(stack.enter_context, (openssh(), endpoint(), endpoint()))
        ftp = stack.enter_context(ftp_server(local_shop.root / "ftp"))
        site = Site(local_shop, sshd, ftp, postgresql_server.new_database(), remote_partner, webhook)
        client = stack.enter_context(served(site.workspace, passes=True))

        def shown():
            return [each.code for each in site.workspace.status().attention]

        def told():
            return [alarm["details"]["code"] for post in webhook.posts for alarm in json.loads(post.body)["alarms"]]

        def logged():
            return [record.fields["code"] for record in caplog.records if record.levelno >= logging.WARNING]

        eventually(local_shop.sent)
        expected = []
        for code, fault in site.faults():
            expected.append(code)
            with fault:
                assert eventually(shown) == [code]
                assert site.workspace.status().exit_status == 1
                assert f'edibatch_attention{{code="{code}"}} 1' in client.get("/metrics").text
                assert "Needs attention" in client.get("/").text
                po = site.add_row()
                eventually(lambda: [po] in local_shop.sent())  # noqa: B023
                assert client.get("/healthz").status_code == 200
                eventually(lambda: len(told()) >= len(expected) and len(logged()) >= len(expected))
            eventually(lambda: not shown())
            assert told() == logged() == expected
        assert "Nothing needs attention" in client.get("/").text


@pytest.mark.skipif(sys.platform == "win32", reason="it has no named pipes in folders")
def test_a_source_that_never_answers_holds_up_no_other_and_no_shutdown(local_shop, monkeypatch):
    monkeypatch.setattr(service, "_STOP_SECONDS", 0.1)
    shop = local_shop
    shop.settings.update(settle="0s", sources={"orders": "orders.csv", "hung": "hung.csv"})
    shop.batch["release"] = {"documents": 1}
    shop.write("maps/hung.yaml", MAP.format("hung"))
    os.mkfifo(shop.root / "hung.csv")
    with serving(shop):
        shop.add(1)
        shop.save()
        eventually(shop.sent)
    (shop.root / "hung.csv").rename(pipe := shop.root / "pipe")
    os.close(os.open(pipe, os.O_RDWR))  # It lets the reading that was left behind end.


def test_run_raises_and_clears_incidents_too(shop):
    workspace = shop.workspace
    shop.write("orders.csv", "id\n1,2,3\n")
    with pytest.raises(Exception, match="orders.csv"):
        workspace.run()
    [incident] = workspace.status().incidents
    assert (incident.subject, workspace.status().exit_status) == ("map order", 1)
    assert shop.run().exit_status == workspace.status().exit_status == 0


def test_the_webhook_hears_once_of_a_batch_that_is_held(local_shop):
    local_shop.acme["numbers"] = {"interchange": {"start": 1, "end": 1}}
    with endpoint() as webhook:
        local_shop.settings["alarms"] = {"webhook": webhook.url}
        for number in (1, 2, 3):
            local_shop.add(number)
            local_shop.flush()
    [post] = webhook.posts
    assert [each["details"]["code"] for each in json.loads(post.body)["alarms"]] == ["numbers-used-up"]


def test_serve_reads_a_suspended_order_again_after_its_map_is_corrected(tmp_path):
    with Supplier(tmp_path) as supplier:
        supplier.settings["settle"] = "0s"
        supplier.receive(order("P1", purpose="05"))
        with serving(supplier):
            supplier.inbound["segments"][0] = "BEG*{purpose}*SA*{po}"
            supplier.save()
            assert eventually(supplier.taken) == ["P1"]
