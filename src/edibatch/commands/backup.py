"""`backup`, `restore` and `move`: the commands that copy a whole ledger."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from edibatch.commands.base import Argument, Command
from edibatch.commands.context import Context
from edibatch.commands.verify import Verify
from edibatch.core.json_output import counted
from edibatch.ledger.batches import hold_all
from edibatch.ledger.upkeep.relocating import Copied, Relocation, Restored


@dataclass(frozen=True)
class Backup(Command[Copied]):
    example = "backup /backups/edi/"

    path: Annotated[str, Argument()]
    """Text, since a Path would lose the slash that says that it is a folder."""

    def run(self, context: Context) -> Copied:
        return _relocation(context).backup(context.runtime.ledger(), self.path)

    def describe(self, result: Copied) -> Iterator[str]:
        yield from Verify().describe(result.verification)
        yield f"Wrote {result.to}."


@dataclass(frozen=True)
class Restore(Command[Restored]):
    example = "restore /backups/edi/ledger-20270104-020000.db"

    file: Annotated[Path, Argument()]

    def run(self, context: Context) -> Restored:
        context.close()
        restored = _relocation(context).restore(self.file)
        with context.runtime.pipeline().ledger.write() as connection:  # That has added any batch that is newer.
            hold_all(connection)
        return restored

    def describe(self, result: Restored) -> Iterator[str]:
        yield from Verify().describe(result.verification)
        since = f"{result.last_sealed_at:%Y-%m-%d %H:%M:%S %Z}" if result.last_sealed_at else "it was made"
        stopped = f"It knows of nothing sent after {since}, so every batch is stopped."
        yield f"Restored it to {result.to}. {stopped} In order:"
        yield "  1. `edibatch numbers PARTNER --interchange N --group N`, past the last numbers that each partner has."
        yield "  2. `edibatch run --baseline --waiting`, with only sent rows in the sources. Otherwise they go again."
        yield f"  3. `edibatch discard` what has gone of the {counted(result.waiting, 'waiting document')}."
        yield f"  4. `edibatch settle` the {counted(result.in_doubt, 'delivery', 'deliveries')} in doubt; see `status`."
        yield "  5. `edibatch start BATCH` for each batch."
        if result.held:
            yield "  6. `edibatch discard --state received KEY` what your ERP already has of what is received again."
            yield f"  7. `edibatch start NAME` for each of: {', '.join(result.held)}."


@dataclass(frozen=True)
class Move(Command[Copied]):
    example = "move postgresql://edi@db.example.com/ledger"

    url: Annotated[str, Argument()]

    def run(self, context: Context) -> Copied:
        context.close()
        return _relocation(context).move(self.url)

    def describe(self, result: Copied) -> Iterator[str]:
        yield from Verify().describe(result.verification)
        yield f"Moved it to {result.to}, and closed the old one. Now set `store` in edibatch.yaml to the new URL."


def _relocation(context: Context) -> Relocation:
    return Relocation(context.runtime.configuration(), context.actor, context.now(), context.progress)
