"""Each button reaches what its page showed, and its notice says what really happened."""

import shutil

import pytest
from support.console import Console
from support.serving import acknowledgment, connect, served
from support.workspaces import control_message, x12

from edibatch import InputError


@pytest.fixture
def console(person):
    return Console(person)


@pytest.fixture
def sent(local_shop):
    local_shop.add(1, 2, 3)
    local_shop.flush()
    return local_shop


def test_a_groups_button_passes_over_an_older_document_that_was_suspended_meanwhile(console, local_shop):
    local_shop.add(1)
    local_shop.add(2, 3, 4, qty="x")
    local_shop.run()
    discard = console.buttons("/suspended")["Discard all"]
    assert "3 documents (4, 3, 2)" in discard.question
    local_shop.add(1, 5, qty="x")
    local_shop.add(4)
    local_shop.run()
    notice = discard.press()
    assert "2 documents discarded. 1 document was left alone" in notice
    states = {"1": "suspended", "2": "discarded", "3": "discarded", "4": "waiting", "5": "suspended"}
    assert dict(local_shop.states()) == states


def test_a_group_too_long_to_list_is_refused_if_it_has_changed(console, local_shop, monkeypatch):
    monkeypatch.setattr("edibatch.reports.shown._LISTED", 1)
    local_shop.add(1)
    local_shop.add(2, 3, qty="x")
    local_shop.run()
    stale = console.buttons("/suspended")["Discard all"]
    local_shop.add(1, qty="x")
    local_shop.run()
    assert "changed since the page was shown" in stale.press()
    fresh = console.buttons("/suspended")["Discard all"]
    local_shop.add(4, qty="x")
    local_shop.run()
    assert fresh.press().startswith("3 documents discarded.")
    assert list(local_shop.codes()) == ["4"]


def test_resume_does_not_approve_a_cause_that_the_page_did_not_show(console, local_shop):
    local_shop.add(1, qty="x")
    local_shop.run()
    resume = console.buttons("/documents/1")["Resume"]
    local_shop.add(1, date="soon")
    local_shop.run()
    assert resume.press().startswith("Nothing was changed.")


def test_discarded_documents_come_back_together(console, local_shop):
    local_shop.add(1, 2, 3)
    local_shop.run()
    local_shop.workspace.discard(1, 2, 3)
    assert "Tick the documents" in console.press("/documents?state=discarded", "Bring back")
    assert console.press("/documents?state=discarded", "Bring back", ticks=["1", "3"]).startswith(
        "2 documents resumed."
    )
    assert dict(local_shop.states()) == {"1": "waiting", "2": "discarded", "3": "waiting"}


def test_resume_says_that_it_sends_a_second_copy_and_what_changed(console, sent):
    sent.add(2, qty=5)
    sent.run()
    change = "PO1*1*1*EA*1 is now PO1*1*5*EA*1"
    for path in ("/suspended", "/documents/4"):
        question = console.buttons(path)["Resume"].question
        assert "second copy" in question and change in question
    assert "What changed Since the copy in interchange 1 PO1*1*1*EA*1 PO1*1*5*EA*1" in console.text("/documents/4")
    assert f"1 goes as a second copy. acme already has 2. {change}" in console.press("/documents/4", "Resume")


def test_a_question_pairs_changed_segments_and_marks_one_that_it_cuts(console, local_shop):
    local_shop.map["segments"] += ["MSG*{note}"]
    local_shop.add(1, note="a")
    local_shop.flush()
    local_shop.add(1, qty=5, note="b" * 200)
    local_shop.run()
    question = console.buttons("/documents/2")["Resume"].question
    assert question.endswith(f"PO1*1*1*EA*1 is now PO1*1*5*EA*1; MSG*a is now MSG*{'b' * 116}….")


def test_a_rebuild_with_a_mistyped_fix_says_that_nothing_went(console, sent):
    sent.submit(acknowledgment("A", "R", "A"))
    sent.add(2, qty="1O")
    sent.save()
    notice = console.press("/documents/2", "Rebuilt")
    assert notice.startswith("Nothing was sent. 1 document is suspended, and did not go.") and '"1O"' in notice
    assert len(sent.files()) == 1
    assert "resend failed suspended, and not sent: document 2 for acme" in console.text("/audit")


