"""Threads for senders, arranged so that a slow destination holds up only itself."""

from __future__ import annotations

import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")


class Workers(Generic[T]):
    """Each destination has a queue and a few threads, which end when it is empty and never keep a process alive."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._queues: dict[str, deque[tuple[Callable[[], T], Future[T]]]] = {}
        self._threads: Counter[str] = Counter()

    def submit(self, destination: str, threads: int, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        with self._guard:
            self._queues.setdefault(destination, deque()).append((work, future))
            if self._threads[destination] < threads:
                threading.Thread(target=self._serve, args=(destination,), name="delivery", daemon=True).start()
                self._threads[destination] += 1
        return future

    def _serve(self, destination: str) -> None:
        while True:
            with self._guard:
                if not self._queues[destination]:
                    self._threads[destination] -= 1
                    return
                work, future = self._queues[destination].popleft()
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
