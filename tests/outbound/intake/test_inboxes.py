import errno
import os
import sys
import tempfile

import pytest
from support.answers import functional_acknowledgment
from support.workspaces import control_message, x12

from edibatch import InputError, UsageError

ROWS = "id,partner,po,date,qty,store\n1,acme,P1,2027-01-02,1,A\n2,acme,P2,2027-01-02,1,A\n"


@pytest.fixture
def inbox(shop):
    shop.settings["inboxes"] = {"erp": {"from": "in"}}
    shop.batch.update(id=1, filter="inbox = 'erp'")
    return shop.root / "in"


def listed(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_files_move_to_done_or_to_failed_with_the_reason(shop, inbox):
    shop.write("in/a.edi", x12("A"))
    shop.write("in/b.edi", x12("B", "C", number=2)[:-40])
    shop.write("in/c.edi.part", "still being copied")
    with pytest.raises(InputError, match="in/b.edi"):
        shop.flush()
    assert listed(inbox) == ["c.edi.part", "done/a.edi", "failed/b.edi", "failed/b.edi.reason.txt"]
    assert "in/b.edi" in (inbox / "failed/b.edi.reason.txt").read_text()
    assert shop.sent() == [["A"]]


@pytest.mark.parametrize("seconds", [0, 60], ids=["a transaction each", "one for all"])
def test_many_997s_in_one_pass_hold_in_their_order_and_each_file_has_its_own_notices(shop, monkeypatch, seconds):
    monkeypatch.setattr("edibatch.ledger.pacing._SHARED_SECONDS", seconds)
    shop.settings["inboxes"] = {"edi": {"from": "in"}}
    shop.batch["release"] = {"documents": 1}
    shop.add("1", "2", "3")
    shop.run()
    for name, (group, verdict) in zip("abcde", [(1, "A"), (2, "R"), (9, "A"), (3, "R"), (3, "A")], strict=True):
        shop.write(f"in/{name}.edi", functional_acknowledgment("PO", group, verdict=verdict))
    assert [[each.code for each in file.notices] for file in shop.run().files] == [
        [],
        ["partner-rejected"],
        ["acknowledgment-unmatched"],
        ["partner-rejected"],
        ["acknowledgment-contradicts"],
    ]
    assert dict(shop.states()) == {"1": "accepted", "2": "rejected", "3": "accepted"}


def test_a_name_that_comes_again_replaces_nothing(shop, inbox):
    for number in (1, 2):
        shop.write("in/a.edi", x12(f"A{number}", number=number))
        shop.flush()
    assert listed(inbox) == ["done/a.2.edi", "done/a.edi"]
    assert shop.sent() == [["A1"], ["A2"]]


def test_a_trigger_never_overtakes_its_data_and_may_come_again(shop, inbox):
    for number in (1, 2):
        shop.write("in/0.xml", control_message(BatchId=1))
        shop.write("in/1.edi", x12(f"A{number}", number=number))
        shop.run()
    assert shop.sent() == [["A1"], ["A2"]]


@pytest.mark.parametrize(
    "fields",
    [
        {"BatchId": 1},
        {"BatchName": "orders", "DestinationPartyName": "acme"},
        {"DestinationParty": 7, "EdiMessageType": 0},
    ],
)
def test_a_submitted_control_message_acts_in_the_next_pass(shop, inbox, fields):
    shop.acme["party_id"] = 7
    shop.add(1)
    shop.batch.pop("filter")
    shop.submit(control_message(**fields))
    assert shop.sent() == []
    shop.run()
    assert shop.sent() == [["P1"]]


def test_control_messages_stop_and_start(shop, inbox):
    for number, action in enumerate(["EdiBatchTerminate", "EdiBatchOverride", "EdiBatchActivate"], 1):
        shop.write("in/a.edi", x12(f"A{number}", number=number))
        shop.write("in/c.xml", control_message(action, BatchId=1))
        shop.run()
    assert shop.sent() == [["A1"]]
    shop.flush()
    assert shop.sent() == [["A1"], ["A2", "A3"]]


@pytest.mark.parametrize(
    ("fields", "code"),
    [({"DestinationParty": 7, "EdiMessageType": 0}, "control-ambiguous"), ({"BatchId": 9}, "control-unknown-batch")],
)
def test_a_control_message_must_mean_one_batch(local_shop, fields, code):
    local_shop.acme["party_id"] = 7
    local_shop.settings["batches"]["more"] = {"partner": "acme"}
    with pytest.raises(InputError, match=code):
        local_shop.submit(control_message(**fields))


@pytest.fixture
def exports(shop):
    del shop.settings["sources"]
    shop.settings["inboxes"] = {"exports": {"from": "in", "source": "orders", "then_release": "orders"}}
    return shop.root / "in"


def test_a_dropped_file_is_a_source_once(shop, exports):
    assert shop.run().exit_status == 0
    shop.write("in/monday.csv", ROWS)
    shop.run()
    shop.write("in/tuesday.csv", ROWS + "3,acme,P3,2027-01-02,1,A\n")
    shop.run()
    assert shop.sent() == [["P1", "P2"], ["P3"]]
    assert listed(exports) == ["done/monday.csv", "done/tuesday.csv"]


@pytest.mark.parametrize("text", [ROWS + "3,acme\n", ROWS.replace("qty", "amount"), "", "\0\1\2"])
def test_a_dropped_file_that_cannot_be_read_fails_whole(shop, exports, text):
    shop.write("in/bad.csv", text)
    with pytest.raises(InputError, match="in/bad.csv"):
        shop.run()
    assert listed(exports) == ["failed/bad.csv", "failed/bad.csv.reason.txt"]
    assert shop.states() == []


def test_a_dropped_file_stays_while_another_source_is_at_fault(shop, exports):
    shop.settings["sources"] = {"units": "units.csv"}
    shop.map["segments"][1] = "PO1*1*1*{lookup('units', 'store', 'unit', store)}*1"
    shop.write("in/monday.csv", ROWS)
    with pytest.raises(InputError, match="units.csv"):
        shop.run()
    assert listed(exports) == ["monday.csv"]
    shop.write("units.csv", "store,unit\nA,EA\n")
    shop.run()
    assert shop.sent() == [["P1", "P2"]]


def test_an_edit_to_an_inboxs_properties_reaches_what_waits(shop, inbox):
    shop.add_partner("bolt")
    shop.settings["inboxes"]["erp"]["properties"] = {"partner": "acme"}
    shop.write("in/a.edi", x12("A"))
    shop.run()
    shop.settings["inboxes"]["erp"]["properties"] = {"partner": "bolt"}
    shop.flush()
    assert list(shop.files()) == ["bolt-1.edi"]


def test_a_property_that_nothing_declares_cannot_be_set(local_shop):
    with pytest.raises(UsageError, match="Did you mean partner"):
        local_shop.submit(x12("A"), parnter="acme")


def test_a_wrong_count_suspends_its_document_until_someone_resumes_it(shop):
    shop.submit(x12("A", "B").replace("SE*4", "SE*9", 1), partner="acme")
    shop.flush()
    assert shop.sent() == [["B"]]
    shop.workspace.resume(all=True)
    shop.flush()
    assert shop.sent() == [["B"], ["A"]]


def test_a_dropped_file_stays_while_no_map_reads_its_source(shop):
    shop.settings["sources"]["returns"] = "returns.csv"
    shop.settings["inboxes"] = {"returns": {"from": "in", "source": "returns"}}
    shop.write("in/monday.csv", ROWS)
    with pytest.raises(InputError, match="no map reads"):
        shop.run()
    assert listed(shop.root / "in") == ["monday.csv"]


can_tell = pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="the system cannot tell")


