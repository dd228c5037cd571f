"""Fetches what a chunk's documents passed through `unique`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from edibatch.core.documents import UniqueValues
from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.mapping.program import Body, Program

_DIGEST = r"\x01([0-9]+)\x00!"
"""The last field of an encoded use."""


def unique_outputs(body: Body) -> list[str]:
    """The last columns of a chunk's query: each document's encoded uses, and the list of their digests."""
    if body.unique is None:
        return []
    return [body.unique, f"CAST(regexp_extract_all({body.unique}, '{_DIGEST}', 1) AS BIGINT[])"]


def read_unique(
    program: Program, body: Body, keys: Sequence[str], columns: Sequence[Sequence[Any]]
) -> UniqueValues | None:
    if body.unique is None:
        return None
    encoded, digests = (dict(zip(keys, column, strict=True)) for column in columns[-2:])
    if None in columns[-1]:  # A document that could not be made.
        digests = {key: each or () for key, each in digests.items()}

    def describe(key: str) -> list[Problem]:
        known, pieces = list(program.root.frame.plan.faults), encoded[key].split(faults.FENCE)[1::2]
        uses = (faults.extract(f"{faults.FENCE}{piece}{faults.FENCE}", known)[1][0] for piece in pieces)
        return [replace(use, message=use.message.rstrip("0123456789"), position=None) for use in uses]

    return UniqueValues(digests, describe)
