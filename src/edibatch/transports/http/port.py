"""An HTTP endpoint that is posted each interchange, under a key by which it can tell a retry."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from edibatch.transports.http import HttpPortSettings
from edibatch.transports.http.client import HttpClient
from edibatch.transports.protocol import Arrival, OutgoingFile, Port


class HttpPort(Port):
    def __init__(self, settings: HttpPortSettings, root: Path) -> None:
        self._settings = settings
        self._client = HttpClient(settings.address, settings, settings.timeout, root, settings.destination)

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        (file,) = outgoing
        headers = {**content_headers(file, self._settings), "Idempotency-Key": file.key}
        self._client.post(headers, file.read())
        return [Arrival(self._settings.destination)]

    def close(self) -> None:
        self._client.close()


def content_headers(file: OutgoingFile, settings: HttpPortSettings) -> dict[str, str]:
    plain = re.sub(r'[^ -~]|["\\]', "_", file.name)
    exact = "" if plain == file.name else f"; filename*=UTF-8''{quote(file.name, safe='')}"
    return {
        "Content-Type": settings.content_type or file.media_type,
        "Content-Disposition": f'attachment; filename="{plain}"{exact}',
    }
