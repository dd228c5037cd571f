import pytest
from support.outbox import codes, files_in, payload

from edibatch.core.problems import UsageError
from edibatch.ledger.deliveries.repairs import doubt_all
from edibatch.outbound import delivery


def configure(outbox, suffix=".edi", settled=None, unmatched=(), **folders):
    outbox.ports = {}
    for name, to in folders.items():
        outbox.port(to, name)
    matching = [name for name in folders if name not in unmatched]
    outbox.change(
        delivery.reassign, lambda row: dict.fromkeys(matching, f"{row.id}{suffix}"), outbox.ports, {}, settled
    )
    return outbox.deliver()


@pytest.fixture
def half_delivered(outbox):
    """Port `out` has delivered the interchange, and port `copy` is failing."""
    (outbox.root / "blocked").touch()
    outbox.port("blocked/copy", "copy")
    outbox.seal(ports=["out", "copy"])
    outbox.deliver()
    (outbox.root / "out/1.edi").unlink()
    return outbox


def locations(report):
    return [each.location for each in report.delivered]


def test_a_delivery_waits_for_its_port_to_come_back(half_delivered):
    report = configure(half_delivered, out="out", other="elsewhere")
    assert (locations(report), codes(report)) == ([], ["port-missing"])
    assert not half_delivered.delivered_at(1)
    assert locations(configure(half_delivered, out="out", copy="fixed")) == ["fixed/1.edi"]


def test_a_delivery_waits_while_its_ports_filter_leaves_it_out(half_delivered):
    report = configure(half_delivered, unmatched=["copy"], out="out", copy="fixed")
    assert (locations(report), codes(report)) == ([], ["port-missing"])
    assert locations(configure(half_delivered, out="out", copy="fixed")) == ["fixed/1.edi"]


def test_a_delivery_follows_its_partner_to_another_port(half_delivered):
    report = configure(half_delivered, unmatched=["copy"], out="out", copy="fixed", other="elsewhere")
    assert locations(report) == ["elsewhere/1.edi"]


def test_a_port_that_is_merely_new_gets_nothing_old(half_delivered):
    assert locations(configure(half_delivered, out="out", extra="extra", copy="fixed")) == ["fixed/1.edi"]


def test_one_that_is_settled_as_lost_goes_by_a_new_port(outbox):
    outbox.seal()
    assert codes(configure(outbox, new="new")) == ["port-missing"]
    outbox.change(delivery.settle, 1, False)
    assert locations(configure(outbox, settled=1, new="new")) == ["new/1.edi"]


def test_a_corrected_name_frees_a_held_delivery(outbox):
    (outbox.root / "out").mkdir()
    (outbox.root / "out/1.edi").write_text("theirs")
    outbox.seal(2)
    assert codes(outbox.deliver()) == ["name-taken"]
    assert locations(configure(outbox, ".x12", out="out")) == ["out/1.x12", "out/2.x12"]


@pytest.mark.parametrize("taken", [False, True])
def test_the_same_bytes_go_again(outbox, taken):
    outbox.seal()
    outbox.deliver()
    first = outbox.delivered_at(1)
    if taken:
        (outbox.root / "out/1.edi").unlink()
    outbox.wait(hours=1)
    assert outbox.change(delivery.redeliver, 1, ("out", "other.edi")) == [2]
    assert codes(outbox.deliver()) == []
    assert files_in(outbox.root / "out") == {"1.edi": payload(1)}
    assert [(each.state, each.again) for each in outbox.history()] == [("delivered", False), ("delivered", True)]
    assert outbox.delivered_at(1) == first


def test_the_same_bytes_go_again_through_a_port_since_renamed(outbox):
    outbox.seal()
    outbox.deliver()
    for _ in range(2):
        outbox.change(delivery.redeliver, 1, None)
        assert locations(configure(outbox, renamed="out")) == ["out/1.edi"]
    assert [(each.port, each.state) for each in outbox.history()] == [("renamed", "delivered")] * 3


def test_after_a_restore_nothing_unfinished_goes_until_it_is_settled(half_delivered):
    half_delivered.seal()
    assert half_delivered.change(doubt_all, "the ledger was restored") == 2
    assert (codes(half_delivered.deliver()), half_delivered.states()) == (
        ["in-doubt"] * 2,
        ["delivered", "in_doubt", "in_doubt"],
    )
    half_delivered.change(delivery.settle, 3, False)
    assert locations(half_delivered.deliver()) == ["out/2.edi"]


def test_repairs_that_would_double_or_lose_something_are_refused(half_delivered):
    half_delivered.seal()
    for action, arguments, code in [
        (delivery.redeliver, (1, None), "not-yet-delivered"),
        (delivery.redeliver, (9, None), "unknown-interchange"),
        (delivery.settle, (1, False), "nothing-to-settle"),
        (delivery.settle, (3, True), "nothing-to-settle"),
        (delivery.settle, (9, True), "unknown-delivery"),
    ]:
        with pytest.raises(UsageError, match=code):
            half_delivered.change(action, *arguments)
    assert half_delivered.states() == ["delivered", "pending", "pending"]
