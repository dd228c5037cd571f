"""Cuts and labels a map's chunks, keeping all that only a map's chunk has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from edibatch.core.columns import pick, take
from edibatch.core.documents import Chunk, Origin
from edibatch.ledger.pacing import steps
from edibatch.outbound.routing.properties import with_constants


def in_parts(chunk: Chunk) -> Iterator[Chunk]:
    """The chunk in parts that are small enough to rewrite in one short transaction."""
    for members in steps(range(len(chunk))):
        yield replace(
            take(chunk, members),
            fingerprints={reading: pick(values, members) for reading, values in chunk.fingerprints.items()},
            variants=chunk.variants,
            origins=partial(_origins_within, chunk, members),
            remake=chunk.remake,
            advice=chunk.advice,
            unique_values=chunk.unique_values,
        )


def _origins_within(chunk: Chunk, members: Sequence[int], indexes: Sequence[int]) -> Sequence[Sequence[Origin]]:
    return chunk.origins(pick(members, indexes)) if chunk.origins else [()] * len(indexes)


def labelled(chunk: Chunk, constants: Mapping[str, str]) -> Chunk:
    """With these properties, also in its variants and in what is made of it again."""
    variants = {partner: with_constants(each, constants) for partner, each in chunk.variants.items()}
    remake = chunk.remake
    return replace(
        with_constants(chunk, constants),
        variants=variants,
        remake=remake and (lambda keys, send_number: labelled(remake(keys, send_number), constants)),
    )
