"""`show`. It needs no workspace."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from edibatch import edi
from edibatch.commands.base import Argument, Command
from edibatch.commands.context import Context
from edibatch.outbound.intake.reading import opened


@dataclass(frozen=True)
class Show(Command[Iterator[str]]):
    example = "show orders.edi"

    file: Annotated[Path, Argument()]

    def run(self, context: Context) -> Iterator[str]:
        with opened(self.file) as content:
            yield from edi.show(content, str(self.file))

    def describe(self, result: Iterator[str]) -> Iterator[str]:
        return result
