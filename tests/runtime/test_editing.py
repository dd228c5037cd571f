"""Editing the configuration while `serve` runs, and giving commands beside it."""

import sys
import threading

import pytest
from click.testing import CliRunner
from support.endpoints import endpoint
from support.serving import eventually, serving
from support.workspaces import save_whole, x12

from edibatch import EdibatchError, Workspace
from edibatch.interfaces.cli.app import app
from edibatch.runtime import service
from edibatch.runtime.reloading import Reloader

FILES = {
    "edibatch.yaml": """\
settle: SETTLE
include: [partners/*.yaml]
sources: {orders: orders.csv}
inboxes:
  erp: {from: in, settle: 0s, properties: {partner: acme}}
ports:
  archive: {to: archive}
""",
    "edibatch.prod.yaml": """\
ports:
  archive: {to: live/archive}
  acme: {to: out}
inboxes:
  erp: {from: live/in}
""",
    "partners/acme.yaml": """\
partners:
  acme:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
    receiver: {qualifier: ZZ, id: ACME}
    schema: acme-850
batches:
  orders:
    partner: acme
    release: {documents: 1}
ports:
  acme:
    to: trial
    retry_after: 1s
    retry_max: 1s
""",
    "maps/order.yaml": """\
name: order
standard: x12
type: 850
version: 004010
for_each: orders
key: po
properties: {partner: "'acme'"}
segments:
  - BEG*00*SA*{po}**20270102
  - PO1*1*1*EA*1
  - CTT*1
where: po <> 'DRAFT'
""",
    "schemas/acme-850.yaml": """\
extends: x12-004010-850
segments:
  BEG:
    elements:
      BEG03: {length: 1/5}
""",
}
CUTS = [(name, cut) for name, text in FILES.items() for cut in range(text.count("\n"))]
can_tell = pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="the system cannot tell")


class Site:
    """Three interchanges wait for the partner's port. One row is left out by `where`, and the schema refuses one."""

    def __init__(self, root, settle):
        self.root, self.files = root, {name: text.replace("SETTLE", settle) for name, text in FILES.items()}
        for name, text in {**self.files, "orders.csv": "po\nP1\nDRAFT\nTOOLONG\nP2\nP3\n", "out": ""}.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)
        self.workspace = Workspace(root, env="prod")
        self.workspace.run()

    def lines(self, name):
        return self.files[name].splitlines(keepends=True)

    def received(self, folder="out"):
        texts = [path.read_text() for path in sorted((self.root / folder).glob("*.edi"))]
        return [(text.split("BEG*00*SA*")[1].partition("*")[0], "CTT" in text) for text in texts]

    def assert_all_arrives_once_the_port_works(self):
        (self.root / "out").unlink()
        self.workspace.run()
        assert self.received() == self.received("live/archive") == [("P1", True), ("P2", True), ("P3", True)]
        assert not (self.root / "trial").exists()
        assert self.workspace.verify().problems == ()
        self.workspace.close()


@pytest.fixture
def looked(monkeypatch):
    """A function that returns once `serve` has had a whole look at the files."""
    monkeypatch.setattr(service, "_idle_rest", lambda _: 0.01)
    steps, step = [], Reloader.step
    monkeypatch.setattr(Reloader, "step", lambda *arguments: (step(*arguments), steps.append(None))[0])

    def wait():
        before = len(steps)
        eventually(lambda: len(steps) >= before + 2)

    return wait


@pytest.mark.parametrize("settle", [pytest.param("0s", marks=can_tell), "1h"])
def test_no_file_that_is_cut_short_is_taken(tmp_path, looked, settle):
    """Either its writer still has it open, or it has not settled."""
    site = Site(tmp_path, settle)
    with serving(site):
        digest = site.workspace.runtime.configuration().digest
        for name, cut in CUTS:
            with (tmp_path / name).open("w") as file:
                file.writelines(site.lines(name)[:cut])
                file.flush() if settle == "0s" else file.close()
                looked()
                assert site.workspace.runtime.configuration().digest == digest, (name, cut)
                (tmp_path / name).write_text(site.files[name])
    site.assert_all_arrives_once_the_port_works()


