"""Opens an AS2 message from a partner, and writes the MDN that answers it."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cryptography import x509

from edibatch.core import limits
from edibatch.core.problems import InputError, Problem
from edibatch.transports.as2 import As2Settings, cms, mime
from edibatch.transports.as2.keys import Signer
from edibatch.transports.protocol import one_line

_HEADER_CHARACTERS = 998


class Rejected(Exception):
    """The message gets a negative MDN. `reason` is one of the error modifiers of RFC 4130, section 7.4.3."""

    def __init__(self, reason: str, explanation: str) -> None:
        super().__init__(explanation)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Heading:
    """What a message's HTTP headers say. No signature covers them."""

    sender: str
    receiver: str
    message_id: str
    wants_mdn: bool
    wants_signature: bool
    micalgs: Sequence[str]
    """The digests that the sender asks for and we have, as it spells them, best first."""
    mdn_url: str | None


@dataclass(frozen=True, slots=True)
class Payload:
    content: bytes
    file_name: str
    """The sender's text, or empty."""
    mic: str
    """The value of the MDN's Received-Content-MIC."""
    is_signed: bool


def read_heading(headers: Mapping[str, str]) -> Heading:
    """Raises InputError if this is not an AS2 message, so that no MDN can be addressed."""
    values = {name.lower(): " ".join(value.split()) for name, value in headers.items()}
    for name in ("AS2-From", "AS2-To", "Message-ID"):
        if not re.fullmatch(rf"[ -~]{{1,{_HEADER_CHARACTERS}}}", values.get(name.lower(), "")):
            raise InputError(Problem("not-as2", f"an AS2 message needs a {name} header of printable ASCII"))
    options = values.get("disposition-notification-options") or ""
    asked = re.search(r"signed-receipt-micalg *=([^;]*)", options, re.IGNORECASE)
    mdn_url = values.get("receipt-delivery-option") or None
    return Heading(
        sender=_unquoted_name(values["as2-from"]),
        receiver=_unquoted_name(values["as2-to"]),
        message_id=values["message-id"],
        wants_mdn="disposition-notification-to" in values,
        wants_signature="pkcs7-signature" in options.lower(),
        micalgs=[name for name in re.findall(r"[\w-]+", asked[1] if asked else "") if _digest(name) in mime.MICALG],
        mdn_url=mdn_url if "disposition-notification-to" in values else None,
    )


def open_message(
    heading: Heading, entity: bytes, settings: As2Settings, ours: Signer | None, partner: Sequence[x509.Certificate]
) -> Payload:
    """Decrypts, verifies and expands it, or raises Rejected. Compression may come before signing or after it."""
    is_encrypted = _layer(entity) == "enveloped-data"
    if is_encrypted:
        entity = _decrypted(entity, ours)
    elif settings.encrypt != "none":
        raise Rejected("insufficient-message-security", "The message must be encrypted.")
    if is_compressed := _layer(entity) == "compressed-data":
        entity = _expanded(entity)
    covered, digest = entity, None
    if _layer(entity) == "signed":
        entity, covered, digest = _verified(entity, partner)
        if _layer(entity) == "compressed-data":
            entity = _expanded(entity)
    elif settings.sign != "none":
        raise Rejected("insufficient-message-security", "The message must be signed.")
    content, file_name = _document(entity)
    # What the MIC covers, and with which algorithm: RFC 4130 section 7.3.1, and RFC 5402 section 4.
    if not (digest or is_encrypted or is_compressed):
        covered = content
    spellings = [name for name in heading.micalgs if digest in (None, _digest(name))]
    algorithm = spellings[0] if spellings else mime.MICALG[digest or "sha1"]
    mic = base64.b64encode(hashlib.new(_digest(algorithm), covered).digest()).decode()
    return Payload(content, file_name, f"{mic}, {algorithm}", is_signed=digest is not None)


