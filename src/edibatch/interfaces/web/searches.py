"""The query parameters of the searches that the API and the console share."""

from __future__ import annotations

from datetime import date, datetime, timedelta, tzinfo
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from edibatch.commands.options import Id, Word
from edibatch.commands.queries import PAGE
from edibatch.core import limits
from edibatch.reports.audit import AuditSelection
from edibatch.reports.documents import STATES, Direction, Selection
from edibatch.reports.interchanges import Stage
from edibatch.reports.traffic import start_of

Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(9000, 1, 1))]
State = StrEnum("State", {state: state for state in STATES})  # type: ignore[misc]


class Paged(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, use_enum_values=True)

    before: Id | None = None
    """The `next` of the page before."""
    limit: int = Field(PAGE, ge=1, le=limits.PAGE_ITEMS)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """A form sends the fields that were left empty too, and pasted text comes with spaces around it."""
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}


class Dated(Paged):
    since: Day | None = None
    """On or after this day, in the workspace's time zone."""
    until: Day | None = None
    """On or before this day."""

    def span(self, zone: tzinfo) -> tuple[datetime | None, datetime | None]:
        start = start_of(self.since, zone) if self.since else None
        return start, start_of(self.until + timedelta(days=1), zone) if self.until else None


class DocumentSearch(Dated):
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
    unresolved: bool = False
    """Rejected, and neither resent nor discarded."""
    event_id: Id | None = None
    """Reached by this action in the audit trail."""
    direction: Direction | None = None
    reference: Word | None = None
    """A number that the document has or refers to, such as an order number."""

    def selection(self, zone: tzinfo) -> Selection:
        since, until = self.span(zone)
        is_pattern = "*" in (self.key or "")
        return Selection(
            [self.key] if self.key and not is_pattern else (),
            key_like=self.key if is_pattern else None,
            since=since,
            until=until,
            **self.model_dump(exclude={"key", "since", "until", "limit"}),
        )


class ReceivedSearch(Paged):
    partner: Word | None = None
    control_number: Word | None = None

    def where(self) -> dict[str, Any]:
        return self.model_dump(exclude={"limit"})


class InterchangeSearch(ReceivedSearch):
    stage: Stage | None = None


class AuditSearch(Dated):
    action: Word | None = None
    """`resend` also finds `resend --rebuild`."""
    actor: Word | None = None
    """A part of the name."""
    text: Word | None = None
    """A part of the detail, or the key of a document that the action reached."""

    def selection(self, zone: tzinfo) -> AuditSelection:
        return AuditSelection(self.action, self.actor, self.text, *self.span(zone), self.before)
