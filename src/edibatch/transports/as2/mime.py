"""MIME entities as AS2 uses them. Parts are cut from the bytes, since a MIME parser would not keep them as they are."""

from __future__ import annotations

import base64
import quopri
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import formatdate

from cryptography import x509

from edibatch.transports.as2 import cms
from edibatch.transports.as2.keys import Signer

MICALG = {"sha1": "sha1", "sha224": "sha-224", "sha256": "sha-256", "sha384": "sha-384", "sha512": "sha-512"}
"""How RFC 5751 spells each digest."""
MALFORMED = (ValueError, LookupError, TypeError)
"""What reading an entity that is not of the expected form raises."""

_HEADER_BYTES = 16 << 10
_PARTS = 10


@dataclass(frozen=True, slots=True)
class Entity:
    """A MIME entity to send. Those that are received stay bytes."""

    headers: Mapping[str, str]
    body: bytes

    def __bytes__(self) -> bytes:
        return "".join(f"{name}: {value}\r\n" for name, value in self.headers.items()).encode() + b"\r\n" + self.body


def as2_headers(sender: str, receiver: str) -> dict[str, str]:
    """The HTTP headers that every message and MDN has, with a new Message-ID."""
    return {
        "AS2-Version": "1.1",
        "AS2-From": _quoted_name(sender),
        "AS2-To": _quoted_name(receiver),
        "Message-ID": f"<{secrets.token_hex(16)}@{re.sub('[^A-Za-z0-9]', '_', sender)}>",
        "Date": formatdate(usegmt=True),
        "MIME-Version": "1.0",
    }


def _quoted_name(name: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"' if re.search(r'[ "\\]', name) else name


def multipart(kind: str, contents: Sequence[bytes]) -> Entity:
    boundary = f"edibatch-{secrets.token_hex(16)}"
    line = f"--{boundary}".encode()
    body = b"".join(b"%s\r\n%s\r\n" % (line, content) for content in contents) + line + b"--\r\n"
    return Entity({"Content-Type": f'multipart/{kind}; boundary="{boundary}"'}, body)


def signed(content: bytes, signer: Signer, digest: str) -> Entity:
    signature = Entity(
        {
            "Content-Type": "application/pkcs7-signature; name=smime.p7s",
            "Content-Transfer-Encoding": "base64",
            "Content-Disposition": "attachment; filename=smime.p7s",
        },
        base64.encodebytes(cms.sign(content, signer, digest)).replace(b"\n", b"\r\n"),
    )
    kind = f'signed; protocol="application/pkcs7-signature"; micalg={MICALG[digest]}'
    return multipart(kind, [content, bytes(signature)])


def from_http(headers: Mapping[str, str], body: bytes) -> bytes:
    """The entity that an HTTP request or response carries."""
    wanted = ("content-type", "content-transfer-encoding", "content-disposition")
    lines = (
        f"{name.title()}: {' '.join(value.split())}\r\n" for name, value in headers.items() if name.lower() in wanted
    )
    return "".join(lines).encode(errors="replace") + b"\r\n" + body


def headers_of(entity: bytes) -> Message:
    return BytesHeaderParser().parsebytes(entity[: _body_start(entity)])


def body_of(entity: bytes) -> bytes:
    """The body, with its transfer encoding undone."""
    body = entity[_body_start(entity) :]
    encoding = str(headers_of(entity).get("Content-Transfer-Encoding", "")).strip().lower()
    if encoding == "base64":
        return base64.b64decode(body)
    return quopri.decodestring(body) if encoding == "quoted-printable" else body


def parts_of(entity: bytes) -> list[bytes]:
    boundary = headers_of(entity).get_boundary()
    if not boundary or len(boundary) > 200:
        raise ValueError
    # The line break before a boundary belongs to the boundary.
    delimiter = rb"\r?\n--" + re.escape(boundary.encode()) + rb"(?:--|[ \t]*\r?\n)"
    return re.split(delimiter, b"\n" + entity[_body_start(entity) :], maxsplit=_PARTS)[1:-1]


def verified(content: bytes, signature: bytes, trusted: Sequence[x509.Certificate]) -> tuple[bytes, str] | None:
    """The bytes that a trusted key signed, and the signature's digest algorithm. None if no such key signed them."""
    if digest := cms.verify(content, signature, trusted):
        return content, digest
    # Some sign the text with CRLF and then send it with bare line feeds.
    canonical = content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    if digest := cms.verify(canonical, signature, trusted):
        return canonical, digest
    return None


def _body_start(entity: bytes) -> int:
    blank_line = re.search(rb"(\A|\n)\r?\n", entity[:_HEADER_BYTES])
    if blank_line is None:
        raise ValueError
    return blank_line.end()
