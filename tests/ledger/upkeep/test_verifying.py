import pytest

from edibatch.ledger.upkeep.verifying import verify

DAMAGE = {
    "update copies set group_id = null where key = '1'": {"document-lost", "count-wrong"},
    "delete from copies where key = '1'": {"count-wrong"},
    "update copies set state = 'waiting' where key = '1'": {"document-doubled"},
    "update copies set key = '1', copy_number = 2 where key = '3'": {"document-doubled"},
    "update copies set pack_id = null where key = '7'": {"document-lost"},
    "update interchanges set documents = 3 where id = 1": {"count-wrong"},
    "update interchanges set number = 1 where id = 2": {"number-repeated"},
    "update counters set next = 2 where series = 'interchange'": {"number-repeated"},
    "delete from interchanges where id = 2": {"interchange-lost", "document-lost"},
    "delete from deliveries where id = 1": {"delivery-lost"},
    "update deliveries set interchange_id = 1 where id = 2": {"delivery-doubled", "delivery-lost"},
    "update deliveries set state = 'pending'; delete from contents": {"content-lost"},
    "update contents set content = substr(content, 1, 40)": {"content-lost"},
    "update packs set content = substr(content, 1, 40)": {"content-lost"},
    "delete from packs": {"content-lost"},
}


@pytest.fixture
def sent(shop):
    shop.batch["release"] = {"documents": 2}
    shop.add(*range(1, 8))
    shop.run()
    return shop


def test_each_broken_invariant_is_found(sent):
    sound = sent.workspace.verify()
    assert (sound.documents, sound.interchanges, sound.problems, sound.notes) == (7, 3, (), ())
    runtime = sent.workspace.runtime
    for statements, codes in DAMAGE.items():
        with runtime.ledger().write() as connection:
            for statement in statements.split(";"):
                connection.exec_driver_sql(statement)
            found = verify(connection, runtime.ledger().store, runtime.configuration())
            connection.rollback()
        assert ({problem.code for problem in found.problems}, found.exit_status) == (codes, 1), statements


def test_what_a_person_asked_for_is_no_fault(sent):
    sent.workspace.resend(1)
    sent.workspace.resend(2, renumber=True)
    sent.workspace.numbers("acme", interchange=50)
    sent.flush()
    sent.workspace.numbers("acme", interchange=20, force=True)
    sent.rows[1]["qty"] = 2
    sent.run()
    sent.workspace.resume("1")
    sent.flush()
    found = sent.workspace.verify()
    assert found.problems == ()
    assert [note.split("go ")[1] for note in found.notes] == ["from 4 to 50", "from 50 to 20"]


def test_numbers_that_wrap_are_no_fault(local_shop):
    local_shop.acme["numbers"] = {"interchange": {"end": 2, "wrap": True}}
    local_shop.batch["release"] = {"documents": 1}
    local_shop.add(1, 2, 3, 4)
    assert [each.control_number for each in local_shop.run().sealed] == ["1", "2", "1", "2"]
    assert local_shop.workspace.verify().problems == ()


def test_a_damaged_index_is_found(local_shop):
    local_shop.add("needle")
    local_shop.flush()
    local_shop.workspace.close()
    file = local_shop.root / ".edibatch/ledger.db"
    file.write_bytes(file.read_bytes().replace(b"needlereleased", b"nodulereleased"))
    assert [problem.code for problem in local_shop.workspace.verify().problems] == ["ledger-damaged"]
