"""A ledger that a release wrote opens whole: it remembers what was sent, and carries on."""

import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import JSON, MetaData, func, insert, select
from support.workspaces import START

from edibatch import Workspace
from edibatch.ledger import migrations
from edibatch.ledger.store import open_store

RECORDED = sorted((Path(__file__).parent / "released").glob("*.zip"))


@pytest.fixture(params=RECORDED, ids=lambda path: path.stem)
def workspace(request, tmp_path, store):
    shutil.unpack_archive(request.param, tmp_path)
    if store:
        to_postgresql(tmp_path, request.param.stem, store)
    with Workspace(tmp_path, lambda: START) as opened:
        yield opened


def to_postgresql(root, revision, url):
    """Makes the ledger that the release would have written there: its format's tables, with the recorded rows."""
    old, new = open_store(None, root), open_store(url, root)
    with closing(old), closing(new), old.engine.connect() as source, new.engine.begin() as target:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, revision)
        recorded = MetaData()
        recorded.reflect(source, only=lambda name, _: name != "alembic_version")
        for table in recorded.sorted_tables:
            for column in table.c:
                if isinstance(column.type, JSON):
                    column.type = JSON(none_as_null=True)
            if rows := source.execute(select(table)).mappings().all():
                target.execute(insert(table), rows)
                if "id" in table.c:
                    sequence = func.pg_get_serial_sequence(table.name, "id")
                    target.execute(select(func.setval(sequence, func.max(table.c.id))))
    shutil.rmtree(root / ".edibatch")
    with (root / "edibatch.yaml").open("a") as settings:
        settings.write(f"store: {url}\n")


def sent(root):
    return {path.name: re.findall(r"BEG\*00\*SA\*(\w+)", path.read_text()) for path in root.glob("out/*.edi")}


def test_every_document_is_as_it_was_left(workspace):
    states = ["skipped", "accepted", "rejected", "accepted", "delivered", "waiting", "suspended", "discarded"]
    assert [each.state for each in workspace.documents()] == states
    assert workspace.verify().exit_status == 0


def test_its_documents_are_found_by_their_references(workspace):
    assert [(each.key, each.state) for each in workspace.documents(reference="P3")] == [("3", "rejected")]
    assert [each.state for each in workspace.documents(reference="FILED")] == ["delivered"]


def test_nothing_goes_twice_and_the_numbers_run_on(workspace, tmp_path):
    orders = tmp_path / "orders.csv"
    orders.write_text(orders.read_text().replace("2027-02-30", "2027-02-28", 1))
    assert workspace.submit(tmp_path / "submitted.edi", set={"partner": "acme"}).documents.skipped == 1
    tally = workspace.run(flush=True).documents
    assert tally.suspended == 0
    assert sent(tmp_path) == {"acme-3.edi": ["P5", "P6"]}


def test_an_edited_map_does_not_make_what_was_sent_look_changed(workspace, tmp_path):
    path = tmp_path / "maps/order.yaml"
    path.write_text(path.read_text().replace("*EA*", "*CA*"))
    workspace.run()
    assert [each.key for each in workspace.documents("suspended")] == ["6"]


def test_its_bodies_and_interchanges_can_be_sent_again(workspace, tmp_path):
    workspace.resend(2)
    workspace.resend(rejected=True, renumber=True)
    assert sent(tmp_path) == {"acme-2.edi": ["FILED"], "acme-3.edi": ["P3"]}