def test_no_delivery_is_lost_to_a_file_that_stays_cut_short_and_is_taken(tmp_path, looked):
    site = Site(tmp_path, "0s")
    with serving(site):
        for name, cut in CUTS:
            if name in ("edibatch.yaml", "partners/acme.yaml", "edibatch.prod.yaml"):
                for text in ("".join(site.lines(name)[:cut]), site.files[name]):
                    save_whole(tmp_path / name, text)
                    looked()
    (tmp_path / "out").unlink()
    site.workspace.run()
    # A partner without its `schema` line is a sound configuration, and under it the fourth order may go.
    assert site.received()[:3] == [("P1", True), ("P2", True), ("P3", True)]
    assert site.workspace.verify().problems == ()
    site.workspace.close()


@can_tell
def test_run_takes_no_file_that_was_read_half_saved_and_has_been_closed_since(local_shop, monkeypatch):
    local_shop.add(1)
    workspace, path = local_shop.workspace, local_shop.root / "maps/order.yaml"
    with path.open("a") as file:

        def finish_saving(_):
            if not file.closed:
                file.write("where: po <> 'P1'\n")
                file.close()
            return False

        monkeypatch.setattr("edibatch.runtime.runtime.is_being_written", finish_saving)
        with pytest.raises(EdibatchError, match="saved while it was being read"):
            workspace.run(flush=True)
    assert (workspace.run(flush=True).exit_status, local_shop.sent()) == (0, [])


def test_run_takes_no_file_that_is_being_saved(local_shop):
    workspace = local_shop.workspace
    with (local_shop.root / "maps/order.yaml").open("a"), pytest.raises(EdibatchError, match="open for writing"):
        workspace.run()


def test_rows_that_are_saved_with_an_edit_are_read_under_it(local_shop):
    shop = local_shop
    shop.settings["settle"] = "0.3s"
    shop.batch["release"] = {"documents": 1}
    shop.add(1)
    with serving(shop):
        eventually(shop.sent)
        shop.map["where"] = "po <> 'P2'"
        shop.add(2, 3)
        shop.save()
        eventually(lambda: ["P3"] in shop.sent())
    assert shop.sent() == [["P1"], ["P3"]]


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [("maps/order.yaml", "{po}", "{pop}"), ("edibatch.yaml", "standard: x12", "standard: x12\n    schema: absent")],
)
def test_commands_that_send_nothing_leave_a_refused_edit_refused(local_shop, name, right, wrong):
    shop = local_shop
    shop.settings["settle"] = "0s"
    shop.batch["release"] = {"documents": 2}
    shop.settings["batches"]["spare"] = {"partner": "acme", "filter": "false"}
    shop.add(1)
    workspace = shop.workspace
    with serving(shop), Workspace(shop.root) as beside:
        eventually(workspace.documents)
        shop.write(name, (shop.root / name).read_text().replace(right, wrong))
        eventually(lambda: workspace.status().incidents)
        beside.numbers("acme", interchange=7)
        beside.purge("90d")
        beside.discard(all=True)
        beside.stop("spare", hold=True)
        beside.backup(shop.root / "backup.db")
        assert workspace.runtime.served.is_in_force()
        shop.write("orders.csv", (shop.root / "orders.csv").read_text() + "2,acme,P2,2027-01-02,1,A,\n")
        eventually(shop.sent)
    assert (shop.sent(), list(shop.files())) == ([["P1", "P2"]], ["acme-7.edi"])


def test_submit_and_resume_refuse_an_edit_that_names_a_missing_schema(shop):
    shop.add(1)
    shop.add(2, qty="x")
    shop.run()
    in_force = shop.workspace.runtime.pipeline()
    shop.acme["schema"] = "absent"
    with pytest.raises(EdibatchError, match="absent"):
        shop.submit(x12("A"), partner="acme")
    with pytest.raises(EdibatchError, match="absent"):
        shop.workspace.resume(all=True)
    assert in_force.is_in_force()
    assert shop.states() == [("1", "waiting"), ("2", "suspended")]