def test_resend_rejected_sends_the_rest_after_one_went_alone(console, sent):
    sent.submit(acknowledgment("R", "R", "A"))
    stale = console.buttons("/interchanges/1")["Resend rejected"]
    notice = console.press("/documents/1", "Renumbered")
    assert notice.startswith("1 document was released again. Interchange 2 to acme was delivered.")
    assert "1 rejected document" in console.buttons("/interchanges/1")["Resend rejected"].question
    assert "Interchange 3 to acme was delivered" in stale.press()
    assert "Nothing was sent" in stale.press()
    assert sent.sent() == [["P1", "P2", "P3"], ["P1"], ["P2"]]
    assert "Resend rejected" not in console.buttons("/interchanges/1")


def test_the_command_also_resends_the_rest_of_the_rejected(sent):
    sent.submit(acknowledgment("R", "R", "A"))
    sent.workspace.resend(keys=1, renumber=True)
    sent.workspace.resend(1, rejected=True, renumber=True)
    assert sent.sent()[1:] == [["P1"], ["P2"]]


def test_an_interchange_is_not_resent_in_place_of_another_with_its_number(console, local_shop):
    for number, test in enumerate([True, False], 1):
        local_shop.acme["test"] = test
        local_shop.add(number)
        local_shop.flush()
    for path in (local_shop.root / "out").glob("*.edi"):
        path.unlink()
    assert "was delivered" in console.press("/interchanges/1", "The same file")
    assert local_shop.sent() == [["P1"]]


def test_a_resend_to_a_folder_that_has_gone_is_not_called_delivered(console, sent):
    shutil.rmtree(sent.root / "out")
    (sent.root / "out").write_text("in the way")
    button = console.buttons("/interchanges/1")["The same file"]
    assert button.press().startswith("Interchange 1 to acme was not delivered, and will be tried again.")
    assert "bad" in button.notices[0].classes
    for path in ("/interchanges/1", "/interchanges?stage=undelivered", "/documents/1"):
        assert "failing" in console.text(path), path


def test_a_held_delivery_is_listed_as_held_and_then_as_settled(console, local_shop):
    local_shop.write("out/acme-1.edi", "in the way")
    local_shop.add(1)
    local_shop.flush()
    assert "acme orders held" in console.text("/interchanges")
    assert "on your word" in console.press("/interchanges/1", "The partner has it")
    assert "acme-1.edi settled" in console.text("/interchanges/1")
    for path in ("/interchanges/1", "/documents/1"):
        assert "on the word of Dispatch" in console.text(path)


def test_a_batchs_buttons(console, local_shop):
    local_shop.add(1, 2)
    local_shop.run()
    buttons = console.buttons("/")
    assert buttons["Release, then stop"].question == "Send 2 documents from orders to acme, and then stop it?"
    assert buttons["Stop and hold"].press() == "Batch orders is stopped. 2 documents wait in it."
    assert buttons["Release"].press() == "Batch orders released nothing. It is stopped. 2 documents wait in it."
    assert console.press("/", "Start") == "Batch orders is active. 2 documents wait in it."
    assert (
        buttons["Release, then stop"]
        .press()
        .startswith("Batch orders released 2 documents. Interchange 1 to acme was delivered. It is stopped.")
    )


@pytest.mark.parametrize("label", ["Release", "Release, then stop"])
@pytest.mark.parametrize("meanwhile", ["a new one comes", "an older one takes the place of another"])
def test_a_release_sends_no_document_that_its_page_did_not_show(console, local_shop, label, meanwhile):
    local_shop.add(1, qty="x")
    local_shop.add(2, 3)
    local_shop.run()
    stale = console.buttons("/")[label]
    if meanwhile == "a new one comes":
        local_shop.add(4)
    else:
        local_shop.add(1)
        local_shop.add(2, qty="x")
    local_shop.run()
    assert "has changed since the page was shown, so nothing was done" in stale.press()
    assert (local_shop.sent(), local_shop.workspace.status().batches[0].state) == ([], "active")
    assert "was delivered" in console.press("/", label)


