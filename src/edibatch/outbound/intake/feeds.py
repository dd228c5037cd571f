"""What stands in for a map's sources in one run: a program's tables, or a file from an inbox."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from edibatch.config import Configuration
from edibatch.data.mapping import Map
from edibatch.ledger import NOT_KEPT
from edibatch.ledger.feeds import PackedFile, keep_file

if TYPE_CHECKING:
    from edibatch.data.sources import Catalog


@dataclass(frozen=True)
class InboxFile:
    inbox: str
    source: str
    name: str
    """As its user knows it. `path` may be a temporary file."""
    path: Path
    kept_as: int | None = None
    """The id of its feed, if it was written out of the ledger."""

    @cached_property
    def packed(self) -> PackedFile:
        return PackedFile.read(self.inbox, self.source, self.name, self.path)


@dataclass(frozen=True)
class Feed:
    tables: Mapping[str, object] = field(default_factory=dict)
    file: InboxFile | None = None

    def catalog(self, configuration: Configuration, **options: Any) -> Catalog:
        if self.file is None:
            return configuration.catalog(tables=self.tables, **options)
        source = self.file.source
        return configuration.catalog(files={source: self.file.path}, labels={source: self.file.name}, **options)

    def sources(self, configuration: Configuration) -> set[str]:
        """Those that it stands in for, and those within them."""
        names = [self.file.source] if self.file else list(self.tables)
        if not names:
            return set()
        catalog = self.catalog(configuration)
        return {each for name in names for each in catalog.feeds(name)}

    def feeds(self, configuration: Configuration, each: Map) -> bool:
        """Whether the map makes documents of its rows. Standing in for a lookup is not enough."""
        return bool(self.sources(configuration) & each.sources)

    def keep(self, connection: Connection) -> int:
        """Returns the id by which copies refer to it."""
        if self.file is None:
            return NOT_KEPT
        return self.file.kept_as or keep_file(connection, self.file.packed)
