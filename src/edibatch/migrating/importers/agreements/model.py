"""A BizTalk application or a Logic Apps agreement, whichever kind of file described it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_RESPELLED = {
    "acknowledge?ment(?!control)": "ack",
    "acknowledgement": "acknowledgment",
    "^rollover(.+)": r"\1rollover",
    "overwriteexistingtransactionsetcontrolnumber": "tsapplynewid",
    "transactionset": "ts",
    "^(?:x12|edifact)(.+overrides)": r"\1",
    "replacecharacter": "replacechar",
    "repetitioncharacter": "repsep",
    "groupheaderagencycode": "groupresponsibleagencycode",
    "groupheader(date|time)format": r"group\1format",
    "receivebusinessidentity|receiverbusinessidentity": "receiveridentity",
    "senderbusinessidentity": "senderidentity",
}
"""The JSON forms spell some settings otherwise than bindings do."""


class Values:
    """An object of either file. Names match in any case and spelling, and what is absent is empty."""

    def __init__(self, data: Any) -> None:
        self._data = {canonical(name): (name, value) for name, value in data.items()} if isinstance(data, dict) else {}

    def __bool__(self) -> bool:
        return bool(self._data)

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return iter(self._data.values())

    def raw(self, name: str) -> Any:
        return self._data.get(canonical(name), ("", None))[1]

    def text(self, name: str) -> str:
        return scalar_text(self.raw(name))

    def part(self, *path: str) -> Values:
        return Values(self.raw(path[0])).part(*path[1:]) if path else self

    def each(self, name: str) -> list[Values]:
        value = self.raw(name)
        return [Values(item) for item in value] if isinstance(value, list) else []


def canonical(name: str) -> str:
    name = name.lower()
    for pattern, replacement in _RESPELLED.items():
        name = re.sub(pattern, replacement, name)
    return name


def scalar_text(value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


class Statement(NamedTuple):
    """One condition of a filter."""

    property: str
    operator: str
    value: str


Filter = Sequence[Sequence[Statement]]
"""True if all the statements of any one group are."""


@dataclass(frozen=True)
class Agreement:
    name: str
    partner: str
    protocol: str
    """As the file has it, in small letters: `x12`, `edifact` or `as2`."""
    details: Values
    """What holds for both directions, such as `Enabled`."""
    sending: Values
    """The one-way agreement from us to the partner."""
    receiving: Values
    send_ports: Sequence[str] = ()


@dataclass(frozen=True)
class SendPort:
    name: str
    address: str
    adapter: str
    pipeline: str
    filter: Filter
    maps: Sequence[str] = ()
    """The compiled file of each."""
    uncarried: Sequence[str] = ()
    """Its features that no port has."""


@dataclass(frozen=True)
class ReceiveLocation:
    name: str
    port: str
    address: str
    adapter: str
    pipeline: str
    maps: Sequence[str] = ()
    uncarried: Sequence[str] = ()


@dataclass
class Application:
    agreements: list[Agreement] = field(default_factory=list)
    send_ports: list[SendPort] = field(default_factory=list)
    receive_locations: list[ReceiveLocation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


Section = dict[str, Mapping[str, Any]]
"""The entries of `partners`, `batches`, `ports` or `inboxes`."""
