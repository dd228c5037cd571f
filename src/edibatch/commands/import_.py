"""`import`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from edibatch.commands.base import Argument, Command, Option
from edibatch.commands.context import Context
from edibatch.commands.wording import SHOWN
from edibatch.core.json_output import counted
from edibatch.migrating.importers import Imported, import_file


@dataclass(frozen=True)
class Import(Command[Imported]):
    example = "import d96a.zip --type ORDERS"

    file: Annotated[Path, Argument()]
    types: Annotated[Sequence[str], Option("Of a UN directory, only this message.", "TYPE", flag="--type")] = ()

    def run(self, context: Context) -> Imported:
        return import_file(self.file, context.root, list(self.types))

    def describe(self, result: Imported) -> Iterator[str]:
        yield from (f"Wrote {name}" for name in result.files[:SHOWN])
        if len(result.files) > SHOWN:
            yield f"... and {len(result.files) - SHOWN} more."
        if result.unchanged:
            yield f"{counted(len(result.unchanged), 'file was', 'files were')} there already."
        yield from (f"note: {note}" for note in result.notes)
        if result.sources:
            yield f"Add to edibatch.yaml:\n\n{result.sources}"
