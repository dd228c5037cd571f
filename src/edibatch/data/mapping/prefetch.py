"""Makes the next chunks while the caller works on this one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

T = TypeVar("T")
Made = TypeVar("Made")

_AHEAD = 2
"""With one, each side would stand idle whenever the other had a slow turn."""


def prefetched(make: Callable[[T], Made], items: Iterable[T], stack: ExitStack) -> Iterator[Made]:
    """What `make` gives for each item, in order. Closing `stack` waits for what has been started."""
    executor = stack.enter_context(ThreadPoolExecutor(_AHEAD, "edibatch-map"))
    started: deque[Future[Made]] = deque()
    for item in items:
        started.append(executor.submit(make, item))
        if len(started) > _AHEAD:
            yield started.popleft().result()
    while started:
        yield started.popleft().result()
