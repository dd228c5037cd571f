import json
from datetime import date
from itertools import count

import pytest
from click.testing import CliRunner
from sqlalchemy import LargeBinary, select
from support.faults import Crash, failing_step
from support.workspaces import x12

from edibatch import EdibatchError
from edibatch.interfaces.cli.app import app
from edibatch.ledger import store as stores
from edibatch.ledger.contents import decompress
from edibatch.ledger.sql import add
from edibatch.ledger.tables import metadata, requests


def everything(shop):
    """All that the ledger's rows say, unpacked."""
    found = []
    with shop.workspace.runtime.ledger().read() as connection:
        for table in metadata.sorted_tables:
            for row in connection.execute(select(table)):
                for column, value in zip(table.c, row, strict=True):
                    packed = value and isinstance(column.type, LargeBinary) and table is not requests
                    found.append(repr(decompress(value) if packed else value))
    return "\n".join(found)


def answer(shop, group, verdict, quoted=""):
    fault = f"AK3*BEG*2**8~AK4*3**7*{quoted}~" if quoted else ""
    body = f"AK1*PO*{group}~AK2*850*0001~{fault}AK5*{verdict}~AK9*{verdict}*1*1*{int(verdict != 'R')}~"
    text = x12(("997", "FA", body), number=group).replace("ERP ", "ACME").replace("HUB ", "MYCO")
    return shop.submit(text.replace("*ERP*HUB*", "*ACME*MYCO*"))


def test_bodies_go_and_identities_and_counters_stay(shop):
    shop.batch["release"] = {"documents": 2}
    shop.add(1, 2, po="SECRETSENT", store="SECRETSTORE")
    shop.add(3)
    shop.add(4, qty="SECRETDISCARDED")
    shop.add(5, qty="SECRETREPLACED")
    shop.run()
    shop.workspace.discard("4")
    shop.add(5, qty="stillwrong")
    shop.run()
    with shop.workspace.runtime.ledger().write() as connection:
        add(connection, requests, delivery_id=1, message_id="m", headers=[], body=b"SECRETAS2", digest="", basis="")
    states = shop.states()
    shop.wait(days=89)
    assert shop.workspace.purge("90d").documents == 0
    assert "SECRETSENT" in everything(shop)

    shop.wait(days=2)
    purged = shop.workspace.purge("90d")
    assert (purged.interchanges, purged.documents, purged.kept, purged.exit_status) == (1, 3, 0, 0)
    assert "SECRET" not in everything(shop)
    assert shop.states() == states
    assert shop.workspace.trace("1")[0].segments == ()
    assert [problem.code for problem in shop.workspace.documents("discarded")[0].problems] == ["not-a-number"]
    assert "stillwrong" in shop.workspace.documents("suspended")[0].problems[0].message
    assert shop.workspace.verify().problems == ()
    with pytest.raises(EdibatchError, match="purged"):
        shop.workspace.resend(1)

    shop.workspace.release("orders")
    shop.add(5)
    shop.flush()
    assert list(shop.files()) == ["acme-1.edi", "acme-2.edi", "acme-3.edi"]
    assert shop.sent()[1:] == [["P3"], ["P5"]]


def test_what_is_still_to_be_delivered_or_repaired_is_kept(shop):
    shop.batch["release"] = {"documents": 1}
    shop.acme["acknowledge_within"] = "1d"
    shop.add(1, 2, 3)
    shop.run()
    answer(shop, 1, "E", "SECRETQUOTE")
    answer(shop, 2, "R", "REJECTEDQUOTE")
    shop.write("out/acme-4.edi", "the name is taken")
    shop.add(4)
    shop.run()
    assert [state for _, state in shop.states()] == ["accepted", "rejected", "delivered", "released"]
    assert "SECRETQUOTE" in everything(shop)
    shop.wait(days=9)
    purged = shop.workspace.purge(before=date(2027, 1, 5))
    assert (purged.interchanges, purged.acknowledgments, purged.kept) == (1, 1, 3)
    assert "SECRETQUOTE" not in everything(shop)
    assert "REJECTEDQUOTE" in everything(shop)
    (shop.root / "out/acme-4.edi").unlink()
    shop.workspace.resend(2, renumber=True)
    assert shop.sent()[3:] == [["P4"], ["P2"]]


def test_a_purge_that_is_cut_short_is_finished_by_the_next(local_shop):
    for step in count(1):
        local_shop.add(f"sent{step}", po="SECRET")
        local_shop.add(f"kept{step}", qty="x")
        local_shop.flush()
        with failing_step(step, Crash) as fault:
            local_shop.workspace.purge(before="2028-01-01")
        assert local_shop.workspace.verify().problems == ()
        local_shop.workspace.purge(before="2028-01-01")
        assert "SECRET" not in everything(local_shop)
        if not fault.happened:
            break
    assert step > 6


def test_what_a_late_acknowledgment_quotes_is_purged_too(local_shop):
    local_shop.add(1)
    local_shop.flush()
    local_shop.workspace.purge(before="2028-01-01")
    answer(local_shop, 1, "E", "SECRETQUOTE")
    assert "SECRETQUOTE" in everything(local_shop)
    local_shop.workspace.purge(before="2028-01-01")
    assert "SECRETQUOTE" not in everything(local_shop)


def test_it_is_gone_from_the_files_or_purge_says_that_it_is_not(local_shop, monkeypatch):
    def in_files():
        return any(
            b"SECRET" in path.read_bytes()
            for path in local_shop.root.glob(".edibatch/ledger.db*")
            if path.is_file() and "shm" not in path.name
        )

    monkeypatch.setattr(stores, "_CHECKPOINT_SECONDS", 0.01)
    local_shop.add(*range(300), qty="SECRET")
    local_shop.run()
    local_shop.workspace.discard(all=True)
    reader = local_shop.workspace.iter_documents()
    next(reader)
    assert [problem.code for problem in local_shop.workspace.purge(before="2028-01-01").problems] == [
        "purge-unfinished"
    ]
    reader.close()
    assert in_files()
    assert local_shop.workspace.purge(before="2028-01-01").problems == ()
    assert not in_files()


@pytest.mark.parametrize(
    "when", [{}, {"older_than": "90"}, {"before": "May"}, {"older_than": "1d", "before": "2027-01-01"}]
)
def test_an_unclear_age_is_refused(local_shop, when):
    with pytest.raises(EdibatchError, match="Write --older-than 90d"):
        local_shop.workspace.purge(**when)


def test_the_commands_say_what_they_did(local_shop, postgresql_server):
    def run(*arguments):
        result = CliRunner().invoke(app, ["-C", str(local_shop.root), *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout

    local_shop.add(1, 2)
    local_shop.flush()
    assert run("verify") == "The ledger is sound: 2 documents and 1 interchange.\n"
    assert json.loads(run("backup", file := str(local_shop.root / "a.db"), "--json"))["to"] == file
    assert "of 2 documents, 1 interchange and 0 acknowledgments" in run("purge", "--before", "2028-01-01")
    assert "Now set `store`" in run("move", postgresql_server.new_database())
    local_shop.settings["store"] = "sqlite:///restored.db"
    local_shop.save()
    assert "nothing sent after 2027-01-04 15:30:00 UTC" in run("restore", file)