@can_tell
def test_a_file_that_is_open_for_writing_is_left_and_so_is_its_trigger(shop, exports):
    shop.settings["inboxes"]["control"] = {"from": "control"}
    shop.write("control/go.xml", control_message(BatchName="orders", DestinationPartyName="acme"))
    shop.write("in/early.csv", ROWS.replace("\n1,", "\n3,").replace("\n2,", "\n4,").replace(",P", ",Q"))
    del shop.settings["inboxes"]["exports"]["then_release"]
    with (exports / "slow.csv").open("w") as file:
        file.write(ROWS[:-10])
        file.flush()
        outcome = shop.run()
        assert (set(outcome.left), outcome.exit_status, shop.sent()) == ({"in/slow.csv"}, 0, [])
        file.write(ROWS[-10:])
    shop.run()
    assert shop.sent() == [["Q1", "Q2", "P1", "P2"]]


@can_tell
@pytest.mark.parametrize("name", ["in/a.edi", "orders.csv"])
def test_a_file_that_was_left_open_needs_attention_until_it_is_closed(shop, inbox, name):
    shop.save()
    shop.write("in/a.edi", x12("A"))
    with (shop.root / name).open("a"):
        os.utime(shop.root / name, (1, 1))
        assert [each.code for each in shop.run().attention] == ["file-left-open"]
    assert shop.run().attention == []


def test_a_file_that_grew_after_it_was_taken_is_read_again(shop, exports):
    shop.write("in/monday.csv", ROWS)
    shop.run()
    with (exports / "done/monday.csv").open("a") as file:
        file.write("3,acme,P3,2027-01-02,1,A\n")
    shop.run()
    assert shop.sent() == [["P1", "P2"], ["P3"]]
    assert listed(exports) == ["done/monday.csv"]
    assert shop.run().files == []


def test_a_file_in_failed_needs_attention_until_it_is_removed_or_dismissed(shop, inbox):
    for name in "ab":
        shop.write(f"in/{name}.edi", x12("A")[:-40])
    with pytest.raises(InputError):
        shop.run()
    assert shop.run().exit_status == 1
    first, second = shop.workspace.status().incidents
    assert second.subject == "file failed/b.edi of inbox erp"
    shop.workspace.dismiss(first.id)
    (inbox / "failed/b.edi").unlink()
    assert shop.run().exit_status == shop.workspace.status().exit_status == 0


def test_a_good_file_stays_while_the_temporary_folder_is_full(shop, exports, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    shop.write("in/monday.csv", ROWS)
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "mkdtemp", full)
        with pytest.raises(InputError, match="temporary-folder-full"):
            shop.run()
    assert listed(exports) == ["monday.csv"]
    assert shop.run().exit_status == 0
    assert shop.sent() == [["P1", "P2"]]
