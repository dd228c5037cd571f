"""A finite automaton that is built as it runs, so that a step it has taken before costs no Python code."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate, islice
from operator import attrgetter, getitem
from typing import Any, Generic, TypeVar

State = TypeVar("State", bound=Hashable)
Symbol = TypeVar("Symbol", bound=Hashable)

_REMEMBERED_STEPS = 50_000


class Automaton(Generic[State, Symbol]):
    def __init__(self, start: State, step: Callable[[State, Symbol], State]) -> None:
        """`step` gives the next state, and may depend on nothing but its arguments."""
        self._start, self._step = start, step
        self._transitions: dict[State, _Transitions] = {}
        self._steps = 0

    def run(self, symbols: Iterable[Symbol]) -> list[State]:
        """The state after each symbol."""
        visited = accumulate(symbols, getitem, initial=self._from(self._start))
        return list(map(attrgetter("state"), islice(visited, 1, None)))

    def _from(self, state: State) -> _Transitions:
        return self._transitions.setdefault(state, _Transitions(state, self._next))

    def _next(self, state: State, symbol: Symbol) -> _Transitions:
        self._steps += 1
        if self._steps > _REMEMBERED_STEPS:
            self._transitions, self._steps = {}, 0
        return self._from(self._step(state, symbol))


class _Transitions(dict[Any, "_Transitions"]):
    """Those from one state, by symbol."""

    __slots__ = ("_next", "state")

    def __init__(self, state: Hashable, next_: Callable[[Any, Any], _Transitions]) -> None:
        self.state, self._next = state, next_

    def __missing__(self, symbol: Hashable) -> _Transitions:
        following = self[symbol] = self._next(self.state, symbol)
        return following
