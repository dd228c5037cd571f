"""An AS2 partner. A message is made once and stored, so that the partner can know a retry by its Message-ID."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from edibatch.transports.as2 import As2PortSettings
from edibatch.transports.as2.keys import our_signer, partner_certificates
from edibatch.transports.as2.mdn import Mdn, read_mdn, unreadable
from edibatch.transports.as2.message import Agreement
from edibatch.transports.http.client import Answer, HttpClient
from edibatch.transports.http.port import content_headers
from edibatch.transports.protocol import (
    SETTLE_REMEDY,
    Arrival,
    InDoubt,
    OutgoingFile,
    Port,
    Request,
    Unconfirmed,
    in_doubt,
)


class As2Port(Port):
    stores_requests = True

    def __init__(self, settings: As2PortSettings, root: Path) -> None:
        as2 = settings.as2
        self._settings = settings
        self._agreement = Agreement(as2, our_signer(as2, root), partner_certificates(as2, root))
        # OpenAS2 closes a connection without saying so, and a message sent on it would be left unconfirmed.
        self._client = HttpClient(settings.address, settings, settings.timeout, root, settings.destination, reuse=False)

    def stage(self, attempt: str, outgoing: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        """The partner is known not to have it here, so a message made under settings since corrected is replaced."""
        (file,) = outgoing
        headers = content_headers(file, self._settings)
        if file.request and file.request.basis == self._agreement.basis(headers):
            return outgoing
        return [replace(file, request=self._agreement.message(headers, file.read()))]

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        request, location = outgoing[0].request, self._settings.destination
        if request is None:
            raise in_doubt("its stored message is gone, and a new one would not be known for a retry")
        answer = self._client.post(request.headers, request.body)
        # What the stored message asked for is what the partner answers, whatever the settings say by now.
        if "Disposition-Notification-To" not in request.headers:
            return [Arrival(location)]
        if "Receipt-Delivery-Option" in request.headers:
            return [Arrival(location, receipt_within=self._settings.as2.receipt_within)]
        mdn = self._read_mdn(answer, request, replayed=resumed)
        signed = mdn.is_signed_by(self._agreement.partner)
        required = "Disposition-Notification-Options" in request.headers and self._settings.as2.receipt == "signed"
        return [
            Arrival(location, mdn.judge(request.digest, signed=signed, signature_required=required, replayed=resumed))
        ]

    def close(self) -> None:
        self._client.close()

    def _read_mdn(self, answer: Answer, request: Request, *, replayed: bool) -> Mdn:
        try:
            mdn = read_mdn(answer.headers, answer.body)
            if mdn.message_id != request.message_id:
                raise unreadable("the MDN is for another message")
        except Unconfirmed as failure:
            if replayed:  # Some servers store every copy, so replays must come to an end.
                raise InDoubt(replace(failure.problem, remedy=SETTLE_REMEDY)) from None
            raise
        return mdn
