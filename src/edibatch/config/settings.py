"""The keys of edibatch.yaml. Sources, partners and ports are described in their own packages."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    PositiveInt,
    model_validator,
)

from edibatch.config.schedule import Schedule, parse_moment, parse_schedule
from edibatch.core.problems import suggestion
from edibatch.core.settings import Duration, OneOrMany, Settings
from edibatch.data.sources import SourceSettings
from edibatch.edi import STANDARDS, AnyPartner
from edibatch.transports import AlarmSettings, AnyInbox, AnyPort


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f'"{name}" is not a time zone. {suggestion(name, available_timezones())}') from None
    return name


def _end_of(text: Any) -> datetime | None:
    """Reads an `until`. A date alone means all of that day, and the year 9999 is how databases say never."""
    if str(text).startswith("9999-"):
        return None
    return parse_moment(text) + timedelta(days=len(str(text).strip()) <= len("2027-01-04"))


def _with_standard(partner: Any) -> Any:
    """Checks a partner's `standard` first, since it decides which other keys the partner may have."""
    written = partner.get("standard") if isinstance(partner, dict) else None
    if (standard := str(written).lower()) not in STANDARDS:
        instead = f', not "{written}"' if written else ""
        raise ValueError(f"needs `standard`: {', '.join(STANDARDS)}{instead}")
    return {**partner, "standard": standard}


ZoneName = Annotated[str, AfterValidator(_known_zone)]
Partner = Annotated[AnyPartner, Field(discriminator="standard"), BeforeValidator(_with_standard)]


class SizeSettings(Settings):
    """Limits on the size of an interchange."""

    documents: PositiveInt | None = None
    """The most documents in an interchange."""
    documents_per_group: PositiveInt | None = None
    """The most documents in a group."""
    groups: PositiveInt | None = None
    """The most groups in an interchange."""
    characters: PositiveInt | None = None
    """The most characters in an interchange's documents, with their ST/SE but without the envelope."""
    bytes: PositiveInt | None = None
    """The most bytes in the whole file."""

    @property
    def limits(self) -> dict[str, int]:
        return {name: limit for name in SizeSettings.model_fields if (limit := getattr(self, name))}


class ReleaseSettings(SizeSettings):
    """Whichever comes first releases the batch. With none, only a trigger does."""

    age: Duration | None = None
    """The longest that a document waits."""
    schedule: Annotated[Schedule, PlainValidator(parse_schedule, json_schema_input_type=str)] | None = None
    """A cron expression, or `every 2 weeks from 2027-01-04 06:00`."""
    send_empty: bool = False
    """Whether a slot with nothing waiting sends an envelope with no groups."""

    @model_validator(mode="after")
    def _empty_needs_slots(self) -> Self:
        if self.send_empty and self.schedule is None:
            raise ValueError("`send_empty` says what an empty slot does, so it needs a `schedule`")
        return self


class ActiveSettings(Settings):
    """Outside this range a batch accepts documents and holds them."""

    start: Annotated[datetime, PlainValidator(parse_moment, json_schema_input_type=str)] | None = Field(
        None, alias="from"
    )
    """When the batch starts to release, in its time zone."""
    until: Annotated[datetime, PlainValidator(_end_of, json_schema_input_type=str)] | None = None
    """When it releases what is waiting and ends. A date alone means the end of that day."""
    releases: PositiveInt | None = None
    """How many releases it makes before it ends. An empty slot counts."""


class BatchSettings(Settings):
    """A queue for one partner."""

    partner: str
    """Who receives it."""
    id: str | None = None
    """BizTalk's BatchId, for control messages and the `batch` property."""
    renamed_from: str | None = None
    """Its earlier name, so that it keeps its history, its place in its schedule, and whether it is stopped."""
    filter: str | None = None
    """SQL over a document's properties. Without one, the batch takes only what is addressed to its partner."""
    partition_by: OneOrMany[str] = ()
    """Properties whose values are never mixed in one interchange."""
    timezone: ZoneName | None = None
    """For its schedule and active range, if not the workspace's."""
    release: ReleaseSettings = Field(default_factory=ReleaseSettings)
    """When it goes."""
    active: ActiveSettings = Field(default_factory=ActiveSettings)
    """When it may go."""
    at_most: SizeSettings = Field(default_factory=SizeSettings)
    """Caps each interchange, without making the batch due."""

    @property
    def limits(self) -> dict[str, int]:
        """What no interchange may pass: the lower of `release` and `at_most`."""
        release, caps = self.release.limits, self.at_most.limits
        return release | {name: min(cap, release.get(name, cap)) for name, cap in caps.items()}


class DefaultsSettings(Settings):
    """Keys that every partner, batch or port gets unless it sets them itself."""

    partner: dict[str, Any] = Field(default_factory=dict)
    """Any of a partner's keys."""
    batch: dict[str, Any] = Field(default_factory=dict)
    """Any of a batch's keys."""
    port: dict[str, Any] = Field(default_factory=dict)
    """Any of a port's keys."""


class WorkspaceSettings(Settings):
    """edibatch.yaml."""

    include: OneOrMany[str] = ()
    """More files with `partners`, `batches`, `ports`, `inboxes` and `sources`, as in [partners/*.yaml]."""
    defaults: DefaultsSettings = Field(default_factory=DefaultsSettings)
    """Keys that every partner, batch or port gets unless it sets them itself."""
    store: str | None = Field(None, repr=False)
    """The ledger: postgresql://..., or by default SQLite in .edibatch/."""
    timezone: ZoneName = "UTC"
    """For schedules and envelope times."""
    settle: Duration = timedelta(seconds=5)
    """How long a file must be still before `serve` reads it."""
    poll: Duration = timedelta(seconds=30)
    """How often `serve` queries databases and lists SFTP inboxes."""
    properties: OneOrMany[str] = ()
    """The names of properties that come with `submit --set`."""
    sources: dict[str, SourceSettings] = Field(default_factory=dict)
    """Named tables: files, or queries on a database."""
    inboxes: dict[str, AnyInbox] = Field(default_factory=dict)
    """Watched folders."""
    partners: dict[str, Partner] = Field(default_factory=dict)
    """Who receives, and the envelope and encoding they want."""
    batches: dict[str, BatchSettings] = Field(default_factory=dict)
    """Queues, each for one partner."""
    ports: dict[str, AnyPort] = Field(default_factory=dict)
    """Where interchanges go."""
    alarms: AlarmSettings | None = None
    """Whom to tell when something needs attention."""
