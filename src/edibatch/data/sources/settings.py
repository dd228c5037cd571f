"""One entry under `sources:`."""

from __future__ import annotations

import re
from datetime import timedelta
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    Field,
    GetJsonSchemaHandler,
    NonNegativeInt,
    PlainValidator,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from edibatch.core.problems import suggestion
from edibatch.core.settings import Duration, OneOrMany, Settings, parse_duration
from edibatch.data.sources.tables import ColumnType, fold

Format = Literal["csv", "xlsx", "parquet", "json", "jsonl", "xml"]

_TYPES: dict[str, ColumnType] = {
    "text": "text",
    "integer": "integer",
    "decimal": "decimal",
    "boolean": "boolean",
    "date": "date",
    "time": "time",
    "timestamp": "timestamp",
}
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "pipe": "|"}
_FILE_KEYS = ("file", "format", "flat_file", "delimiter", "skip", "footer", "sheet", "encoding", "ignore_records")
_DATABASE_KEYS = ("database", "query", "isolation", "timeout", "since", "overlap")


class Declared(NamedTuple):
    """A value of `types`, taken apart."""

    type: ColumnType
    form: str = ""


def parse_type(text: str) -> Declared:
    word, _, form = text.strip().partition(" ")
    if (kind := _TYPES.get(word.lower())) is None:
        raise ValueError(f'"{word}" is not a type. {suggestion(word, _TYPES)}')
    if not (form := form.strip()):
        return Declared(kind)
    if kind not in ("date", "time", "timestamp"):
        raise ValueError(f"{kind} takes no form")
    letters = set("".join(re.findall(r"%(.)", form)))
    if unknown := re.search(r"%(?![YymdbBjaAHIMSfp]|z$).?", form):
        raise ValueError(
            f"{unknown[0]} has no meaning here. Use %Y %y %m %b %B %d %j %a %A %H %I %M %S %f %p, or %z last"
        )
    whole_date = letters & {"Y", "y"} and ("j" in letters or ("d" in letters and letters & {"m", "b", "B"}))
    if kind != "time" and not whole_date:
        raise ValueError(f'"{form}" needs a year, a month and a day, as in {kind} %m/%d/%Y')
    if ("I" in letters) != ("p" in letters):
        raise ValueError("%I (the hour from 1 to 12) and %p (AM or PM) go together")
    has_hour = letters & {"H", "I"}
    if kind == "time" and not has_hour:
        raise ValueError(f'"{form}" needs an hour, as in time %H%M')
    return Declared("timestamp" if kind == "date" and has_hour else kind, form)


def _checked_type(text: str) -> str:
    parse_type(text)
    return text


def parse_positions(text: str) -> slice:
    """`5-12` or `5`, counted from 1 with both ends included, as record layouts are written."""
    if match := re.fullmatch(r"\s*(\d{1,7})\s*(?:-\s*(\d{1,7})\s*)?", text):
        first, last = int(match[1]), int(match[2] or match[1])
        if 1 <= first <= last:
            return slice(first - 1, last)
    raise ValueError(f'"{text}" is not a range of positions. Write the first and the last, counted from 1, as in 5-12')


def _columns(value: Any) -> tuple[str, ...] | dict[str, str]:
    if not isinstance(value, list | tuple | dict) or not value or not all(isinstance(name, str) for name in value):
        raise ValueError("give a list of names, or names with their positions as in {po: 2-11}")
    if len(set(map(fold, value))) < len(value):
        raise ValueError("two columns have the same name")
    if not isinstance(value, dict):
        return tuple(value)
    for positions in value.values():
        parse_positions(str(positions or ""))
    return {name: str(positions) for name, positions in value.items()}


def _overlap(value: Any) -> timedelta | int:
    overlap: timedelta | int = int(value) if str(value).isdecimal() else parse_duration(value)
    if not isinstance(overlap, timedelta | int):
        raise ValueError("give a length of time, or a count")
    return overlap


Columns = Annotated[
    tuple[str, ...] | dict[str, str], PlainValidator(_columns, json_schema_input_type=list[str] | dict[str, str])
]
Overlap = Annotated[timedelta | int, PlainValidator(_overlap), WithJsonSchema({"type": "string"})]


