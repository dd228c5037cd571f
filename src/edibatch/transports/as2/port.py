"""An AS2 partner. A message is made once and stored, so that the partner can know a retry by its Message-ID."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from edibatch.core.problems import Problem
from edibatch.transports.as2 import As2PortSettings
from edibatch.transports.as2.keys import our_signer, partner_certificates
from edibatch.transports.as2.mdn import Mdn, read_mdn
from edibatch.transports.as2.message import Agreement
from edibatch.transports.http.client import Answer, HttpClient
from edibatch.transports.http.port import content_headers
from edibatch.transports.protocol import (
    SETTLE_REMEDY,
    Arrival,
    Failure,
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
        """Makes the message, or makes it anew if the settings have changed. The partner is known not to have it."""
        (file,) = outgoing
        headers = content_headers(file, self._settings)
        if file.request and file.request.basis == self._agreement.basis(headers):
            return outgoing
        return [replace(file, request=self._agreement.message(headers, file.read()))]

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        request, location = outgoing[0].request, self._settings.destination
        if request is None:
            raise in_doubt("its stored message is gone, and a new one would not be known for a retry")
        answer = self._client.exchange(request.headers, request.body)
        mdn = _mdn_for(request, answer)
        if mdn is None or mdn.is_positive:  # A negative MDN counts whatever the status, and whatever was asked for.
            self._client.check_status(answer.status)
            # What the stored message asked for is what the partner answers, whatever the settings say by now.
            if "Disposition-Notification-To" not in request.headers:
                return [Arrival(location)]
            if "Receipt-Delivery-Option" in request.headers:
                return [Arrival(location, receipt_within=self._settings.as2.receipt_within)]
        if mdn is None:
            raise _no_mdn(replayed=resumed)
        signed = mdn.is_signed_by(self._agreement.partner)
        required = "Disposition-Notification-Options" in request.headers and self._settings.as2.receipt == "signed"
        receipt = mdn.judge(request.digest, signed=signed, signature_required=required, replayed=resumed)
        return [Arrival(location, receipt)]

    def close(self) -> None:
        self._client.close()


def _mdn_for(request: Request, answer: Answer) -> Mdn | None:
    mdn = read_mdn(answer.headers, answer.body)
    return mdn if mdn and mdn.message_id == request.message_id else None


def _no_mdn(*, replayed: bool) -> Failure:
    """Some servers store every copy, so a message is replayed only once for want of an MDN."""
    remedy = SETTLE_REMEDY if replayed else "The message is replayed once under the same Message-ID. Check `to`."
    problem = Problem("receipt-unreadable", "the answer is not an MDN for this message", remedy)
    return InDoubt(problem) if replayed else Unconfirmed(problem)
