"""Makes ports and inboxes of send ports and receive locations, in a scratch folder until a person moves them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from edibatch.migrating.biztalk.filters import MESSAGE_TYPE
from edibatch.migrating.biztalk.names import acknowledgment_type
from edibatch.migrating.importers.agreements.filters import as_written, required_values
from edibatch.migrating.importers.agreements.model import ReceiveLocation, SendPort
from edibatch.transports.names import BIZTALK_MACROS

TRIAL = "trial"
"""The scratch folder."""

_INBOX_ADAPTERS = ("FILE", "SFTP", "FTP")


def shown(address: str) -> str:
    """Without any password or query."""
    return re.sub(r"(?<=://)[^/]*@|(?<=[^\\])\?[^\\]*=.*", "", address)


def sends_edi(port: SendPort) -> bool:
    return "edi" in port.pipeline.lower().rpartition(".")[2]


def sends_acknowledgments(port: SendPort) -> bool:
    types = required_values(port.filter, MESSAGE_TYPE)
    return bool(types) and all(map(acknowledgment_type, types))


def convert_port(port: SendPort, name: str, notes: list[str]) -> dict[str, Any]:
    settings = {"to": f"{TRIAL}/out/{name}"}
    folder = port.address
    if port.adapter.upper() in _INBOX_ADAPTERS and (match := re.fullmatch(r"(.*)[\\/]([^\\/]+)", port.address)):
        folder, settings["name"] = match[1], _file_name(match[2], name, notes)
    where = f"{shown(folder)} ({port.adapter})" if folder else "an address that each message gave"
    notes.append(f"Port {name} writes to {settings['to']}. BizTalk sent to {where}.")
    notes += (
        f"Send port {port.name} ran a map. Give the inbox of its input `transform: {each}`." for each in port.maps
    )
    notes += (f"Of send port {port.name}, {each} is not imported." for each in port.uncarried)
    return settings


def _file_name(pattern: str, port: str, notes: list[str]) -> str:
    """A port's `name` for BizTalk's pattern. It always has the control number, so that no two files share it."""
    macros = re.findall("%([^%]+)%", pattern)
    # The port has one partner and a folder of its own, so the number alone tells its files apart.
    equivalents = BIZTALK_MACROS | {"messageid": "{control_number}"}
    name = re.sub("%([^%]+)%", lambda match: equivalents.get(match[1].lower(), ""), re.sub("[{}]", "", pattern))
    if "{control_number}" not in name:
        stem, point, extension = name.rpartition(".") if "." in name else (name, "", "")
        name = f"{stem}{'-' if stem else ''}{{control_number}}{point}{extension}"
    if [macro.lower() for macro in macros] != ["messageid"]:
        notes.append(f"Port {port} names its files {name}, where BizTalk had {pattern}.")
    return name


def unimported_port(port: SendPort) -> str:
    """The note that says why a send port is not imported, and what would take its place."""
    what = f"Send port {port.name} ({shown(port.address) or 'dynamic'}; filter: {as_written(port.filter)})"
    if sends_edi(port) or "as2" in port.pipeline.lower():
        remedy = "If the bindings hold no parties, export them with the global party information."
        return f"{what} belongs to no imported agreement. {remedy}"
    return f"{what} sends no EDI. For received documents, write an inbound map and a port with `format: biztalk-xml`."


def is_inbox(location: ReceiveLocation) -> bool:
    return location.adapter.upper() in _INBOX_ADAPTERS


def location_notes(location: ReceiveLocation, name: str | None) -> Iterator[str]:
    """`name` is that of its inbox, if it has one."""
    address, pipeline = shown(location.address), location.pipeline.rpartition(".")[2]
    if name is None:
        instead = f"An inbox cannot use the {location.adapter} adapter."
        if "as2" in location.pipeline.lower():
            instead = "Write an inbox with `from: as2`."
        elif pipeline.startswith("BatchControlMessage"):
            instead = "It is BizTalk's own, and not needed."
        yield f"Receive location {location.name} ({address}) is not imported. {instead}"
        return
    yield f"Inbox {name} reads {TRIAL}/in/{name}. BizTalk read {address} ({location.adapter})."
    if not re.search(r"[\\/]\*(\.\*)?$", address) and "*" in address:
        yield f"Inbox {name} takes every file in its folder: there is no file mask."
    for each in location.maps:
        yield f"Inbox {name} needs `transform: {each}`, the compiled form of its map."
    if not location.pipeline.startswith("Microsoft.BizTalk."):
        yield f"Inbox {name} had the pipeline {pipeline}. If that parsed flat files, add `flat_file:` with its schema."
    yield from (f"Of receive location {location.name}, {each} is not imported." for each in location.uncarried)