class SourceSettings(Settings):
    """A named table: a file, a query, or the rows that lie within another source's. A bare path means a file."""

    file: str | None = None
    """A path within the workspace, or a pattern such as `data/orders-*.csv`."""
    format: Format | None = None
    """How to read the file, where its name does not say. `csv` is any delimited or fixed-width text."""
    flat_file: str | None = None
    """A BizTalk flat-file schema (XSD), by which the file is parsed and then read as XML."""
    types: dict[str, Annotated[str, AfterValidator(_checked_type)]] = Field(default_factory=dict)
    """Column: text, integer, decimal, boolean, date, time or timestamp. The last three take a form: `date %m/%d/%Y`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers written as text. Setting it also allows the other mark between thousands."""
    nulls: OneOrMany[str] = ()
    """Values that stand for an empty cell, such as `NULL` or `"#N/A"`."""
    delimiter: str | None = None
    """The one character between columns, or `tab`. Found from the header unless set."""
    skip: NonNegativeInt = 0
    """Lines or rows to pass over at the top of the file."""
    footer: NonNegativeInt = 0
    """Rows to pass over at the end, such as totals, not counting empty ones."""
    sheet: str | None = None
    """The Excel sheet to read. Needed only when several hold the map's columns."""
    encoding: str | None = None
    """The encoding of a text file that is not UTF-8 and has no byte-order mark, such as `windows-1252`."""
    columns: Columns | None = None
    """For a file with no header: its columns' names in order, or for fixed width their positions, `{po: 2-11}`."""
    record: str | None = None
    """In a file of several record types, the tag of this source's lines."""
    record_column: str | None = None
    """The column that holds the record's tag, if the line does not start with it."""
    ignore_records: OneOrMany[str] = ()
    """Tags of lines that no source reads, such as a trailer. Any other unknown line is an error."""
    array: str | None = None
    """In JSON or XML, the field or element that holds this source's rows. Dots lead into nested ones."""
    within: str | None = None
    """The source whose rows hold this one's: as a nested `array`, or as the `record` lines that follow each."""
    received: str | None = None
    """A table of an inbound map, as `lines` or `customer-order.lines`: the rows that partners have sent."""
    test: bool | None = None
    """With `received`: the rows of test documents, in place of the others."""
    database: str | None = Field(default=None, repr=False)
    """A SQLAlchemy URL. Keep the password out of the file with `${NAME}`."""
    query: str | None = None
    """The SELECT that gives the rows, in the database's own dialect."""
    isolation: Literal["snapshot", "serializable"] = "snapshot"
    """`serializable` is for a SQL Server database that does not allow snapshots. It blocks writers while it reads."""
    timeout: Annotated[Duration, Field(gt=timedelta(0))] = timedelta(minutes=5)
    """How long a map's queries on this database may take in all. A locked table is waited for 30 seconds at most."""
    since: str | None = None
    """A column that rises whenever a row is added or changed. Only rows past the last pass's highest are fetched."""
    overlap: Overlap | None = None
    """How far back from that mark to read again, for late commits: 2h for a time and 1000 for a number, unless set."""

    @model_validator(mode="before")
    @classmethod
    def _path_means_file(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        described = handler(schema)
        handler.resolve_ref_schema(described)["type"] = ["object", "string"]
        return described

    @field_validator("file")
    @classmethod
    def _not_a_url(cls, file: str | None) -> str | None:
        if file and "://" in file:
            raise ValueError("a URL is not a file. For a database, write `database:` and `query:`")
        return file

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is None:
            return None
        delimiter = _DELIMITER_NAMES.get(delimiter.lower(), delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n\0' or delimiter.isalnum():
            raise ValueError("give one character that is no letter, digit, quote or line break, or the word tab")
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f'"{encoding}" is not an encoding. Files from Windows are often windows-1252') from None
        return encoding

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.received is not None:
            self._refuse(
                "received", *(key for key in type(self).model_fields if key not in ("received", "test", "types"))
            )
        if self.database is not None:
            self._refuse("database", *_FILE_KEYS, "columns", "record", "array", "within")
        if self.flat_file:
            self._refuse("flat_file", "format", "delimiter", "skip", "footer", "sheet", "columns")
        if self.columns:
            self._refuse("columns", "footer")
        if self.within:
            self._refuse("within", *_FILE_KEYS, *_DATABASE_KEYS)
            if bool(self.array) == bool(self.record):
                raise ValueError("`within` needs either `array` or `record`")
        needs = {"database": "query", "query": "database", "since": "database", "overlap": "since"}
        needs |= {"record": "columns", "record_column": "record", "ignore_records": "record", "test": "received"}
        for key, needed in needs.items():
            if getattr(self, key) not in (None, ()) and not getattr(self, needed):
                raise ValueError(f"`{key}` needs `{needed}`")
        if self.record_column and fold(self.record_column) not in map(fold, self.columns or ()):
            raise ValueError(f"`{self.record_column}` is not among the `columns`")
        return self

    def _refuse(self, beside: str, *keys: str) -> None:
        for key in keys:
            if getattr(self, key) != type(self).model_fields[key].get_default(call_default_factory=True):
                raise ValueError(f"`{key}` does not go with `{beside}`")

    def declared(self, column: str) -> Declared | None:
        return next((parse_type(text) for name, text in self.types.items() if fold(name) == fold(column)), None)