def test_a_release_neither_counts_nor_sends_documents_that_wait_for_their_map(console, local_shop):
    local_shop.map["hold_for"] = "1h"
    local_shop.add(1, 2)
    local_shop.run()
    assert console.buttons("/")["Release"].question is None
    assert "Waits for order 2 to stay unchanged until 2027-01-04 16:30" in console.text("/documents/2")
    assert "Waits for order 2 to stay unchanged" in console.text("/references/P2")
    local_shop.submit(x12("A"), partner="acme")
    release = console.buttons("/")["Release"]
    assert release.question == "Send 1 document from orders to acme?"
    release.press()
    assert local_shop.sent() == [["A"]]


def test_a_button_that_acted_says_so_though_a_source_could_not_be_read(console, sent):
    sent.add(4)
    sent.run()
    (sent.root / "out/acme-1.edi").unlink()
    stop = console.buttons("/")["Release, then stop"]
    sent.write("orders.csv", (sent.root / "orders.csv").read_text() + "5,ragged\n")
    notice = console.press("/interchanges/1", "The same file")
    assert notice.startswith("Interchange 1 to acme was delivered. A source could not be read.")
    assert "(orders.csv:6)" in notice
    assert stop.press().startswith("Batch orders is stopped. 1 document waits in it. A source could not be read.")
    assert sent.sent() == [["P1", "P2", "P3"]]


def test_each_submitted_file_has_its_own_result(console, sent):
    sent.batch["filter"] = "true"
    sent.save()
    files = {
        "orders.edi": x12("A", ("850", "PO", "BEG*00*SA*B**20270231~PO1*1*1*EA*1~")),
        "notes.txt": "hello",
        "997.edi": acknowledgment("A", "R", "A"),
    }
    button = console.buttons("/submit")["Submit"]
    orders, notes, answer = button.press(files=[("file", each) for each in files.items()]).split(" | ")
    assert orders.startswith("orders.edi: 1 document taken in. 1 document suspended.")
    assert notes.startswith("notes.txt: refused.")
    assert "Interchange 1 to acme now has 2 accepted, 1 rejected" in answer
    links = [[each.get("href") for each in notice.iter("a")] for notice in button.notices]
    assert links == [["/documents/4", "/documents/5"], [], ["/interchanges/1"]]


def test_a_control_message_says_what_its_batch_did(local_shop, monkeypatch):
    monkeypatch.setattr("edibatch.interfaces.web.console.submit_notices._TRIGGER_WAIT_SECONDS", 60)
    local_shop.settings["settle"] = "0s"
    local_shop.add(1)
    local_shop.run()
    with served(local_shop.workspace, passes=True) as client, connect(client.base_url) as person:
        console = Console(person)

        def submit(action):
            return console.press(
                "/submit", "Submit", files={"file": ("c.xml", control_message(action, BatchName="orders"))}
            )

        assert "Batch orders released 1 document. Interchange 1 to acme was delivered." in submit("EdiBatchOverride")
        assert submit("EdiBatchOverride") == "c.xml: Batch orders released nothing. Nothing was waiting."
        assert submit("EdiBatchTerminate") == "c.xml: Batch orders is stopped."


def test_a_stray_acknowledgment_can_be_dismissed(console, sent):
    sent.submit(acknowledgment("A", group=77))
    assert "--acknowledgment" not in console.text("/")
    assert "is dismissed" in console.press("/", "Dismiss")
    assert sent.workspace.status().warnings == ()


def test_an_incident_can_be_dismissed(console, local_shop):
    local_shop.settings["inboxes"] = {"drop": {"from": "in"}}
    local_shop.write("in/notes.txt", "hello")
    with pytest.raises(InputError, match="not-edi"):
        local_shop.run()
    assert "Nothing was repaired" in console.press("/", "Dismiss")
    assert "Nothing needs attention" in console.text("/")
