from contextlib import closing

import pytest
from support.workspaces import START

from edibatch.core.problems import Problem
from edibatch.ledger import Ledger, incidents

DOWN = Problem("source-unavailable", "the database is down", "Start it.", "edibatch.yaml:3")


@pytest.fixture
def ledger(tmp_path, store):
    with closing(Ledger.open(tmp_path, store)) as opened:
        yield opened


def after(ledger, *problems):
    incidents.report(ledger, "map", "order", problems, START)
    with ledger.read() as connection:
        return incidents.open_incidents(connection)


def test_an_incident_is_raised_once_until_it_is_cured(ledger):
    [first] = after(ledger, DOWN)
    assert (first.subject, first.problems) == ("map order", (DOWN,))
    reworded = Problem(DOWN.code, "the database is starting up")
    assert [(each.id, each.problems) for each in after(ledger, reworded)] == [(first.id, (reworded,))]
    assert after(ledger) == []
    assert after(ledger, DOWN)[0].id > first.id


def test_a_dismissed_incident_stays_hidden_until_its_cause_changes(ledger):
    [first] = after(ledger, DOWN)
    with ledger.write() as connection:
        incidents.dismiss(connection, [first.id], START)
    assert after(ledger, DOWN) == []
    assert len(after(ledger, Problem("ragged-row", "row 3 has 9 cells"))) == 1
