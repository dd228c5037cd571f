"""`import`."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from edibatch.commands.base import Argument, Command, Option
from edibatch.commands.context import Context
from edibatch.commands.wording import SHOWN
from edibatch.config import Configuration
from edibatch.config.versions import versions
from edibatch.core.json_output import counted
from edibatch.core.problems import ConfigError, Problem
from edibatch.migrating.importers import Imported, PlannedImport, plan_import


@dataclass(frozen=True)
class Import(Command[Imported]):
    example = "import d96a.zip --type ORDERS"

    file: Annotated[Path, Argument()]
    types: Annotated[Sequence[str], Option("Of a UN directory, only this message.", "TYPE", flag="--type")] = ()
    inbound: Annotated[bool, Option("Of a sample EDI file, draft the map that reads it.")] = False

    def run(self, context: Context) -> Imported:
        planned = plan_import(self.file, context.root, list(self.types), inbound=self.inbound)
        if planned.conversion.included or self.inbound:
            _refuse_new_mistakes(planned, context.root)
        return planned.write(context.root)

    def describe(self, result: Imported) -> Iterator[str]:
        yield from (f"Wrote {name}" for name in result.files[:SHOWN])
        if len(result.files) > SHOWN:
            yield f"... and {len(result.files) - SHOWN} more."
        if result.unchanged:
            yield f"{counted(len(result.unchanged), 'file was', 'files were')} there already."
        yield from (f"note: {note}" for note in result.notes)
        if result.sources:
            yield f"Add to edibatch.yaml:\n\n{result.sources}"


def _refuse_new_mistakes(planned: PlannedImport, root: Path) -> None:
    """Tries the import on a copy of the configuration, since one that clashes with it would stop every run."""
    with TemporaryDirectory() as folder:
        trial = Path(folder) / root.resolve().name
        trial.mkdir()
        for name, _ in versions(root):
            copy = (trial / name).resolve()
            if (root / name).is_file() and copy.is_relative_to(Path(folder).resolve()):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(root / name, copy)
        before = {each.message for each in _mistakes(trial)}
        planned.write(trial)
        if new := [each for each in _mistakes(trial) if each.message not in before]:
            remedy = "Mend what follows, and import again. Nothing was written."
            raise ConfigError(Problem("bad-import", "does not fit this workspace", remedy, planned.origin), *new)


def _mistakes(root: Path) -> Sequence[Problem]:
    try:
        Configuration.load(root)
    except ConfigError as error:
        return error.problems
    return ()
