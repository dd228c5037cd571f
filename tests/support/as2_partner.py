"""An AS2 partner whose cryptography is all `openssl cms`, and shares no code with the product."""

import base64
import email
import hashlib
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from support.endpoints import Identity, openssl


@dataclass
class As2Partner:
    """Call it with a post, as an `endpoint`'s answer."""

    identity: Identity
    sender: Identity
    scratch: Path
    disposition: str = "processed"
    wrong_digest: bool = False
    quotes_digest: bool = True
    signs_as: Identity | None = None
    sign_options: tuple = ()
    payloads: list = field(default_factory=list)
    layers: list = field(default_factory=list)
    receipts: list = field(default_factory=list)

    def __call__(self, post):
        entity = f"Content-Type: {post.headers['Content-Type']}\r\n\r\n".encode() + post.body
        covered, self.layers = post.body, []
        if "enveloped-data" in _kind(entity):
            key = ["-recip", self.identity.certificate, "-inkey", self.identity.key]
            covered = entity = openssl("cms", "-decrypt", "-binary", "-inform", "DER", *key, data=_body(entity))
            self.layers.append("encrypted")
        if "multipart/signed" in _kind(entity):
            covered = entity = self._verified(entity)
            self.layers.append("signed")
        if "compressed-data" in _kind(entity):
            entity = _uncompressed(_body(entity))
            covered = covered if "signed" in self.layers else entity
            self.layers.append("compressed")
        self.payloads.append(_body(entity))
        self.receipts.append(self._receipt(post, covered + b"!" * self.wrong_digest))
        return 200 if "Receipt-Delivery-Option" in post.headers else (200, *self.receipts[-1])

    def _verified(self, entity):
        """The parts are cut here because OpenSSL's own MIME reader rewrites line endings, even with -binary."""
        boundary = email.message_from_bytes(entity).get_boundary().encode()
        _, content, signature, _ = re.split(rb"\r\n--" + boundary + rb"(?:--)?\r\n", entity)
        (self.scratch / "signed").write_bytes(content)
        trust = ["-CAfile", self.sender.certificate, "-content", self.scratch / "signed"]
        return openssl("cms", "-verify", "-binary", "-inform", "DER", *trust, data=base64.b64decode(_body(signature)))

    def _receipt(self, post, covered):
        options = post.headers["Disposition-Notification-Options"]
        algorithm = options.rpartition(" ")[2] if options else "sha1"
        digest = base64.b64encode(hashlib.new(algorithm.replace("-", ""), covered).digest()).decode()
        mic = f"Received-Content-MIC: {digest}, {algorithm}\r\n" if self.quotes_digest else ""
        report = (
            'Content-Type: multipart/report; report-type=disposition-notification; boundary="b"\r\n\r\n'
            "--b\r\nContent-Type: text/plain\r\n\r\nThank you.\r\n"
            "--b\r\nContent-Type: message/disposition-notification\r\n\r\n"
            f"Original-Message-ID: {post.headers['Message-ID']}\r\n"
            f"Disposition: automatic-action/MDN-sent-automatically;\r\n {self.disposition}\r\n"
            f"{mic}\r\n--b--\r\n"
        ).encode()
        if options and self.signs_as is not False:
            signer = self.signs_as or self.identity
            key = ["-signer", signer.certificate, "-inkey", signer.key]
            report = openssl("cms", "-sign", *key, *self.sign_options, data=report)
        return {"Content-Type": _kind(report)}, _body(report)


def _kind(entity):
    return email.message_from_bytes(entity)["Content-Type"]


def _body(entity):
    return re.split(rb"\r?\n\r?\n", entity, maxsplit=1)[1]


def _uncompressed(data):
    """Debian builds OpenSSL without zlib, so it only takes the structure apart."""
    listing = openssl("asn1parse", "-inform", "DER", data=data).decode()
    assert "id-smime-ct-compressedData" in listing and "zlib compression" in listing
    return zlib.decompress(bytes.fromhex(listing.rpartition("[HEX DUMP]:")[2]))