def write_mdn(heading: Heading, outcome: Payload | Rejected, signer: Signer | None) -> mime.Entity:
    """Its headers are the HTTP headers. It is signed if the sender asked for that, and there is a key."""
    fields = {
        "Reporting-UA": "edibatch",
        "Original-Recipient": f"rfc822; {heading.receiver}",
        "Final-Recipient": f"rfc822; {heading.receiver}",
        "Original-Message-ID": heading.message_id,
        "Disposition": "automatic-action/MDN-sent-automatically; processed",
    }
    if isinstance(outcome, Rejected):
        text = f"The message was not accepted, and nothing of it was stored. {outcome}"
        fields["Disposition"] += f"/error: {outcome.reason}"
    else:
        text = "The message was received and stored. This says nothing about whether its contents are valid."
        fields["Received-Content-MIC"] = outcome.mic
    notification = bytes(mime.Entity(fields, b"")).removesuffix(b"\r\n")
    parts = [
        mime.Entity({"Content-Type": "text/plain"}, f"{text}\r\n".encode()),
        mime.Entity({"Content-Type": "message/disposition-notification"}, notification),
    ]
    mdn = mime.multipart("report; report-type=disposition-notification", [bytes(part) for part in parts])
    if signer and heading.wants_signature:
        mdn = mime.signed(bytes(mdn), signer, _digest(heading.micalgs[0]) if heading.micalgs else "sha256")
    return mime.Entity({**mime.as2_headers(heading.receiver, heading.sender), **mdn.headers}, mdn.body)


def _unquoted_name(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name[1:-1]) if re.fullmatch(r'".+"', name) else name


def _digest(micalg: str) -> str:
    """hashlib's name for sha-256, SHA256 or rsa-sha1."""
    return micalg.lower().removeprefix("rsa-").replace("-", "")


def _layer(entity: bytes) -> str:
    """`enveloped-data`, `compressed-data` or `signed`. Empty for anything else."""
    try:
        headers = mime.headers_of(entity)
    except mime.MALFORMED:
        return ""
    if headers.get_content_type() in ("application/pkcs7-mime", "application/x-pkcs7-mime"):
        return str(headers.get_param("smime-type", failobj="enveloped-data")).lower()
    return "signed" if headers.get_content_type() == "multipart/signed" else ""


def _decrypted(entity: bytes, ours: Signer | None) -> bytes:
    try:
        if ours:
            return cms.decrypt(mime.body_of(entity), ours)
    except cms.DAMAGED:
        pass
    explanation = "The message must be encrypted for our current certificate, with AES or triple DES in CBC mode."
    raise Rejected("decryption-failed", explanation)


def _expanded(entity: bytes) -> bytes:
    try:
        expanded = cms.decompress(mime.body_of(entity), limits.AS2_MESSAGE_BYTES + 1)
    except cms.DAMAGED:
        raise Rejected("decompression-failed", "The compressed data is damaged.") from None
    if len(expanded) > limits.AS2_MESSAGE_BYTES:
        raise too_large()
    return expanded


def _verified(entity: bytes, partner: Sequence[x509.Certificate]) -> tuple[bytes, bytes, str]:
    """The signed part as it came, the bytes that the signature covers, and its digest algorithm."""
    try:
        content, signature = mime.parts_of(entity)
        if verified := mime.verified(content, mime.body_of(signature), partner):
            return content, *verified
    except mime.MALFORMED:
        pass
    explanation = "The signature is not that of the certificate that we have for you, or the content was changed."
    raise Rejected("authentication-failed", explanation)


def _document(entity: bytes) -> tuple[bytes, str]:
    """The payload, and the file name that came with it."""
    try:
        headers = mime.headers_of(entity)
        if not _layer(entity) and headers.get_content_maintype() != "multipart":
            return mime.body_of(entity), one_line(str(headers.get_filename("")))
    except mime.MALFORMED:
        pass
    raise Rejected("unexpected-processing-error", "The message must hold exactly one file.")


def too_large() -> Rejected:
    limit = limits.AS2_MESSAGE_BYTES // limits.MIB
    return Rejected("unexpected-processing-error", f"The message is too large. The limit is {limit} MiB.")
