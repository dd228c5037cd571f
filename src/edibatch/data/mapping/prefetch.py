"""Makes the next chunks while the caller works on this one."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from typing import TypeVar

T = TypeVar("T")
Made = TypeVar("Made")

_AHEAD = 2
"""With one, each side would stand idle whenever the other had a slow turn."""


def prefetched(make: Callable[[T], Made], items: Iterable[T], stack: ExitStack) -> Iterator[Made]:
    """In order. Closing `stack` waits for what has been started.

    One thread makes them until the caller has waited half as long as it has worked, and from then on two. Beside a
    busy caller, a second would only take its core.
    """
    first, second = (stack.enter_context(ThreadPoolExecutor(1, "edibatch-map")) for _ in range(2))
    remaining, threads, both = iter(items), cycle([first]), cycle([second, first])
    ahead: deque[Future[Made]] = deque(first.submit(make, item) for item in islice(remaining, _AHEAD))
    waited = worked = 0.0
    while ahead:
        asked = time.perf_counter()
        made = ahead.popleft().result()
        given = time.perf_counter()
        waited += given - asked if worked else 0  # Nothing can hide the wait for the first.
        if waited > worked / 2:
            threads = both
        ahead += [next(threads).submit(make, item) for item in islice(remaining, 1)]
        yield made
        worked += time.perf_counter() - given
