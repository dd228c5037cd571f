"""An HTTP endpoint that is posted each interchange, under a key by which it can tell a retry."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from edibatch.transports.http_client import HttpClient
from edibatch.transports.protocol import Arrival, OutgoingFile, Port, media_type
from edibatch.transports.settings import PortSettings


class HttpPort(Port):
    def __init__(self, settings: PortSettings, root: Path) -> None:
        self._settings = settings
        self._poster = HttpClient(settings.address, settings, settings.timeout, root, settings.destination)

    def publish(self, attempt: str, parcels: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        (parcel,) = parcels
        headers = {**content_headers(parcel, self._settings), "Idempotency-Key": parcel.key}
        self._poster.post(headers, parcel.read())
        return [Arrival(self._settings.destination)]

    def close(self) -> None:
        self._poster.close()


def content_headers(parcel: OutgoingFile, settings: PortSettings) -> dict[str, str]:
    plain = re.sub(r'[^ -~]|["\\]', "_", parcel.name)
    exact = "" if plain == parcel.name else f"; filename*=UTF-8''{quote(parcel.name, safe='')}"
    return {
        "Content-Type": settings.content_type or media_type(parcel.standard),
        "Content-Disposition": f'attachment; filename="{plain}"{exact}',
    }
