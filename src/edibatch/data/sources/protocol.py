"""What every reader is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from edibatch.core.problems import InputError, Problem, suggestion
from edibatch.data.sources.settings import SourceSettings
from edibatch.data.sources.tables import ColumnType, RequestedColumns, fold

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SAMPLE_ROWS = 100
"""How many rows `describe` reads."""

UNUSABLE = "\ufffe"
"""A reader puts this noncharacter before the text of a cell that has no usable value, such as Excel's #N/A."""


@dataclass(frozen=True, slots=True)
class RawColumn:
    name: str
    sql: str
    """Its text, or null or for text the empty string, as SQL over `Rows.relation`."""
    type: ColumnType = "text"
    plain: bool = True
    """False if the text must still be checked, and brought into its type's plain form."""
    has_unusable: bool = False


@dataclass(frozen=True, slots=True)
class Rows:
    """The rows of one file or query, ready for DuckDB to scan once."""

    relation: str
    header: Sequence[str]
    columns: Sequence[RawColumn]
    row: str | None = None
    """SQL for a row's number. Without it, that is the row's position from 0 plus `offset`."""
    offset: str | int = 1
    """A number, or SQL for one."""
    file: str | None = None
    """SQL for the label of a row's file, where the rows are those of all of a pattern's files."""
    blank: str = "false"
    """SQL that is true for a blank row. Readers keep those only when blocks are requested."""
    sparse: bool = False
    """Whether a column may be absent just because it has no values, as in JSON."""
    count: int = 0
    size: int = 0
    """About how many bytes of text they hold. With their `count`, that decides whether they are kept in memory."""
    clean: bool = False
    """Whether the reader has seen that they hold no reserved character."""
    is_sheet: bool = False
    is_ordinary: bool = False
    """As in `Table`."""


@dataclass(frozen=True, slots=True)
class Request:
    """One source to read, from one file if it has several."""

    name: str
    label: str
    place: str | None
    requested: RequestedColumns
    lineage: Sequence[SourceSettings]
    """The source that has the file, then each one `within` the last, down to this one."""
    connection: DuckDBPyConnection
    scratch: Path
    sample: bool = False
    timezone: str = "UTC"
    family: dict[str, SourceSettings] = field(default_factory=dict)
    """Every source that reads the same file."""
    decoded: dict[Path, Any] = field(default_factory=dict)
    """What this load has decoded of a JSON or XML file, for the sources within it."""
    root: Path = Path()
    """The workspace."""
    part: int = 0
    """Which of a pattern's files this is."""

    @property
    def settings(self) -> SourceSettings:
        return self.lineage[-1]

    @property
    def file_settings(self) -> SourceSettings:
        return self.lineage[0]

    @property
    def decimal(self) -> str | None:
        return next((settings.decimal for settings in reversed(self.lineage) if settings.decimal), None)

    @property
    def nulls(self) -> tuple[str, ...]:
        return tuple(value for settings in self.lineage for value in settings.nulls)

    @property
    def names(self) -> dict[str, str]:
        """Every requested column: the map's spelling, by folded name."""
        return {fold(name): name for name in (*self.requested.optional, *self.requested.required)}

    def scratch_file(self) -> Path:
        return self.scratch / uuid4().hex

    def error(self, code: str, message: str, remedy: str | None = None, line: int | None = None) -> InputError:
        """A fault at a line of the file, or else in the source as a whole."""
        if line:
            return InputError(Problem(code, message, remedy, f"{self.label}:{line}"))
        return InputError(Problem(code, message, remedy, self.place, self.label))

    def select(self, header: Sequence[str], line: int | None = None, advice: str = "") -> list[int]:
        """The indexes of the requested columns. Refuses a header that lacks one, or has one twice."""
        folded, names = [fold(name) for name in header], self.names
        expected = {fold(name): name for name in (*self.settings.types, *self.requested.required)}
        problems: list[Problem] = []
        for key, name in expected.items():
            if key not in folded:
                remedy = f"{suggestion(name, _named(header))} {advice}".strip()
                problems += self.error("missing-column", f"has no column `{name}`", remedy, line).problems
        for key, name in names.items():
            if folded.count(key) > 1:
                message = f"has {folded.count(key)} columns named `{name}`"
                problems += self.error("repeated-column", message, "Rename or remove all but one.", line).problems
        if problems:
            raise InputError(*problems)
        return [index for index, key in enumerate(folded) if key in names]


def _named(header: Iterable[str]) -> list[str]:
    return [name.strip() for name in header if name.strip()]
