"""What a delivery to a database carries."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from edibatch.data.extraction import DocumentRows


class Payload(NamedTuple):
    marks: Sequence[str]
    """For each document, a text that no other has."""
    rows: DocumentRows

    def dumps(self) -> bytes:
        return json.dumps(self.marks).encode() + b"\n" + self.rows.dumps()

    @classmethod
    def loads(cls, content: bytes) -> Payload:
        marks, _, rows = content.partition(b"\n")
        return cls(json.loads(marks), DocumentRows.loads(rows))
