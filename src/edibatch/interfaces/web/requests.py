"""What requests may say. Nothing here can hold a path on the server or SQL."""

from __future__ import annotations

from datetime import date, timedelta, tzinfo
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import from_json

from edibatch.commands.lookups import PAGE
from edibatch.core import limits
from edibatch.reports.documents import Selection
from edibatch.reports.interchanges import Stage
from edibatch.reports.traffic import start_of

Id = Annotated[int, Field(ge=0, le=2**53)]
Word = Annotated[str, Field(min_length=1, max_length=limits.KEY_CHARACTERS, pattern=r"^[^\x00]*$")]
_NOT_EMPTY = Field(min_length=1)
"""A script whose list came out empty means none, not every one of the partner's or the interchange's."""
Keys = Annotated[list[Word], _NOT_EMPTY]
Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(9000, 1, 1))]
State = Literal["suspended", "waiting", "released", "delivered", "accepted", "rejected", "discarded", "skipped"]


class Strict(BaseModel):
    """A misspelt name is refused: passed over, it would widen what a repair reaches."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _of_any_content_type(cls, given: Any) -> Any:
        """`curl -d` calls its JSON a form. No cookie reaches these routes, so there is no forgery to guard against."""
        return from_json(given) if isinstance(given, bytes) else given


class Paged(Strict):
    before: Id | None = None
    """The `next` of the page before."""
    limit: int = Field(PAGE, ge=1, le=limits.PAGE_ITEMS)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """A form sends the fields that were left empty too, and pasted text comes with spaces around it."""
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}


class DocumentSearch(Paged):
    key: Word | None = None
    """`*` stands for any text."""
    partner: Word | None = None
    batch: Word | None = None
    map: Word | None = None
    type: Word | None = None
    state: State | None = None
    cause: Word | None = None
    """Suspended, with this code as the first problem."""
    control_number: Word | None = None
    interchange_id: Id | None = None
    since: Day | None = None
    """Received on or after this day, in the workspace's time zone."""
    until: Day | None = None
    """Received on or before this day."""

    def selection(self, zone: tzinfo) -> Selection:
        is_pattern = "*" in (self.key or "")
        return Selection(
            [self.key] if self.key and not is_pattern else (),
            key_like=self.key if is_pattern else None,
            since=start_of(self.since, zone) if self.since else None,
            until=start_of(self.until + timedelta(days=1), zone) if self.until else None,
            **self.model_dump(exclude={"key", "since", "until", "limit"}),
        )


class InterchangeSearch(Paged):
    partner: Word | None = None
    control_number: Word | None = None
    stage: Stage | None = None

    def where(self) -> dict[str, Any]:
        return self.model_dump(exclude={"limit"})


class AuditSearch(Paged):
    action: Word | None = None


class Choice(Strict):
    """Each part that is given narrows it."""

    keys: Keys = []
    ids: Annotated[list[Id], _NOT_EMPTY] = []
    all: bool = False
    """All that are suspended."""
    code: Word | None = None
    """Those with this problem."""
    partner: Word | None = None
    batch: Word | None = None
    map: Word | None = None


class Resume(Choice):
    discarded: bool = False
    """Bring back discarded documents instead."""


class Discard(Choice):
    state: Literal["suspended", "waiting", "rejected"] | None = None


class Resend(Strict):
    control_number: Word | None = None
    keys: Keys = []
    renumber: bool = False
    """The same documents, under new control numbers."""
    rebuild: bool = False
    """The documents as their rows are now, under new control numbers."""
    rejected: bool = False
    partner: Word | None = None
    map: Word | None = None
    port: Word | None = None


class Settle(Strict):
    arrived: bool


class Numbers(Strict):
    interchange: Id | None = None
    group: Id | None = None
    document: Id | None = None
    force: bool = False
    """Allow going back to numbers that may have been used."""


class Purge(Strict):
    older_than: Word | None = None
    """As `90d`."""
    before: Day | None = None


class Run(Strict):
    maps: list[Word] = []
    flush: bool = False


class Stop(Strict):
    hold: bool = False
    """Keep what waits, too."""
