"""The segments of a body that is too long to split at once. As lists, they would take twenty times its length."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, TypeVar

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.edi.notation import Fields, segment_texts

T = TypeVar("T")

_LONG_CHARACTERS = 1 << 20
_BLOCK_CHARACTERS = 1 << 14


def split_body(body: str) -> tuple[Sequence[str], Sequence[Fields]]:
    """The text of each segment, and its elements. Those of a long body are made whenever they are asked for."""
    if len(body) <= _LONG_CHARACTERS:
        texts = segment_texts(body)
        return texts, [text.split(ELEMENT) for text in texts]
    starts = array("q", accumulate((len(text) + 1 for text in _texts(body)), initial=0))
    return _Segments(body, starts, str), _Segments(body, starts, lambda text: text.split(ELEMENT))


def _texts(body: str) -> Iterator[str]:
    """The text of each segment, split a block at a time."""

    def blocks() -> Iterator[list[str]]:
        start = 0
        while start < len(body):
            end = body.find(SEGMENT, start + _BLOCK_CHARACTERS) + 1 or len(body)
            yield segment_texts(body[start:end])
            start = end

    return chain.from_iterable(blocks())


class _Segments(Sequence[T]):
    """Cuts a segment out of the body each time that it is asked for. `starts` ends with the body's length."""

    def __init__(self, body: str, starts: Sequence[int], read: Callable[[str], T]) -> None:
        self._body, self._starts, self._read = body, starts, read

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[T]:
        return map(self._read, _texts(self._body))

    def __getitem__(self, index: Any) -> Any:
        return self._read(self._body[self._starts[index] : self._starts[index + 1] - 1])
