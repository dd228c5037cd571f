"""Reads an MDN and judges it. Parts are cut from the bytes, since a MIME parser would not keep them."""

from __future__ import annotations

import base64
import binascii
import quopri
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesHeaderParser

from cryptography import x509

from edibatch.core.problems import Problem
from edibatch.transports.as2 import cms
from edibatch.transports.protocol import Receipt, Refused, Unconfirmed, quoted

_HEADER_BYTES = 16 << 10
_PARTS = 10
_RETRY = "It is replayed under the same Message-ID. If the partner can say whether it arrived, `settle` it."


@dataclass(frozen=True, slots=True)
class Mdn:
    """What an MDN says. None of it is to be believed before `authenticate`."""

    message_id: str
    disposition: str
    digest: str
    entity: bytes
    signed_part: bytes | None
    signature: bytes

    def authenticate(self, trusted: Sequence[x509.Certificate], *, required: bool) -> bool:
        """Whether the partner signed it. Raises Unconfirmed if it had to be signed, or someone else signed it."""
        if self.signed_part is None or not trusted:
            if required:
                # A partner that cannot tell who sent a message cannot sign, and its reason is the one clue there is.
                message = f"the MDN is not signed. It says: {self.disposition}"
                raise Unconfirmed(Problem("receipt-signature", message, _RETRY))
            return False
        # Some sign the text with CRLF and then send it with bare line feeds.
        forms = dict.fromkeys([self.signed_part, re.sub(rb"\r?\n", b"\r\n", self.signed_part)])
        if not any(cms.verify(form, self.signature, trusted) for form in forms):
            message = "the MDN's signature is not that of `partner_certificate`"
            raise Unconfirmed(Problem("receipt-signature", message, _RETRY))
        return True

    def accept(self, message_id: str, digests: str, *, signed: bool) -> Receipt:
        """The receipt to keep, if it says that this very message was processed. Raises Failure otherwise."""
        if self.message_id != message_id:
            raise Unconfirmed(Problem("receipt-unreadable", "the MDN is for another message", _RETRY))
        receipt = Receipt(message_id, self.disposition, signed, self.entity)
        if not re.fullmatch(r"processed *(/ *warning\b.*)?", self.disposition, re.IGNORECASE):
            remedy = "Compare `as2` with what the partner has set up. To send a new message, `settle` it as --lost."
            raise Refused(Problem("receipt-negative", f"the partner's MDN says: {self.disposition}", remedy), receipt)
        if (signed or self.digest) and self.digest not in digests.split():
            message = "the MDN does not quote the digest of what was sent, so the partner may have other bytes"
            receipt = Receipt(message_id, f"{self.disposition}, but with another digest", signed, self.entity)
            raise Unconfirmed(Problem("receipt-digest", message, _RETRY), receipt)
        return receipt


def read_mdn(headers: Mapping[str, str], body: bytes) -> Mdn:
    """Raises Unconfirmed for anything but an MDN."""
    content_type = next((value for name, value in headers.items() if name.lower() == "content-type"), "")
    entity = f"Content-Type: {' '.join(content_type.split())}\r\n\r\n".encode(errors="replace") + body
    try:
        report, signed_part, signature = entity, None, b""
        if _split(entity)[0].get_content_type() == "multipart/signed":
            signed_part, signature_part = _parts(entity)
            report, signature = signed_part, _decoded(signature_part)
        (notification,) = (
            part for part in _parts(report) if _split(part)[0].get_content_type() == "message/disposition-notification"
        )
        fields = _split(_decoded(notification).lstrip() + b"\r\n\r\n")[0]
    except (ValueError, LookupError, TypeError, binascii.Error):
        raise Unconfirmed(Problem("receipt-unreadable", "the answer is not an AS2 MDN", _RETRY)) from None
    return Mdn(
        message_id=f"<{quoted(str(fields.get('Original-Message-ID', ''))).strip('<>')}>",
        disposition=quoted(str(fields.get("Disposition", "")).partition(";")[2]),
        digest=str(fields.get("Received-Content-MIC", "")).partition(",")[0].strip(),
        entity=entity,
        signed_part=signed_part,
        signature=signature,
    )


def _split(entity: bytes) -> tuple[Message, bytes]:
    end = re.search(rb"(\A|\n)\r?\n", entity[:_HEADER_BYTES])
    if end is None:
        raise ValueError
    return BytesHeaderParser().parsebytes(entity[: end.end()]), entity[end.end() :]


def _parts(entity: bytes) -> list[bytes]:
    headers, body = _split(entity)
    if not (boundary := headers.get_boundary()) or len(boundary) > 200:
        raise ValueError
    # The line break before a boundary belongs to the boundary.
    delimiter = rb"\r?\n--" + re.escape(boundary.encode()) + rb"(?:--|[ \t]*\r?\n)"
    return re.split(delimiter, b"\n" + body, maxsplit=_PARTS)[1:-1]


def _decoded(entity: bytes) -> bytes:
    headers, body = _split(entity)
    encoding = str(headers.get("Content-Transfer-Encoding", "")).strip().lower()
    if encoding == "base64":
        return base64.b64decode(body)
    return quopri.decodestring(body) if encoding == "quoted-printable" else body