def test_submit_leaves_an_edit_refused_until_it_is_corrected(local_shop):
    shop = local_shop
    shop.settings["settle"] = "0s"
    shop.add(1)
    workspace, right = shop.workspace, shop.map["segments"][0]
    with serving(shop):
        eventually(workspace.documents)
        in_force = workspace.runtime.served
        shop.map["segments"][0] = right.replace("{po}", "{pop}")
        shop.save()
        eventually(lambda: workspace.status().incidents)
        shop.batch["release"] = {"documents": 5}
        shop.save()
        with Workspace(shop.root) as beside, pytest.raises(EdibatchError, match="missing-column"):
            beside.submit(shop.write("a.edi", x12("A")), set={"partner": "acme"})
        assert in_force.is_in_force()
    shop.map["segments"][0] = right
    assert shop.submit(x12("A"), partner="acme").documents.accepted == 1


def test_rows_and_baselines_leave_an_edited_map_out_of_force(shop):
    shop.run()
    in_force = shop.workspace.runtime.pipeline()
    shop.map["where"] = "po <> 'P2'"
    shop.add(1, 2)
    shop.run(baseline=True)
    shop.workspace.submit_rows("order", [{**shop.rows[1], "id": 3}])
    assert in_force.is_in_force()
    shop.flush()
    assert shop.states() == [("1", "skipped"), ("3", "delivered")]


def test_status_shows_a_refused_edit_though_it_cannot_read_the_file(shop):
    shop.settings["settle"] = "0s"
    workspace, status = shop.workspace, ["-C", str(shop.root), "status"]
    with serving(shop):
        shop.write("edibatch.yaml", (shop.root / "edibatch.yaml").read_text() + "ports: [")
        eventually(lambda: workspace.status().incidents)
        result = CliRunner().invoke(app, status)
        assert (result.exit_code, "incident 1, the configuration: not valid YAML" in result.output) == (1, True)


def test_serve_follows_an_edit_that_a_run_beside_it_has_put_in_force(local_shop):
    shop = local_shop
    shop.settings["settle"] = "0.3s"
    workspace = shop.workspace
    with serving(shop), Workspace(shop.root) as beside:
        shop.batch["release"] = {"documents": 1}
        shop.map["segments"][0] = "BEG*00*SA*{pop}**20270102"
        shop.save()
        with pytest.raises(EdibatchError, match="missing-column"):
            beside.run()
        workspace.submit(shop.write("a.edi", x12("A")), set={"partner": "acme"})
        eventually(lambda: shop.sent() == [["A"]])


def test_a_port_that_is_renamed_keeps_its_deliveries_and_one_that_is_removed_holds_them(shop):
    shop.write("blocked", "")
    shop.settings["ports"] = {"first": {"to": "blocked/a"}, "second": {"to": "blocked/b"}}
    shop.add(1)
    shop.flush()
    shop.settings["ports"] = {"renamed": {"to": "blocked/a"}, "out": {"to": "out", "filter": "false"}}
    (shop.root / "blocked").unlink()
    assert [each.port for each in shop.run().delivered] == ["renamed"]
    [waiting] = shop.workspace.status().deliveries
    assert (waiting.port, waiting.problem.code, shop.states()) == ("second", "port-missing", [("1", "released")])
    assert [each.location for each in shop.workspace.resend(1, port="out").delivered] == ["out/acme-1.edi"]
    shop.workspace.settle(waiting.delivery_id, arrived=True)
    assert shop.workspace.status().exit_status == shop.workspace.verify().exit_status == 0


def test_a_resend_waits_for_no_other_partners_port(local_shop):
    shop, answer = local_shop, threading.Event()
    shop.add_partner("bolt", release={"documents": 1})
    shop.add(1)
    with endpoint(lambda _: answer.wait(60) and 200) as hanging:
        shop.settings["settle"] = "0s"
        shop.settings["ports"]["out"]["filter"] = "partner = 'acme'"
        shop.settings["ports"]["bolt"] = {"to": hanging.url, "filter": "partner = 'bolt'"}
        shop.flush()
        (shop.root / "out/acme-1.edi").unlink()
        shop.add(2, partner="bolt")
        with serving(shop):
            eventually(lambda: hanging.posts)
            shop.workspace.resend(1, partner="acme")
            assert (shop.sent(), shop.states()[1]) == ([["P1"]], ("2", "released"))
            answer.set()
