"""Field types that several commands share. Their constraints apply to HTTP requests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from edibatch.commands.base import Argument, Option
from edibatch.commands.context import Context
from edibatch.core import limits

Id = Annotated[int, Field(ge=0, le=2**53)]
Word = Annotated[str, Field(min_length=1, max_length=limits.KEY_CHARACTERS, pattern=r"^[^\x00]*$")]
# A script whose list came out empty means none, not every one of the partner's or the interchange's.
Keys = Annotated[Sequence[Word], Field(min_length=1)]
Ids = Annotated[Sequence[Id], Field(min_length=1)]


def map_names(context: Context) -> Iterable[str]:
    configuration = context.runtime.configuration()
    return [*configuration.maps, *configuration.inbound_maps]


def partner_names(context: Context) -> Iterable[str]:
    return context.runtime.configuration().settings.partners


def batch_names(context: Context) -> Iterable[str]:
    return context.runtime.configuration().settings.batches


def port_names(context: Context) -> Iterable[str]:
    return context.runtime.configuration().settings.ports


Batch = Annotated[Word, Argument(complete=batch_names)]
OfPartner = Annotated[Word | None, Option("Only this partner's.", "NAME", complete=partner_names)]
OfBatch = Annotated[Word | None, Option("Only this batch's.", "NAME", complete=batch_names)]
OfMap = Annotated[Word | None, Option("Only this map's.", "NAME", complete=map_names)]
