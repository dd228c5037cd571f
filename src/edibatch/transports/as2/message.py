"""Makes an AS2 message: compressed, then signed, then encrypted. No line ending in the payload is ever touched."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cryptography import x509
from cryptography.hazmat.primitives import hashes

from edibatch.transports.as2 import As2Settings, cms, mime
from edibatch.transports.as2.keys import Signer
from edibatch.transports.protocol import Request


@dataclass(frozen=True, slots=True)
class Agreement:
    """An AS2 port's settings, with the keys that they name."""

    settings: As2Settings
    signer: Signer | None
    partner: Sequence[x509.Certificate]

    def basis(self, content_headers: Mapping[str, str]) -> str:
        """A digest of all that goes into a message besides its payload."""
        certificates = [*self.partner[:1], *([self.signer.certificate] if self.signer else [])]
        in_message = {"sender", "receiver", "sign", "encrypt", "compress", "receipt", "receipt_url"}
        parts = [self.settings.model_dump(include=in_message), content_headers]
        fingerprints = [certificate.fingerprint(hashes.SHA256()) for certificate in certificates]
        return hashlib.sha256(repr([parts, fingerprints]).encode()).hexdigest()

    def message(self, content_headers: Mapping[str, str], payload: bytes) -> Request:
        settings = self.settings
        entity = mime.Entity({**content_headers, "Content-Transfer-Encoding": "binary"}, payload)
        # What the MDN's digest (the MIC) covers: RFC 4130 section 7.3.1, and RFC 5402 section 4.
        covered = bytes(entity) if settings.compress or settings.encrypt != "none" else payload
        if settings.compress:
            entity = _opaque("compressed-data", "smime.p7z", cms.compress(covered))
        if self.signer:
            covered = bytes(entity)
            entity = mime.signed(covered, self.signer, settings.sign)
        if settings.encrypt != "none":
            encrypted = cms.encrypt(bytes(entity), self.partner[0], settings.encrypt)
            entity = _opaque("enveloped-data", "smime.p7m", encrypted)
        headers = {**self._headers(), **entity.headers}
        # For an unsigned message the partner picks the algorithm, and RFC 4130 has it fall back on SHA-1.
        algorithms = dict.fromkeys([self._algorithm, "sha1"])
        digests = " ".join(base64.b64encode(hashlib.new(name, covered).digest()).decode() for name in algorithms)
        return Request(headers["Message-ID"], headers, entity.body, digests, self.basis(content_headers))

    @property
    def _algorithm(self) -> str:
        return self.settings.sign if self.signer else "sha256"

    def _headers(self) -> dict[str, str]:
        settings = self.settings
        headers = {**mime.as2_headers(settings.sender, settings.receiver), "Subject": f"EDI from {settings.sender}"}
        if settings.receipt != "none":
            # Its presence is the request. The RFC has the receiver ignore its value.
            headers["Disposition-Notification-To"] = headers["AS2-From"]
        if settings.receipt == "signed":
            headers["Disposition-Notification-Options"] = (
                "signed-receipt-protocol=optional, pkcs7-signature; "
                f"signed-receipt-micalg=optional, {mime.MICALG[self._algorithm]}"
            )
        if settings.receipt_url:
            headers["Receipt-Delivery-Option"] = settings.receipt_url
        return headers


def _opaque(kind: str, name: str, body: bytes) -> mime.Entity:
    headers = {
        "Content-Type": f"application/pkcs7-mime; smime-type={kind}; name={name}",
        "Content-Transfer-Encoding": "binary",
        "Content-Disposition": f"attachment; filename={name}",
    }
    return mime.Entity(headers, body)
