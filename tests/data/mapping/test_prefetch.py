import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from edibatch.data.mapping import prefetch


@pytest.mark.parametrize(("wait", "threads"), [(1, 1), (100, 2)])
def test_order_is_kept_and_a_second_thread_helps_only_a_caller_that_waits(monkeypatch, wait, threads):
    moments = (100 * turn + moment + wait * turn for turn in range(9) for moment in (0, wait, wait + 100))
    monkeypatch.setattr(prefetch, "time", SimpleNamespace(perf_counter=moments.__next__))
    with ExitStack() as stack:
        made = list(prefetch.prefetched(lambda item: (item, threading.get_ident()), range(9), stack))
    assert [item for item, _ in made] == list(range(9))
    assert len({thread for _, thread in made}) == threads
