"""An AS2 partner. A message is made once and stored, so that the partner can know a retry by its Message-ID."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from edibatch.transports.as2.keys import our_signer, partner_certificates
from edibatch.transports.as2.message import Agreement
from edibatch.transports.as2.receipt import read_notification
from edibatch.transports.http import content_headers
from edibatch.transports.http_client import HttpClient
from edibatch.transports.protocol import Arrival, OutgoingFile, Port, in_doubt
from edibatch.transports.settings import PortSettings
from edibatch.transports.transport_settings import As2Settings


class As2Port(Port):
    def __init__(self, settings: PortSettings, as2: As2Settings, root: Path) -> None:
        self._settings = settings
        self._agreement = Agreement(as2, our_signer(as2, root), partner_certificates(as2, root))
        self._poster = HttpClient(settings.address, settings, settings.timeout, root, settings.destination)

    def stage(self, attempt: str, parcels: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        """The partner is known not to have it here, so a message made under settings since corrected is replaced."""
        (parcel,) = parcels
        headers = content_headers(parcel, self._settings)
        if parcel.request and parcel.request.basis == self._agreement.basis(headers):
            return parcels
        return [replace(parcel, request=self._agreement.message(headers, parcel.read()))]

    def publish(self, attempt: str, parcels: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        request, location = parcels[0].request, self._settings.destination
        if request is None:
            raise in_doubt("its stored message is gone, and a new one would not be known for a retry")
        answer = self._poster.post(request.headers, request.body)
        # What the stored message asked for is what the partner answers, whatever the settings say by now.
        if "Disposition-Notification-To" not in request.headers:
            return [Arrival(location)]
        if "Receipt-Delivery-Option" in request.headers:
            return [Arrival(location, awaits_receipt=True)]
        notification = read_notification(answer.headers, answer.body)
        required = (
            "Disposition-Notification-Options" in request.headers and self._agreement.settings.receipt == "signed"
        )
        signed = notification.authenticate(self._agreement.partner, required=required)
        return [Arrival(location, notification.accept(request.message_id, request.digest, signed=signed))]

    def close(self) -> None:
        self._poster.close()
