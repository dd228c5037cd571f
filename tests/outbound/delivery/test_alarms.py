import json

from support.endpoints import endpoint

from edibatch.outbound.delivery import Alarm, send_alarms
from edibatch.transports import AlarmSettings

LATE = Alarm("overdue", "1", "acme has not acknowledged 1", {"partner": "acme"})
STUCK = Alarm("suspended", "1", "order <!channel> is suspended")


def send(outbox, server, *alarms):
    settings = AlarmSettings(webhook=f"{server.url}/hunter2", headers={"X-Key": "hunter2"})
    return send_alarms(outbox.ledger, settings, alarms, outbox.now)


def kinds(server):
    return [[alarm["kind"] for alarm in json.loads(post.body)["alarms"]] for post in server.posts]


def test_each_alarm_is_posted_once_and_several_together(outbox):
    with endpoint() as server:
        for alarms in ([], [LATE, STUCK, LATE], [LATE, STUCK], [LATE, Alarm("failing", "7", "port out fails")]):
            assert send(outbox, server, *alarms) == []
    assert kinds(server) == [["overdue", "suspended"], ["failing"]]
    first = json.loads(server.posts[0].body)
    assert first["text"] == "acme has not acknowledged 1\norder &lt;!channel&gt; is suspended"
    assert (first["alarms"][0]["details"], server.posts[0].headers["X-Key"]) == ({"partner": "acme"}, "hunter2")


def test_an_alarm_that_did_not_get_through_is_kept_and_retried_after_a_wait(outbox):
    with endpoint(lambda post: 500) as server:
        problems = send(outbox, server, LATE) + send(outbox, server, STUCK)
        assert [problem.code for problem in problems] == ["webhook-failing"] * 2
        assert "hunter2" not in repr(problems) + outbox.dump()
        server.answer = lambda post: 200
        outbox.wait(seconds=5)
        assert send(outbox, server) == []
    assert kinds(server) == [["overdue"], ["overdue", "suspended"]]


def test_a_flood_goes_in_posts_of_bounded_size(outbox):
    with endpoint() as server:
        send(outbox, server, *(Alarm("suspended", str(key), "suspended") for key in range(600)))
    assert [len(listed) for listed in kinds(server)] == [500, 100]
