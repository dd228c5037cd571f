"""Signing, encrypting and compressing as CMS (RFC 5652 and 3274), always on bytes as they are.

The builders in `cryptography` cannot verify or compress, and lack SHA-1 and triple DES, which partners still demand.
"""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from asn1crypto import cms
from asn1crypto import x509 as asn1_x509
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7
from cryptography.hazmat.primitives.serialization import Encoding

from edibatch.transports.as2.keys import Signer

_HASHES: dict[str, hashes.HashAlgorithm] = {
    "sha1": hashes.SHA1(),
    "sha224": hashes.SHA224(),
    "sha256": hashes.SHA256(),
    "sha384": hashes.SHA384(),
    "sha512": hashes.SHA512(),
}
_CIPHERS: dict[str, tuple[str, type[algorithms.AES] | type[TripleDES], int]] = {
    "aes128": ("aes128_cbc", algorithms.AES, 16),
    "aes192": ("aes192_cbc", algorithms.AES, 24),
    "aes256": ("aes256_cbc", algorithms.AES, 32),
    "3des": ("tripledes_3key", TripleDES, 24),
}
_SET_TAG = b"\x31"


def sign(content: bytes, signer: Signer, digest: str) -> bytes:
    """A detached signature."""
    attributes = cms.CMSAttributes(
        [
            {"type": "content_type", "values": ["data"]},
            {"type": "signing_time", "values": [cms.Time(name="utc_time", value=datetime.now(UTC))]},
            {"type": "message_digest", "values": [hashlib.new(digest, content).digest()]},
        ]
    )
    signer_info = {
        "version": "v1",
        "sid": _issuer_and_serial(signer.certificate),
        "digest_algorithm": {"algorithm": digest},
        "signed_attrs": attributes,
        "signature_algorithm": {"algorithm": "rsassa_pkcs1v15"},
        "signature": signer.key.sign(attributes.dump(), padding.PKCS1v15(), _HASHES[digest]),
    }
    return _content_info(
        "signed_data",
        version="v1",
        digest_algorithms=[{"algorithm": digest}],
        encap_content_info={"content_type": "data"},
        certificates=[_as_asn1(signer.certificate)],
        signer_infos=[signer_info],
    )


def verify(content: bytes, signature: bytes, trusted: Sequence[x509.Certificate]) -> bool:
    """Whether one of these certificates' keys signed it. Those that come with the signature count for nothing."""
    try:
        signers = cms.ContentInfo.load(signature)["content"]["signer_infos"]
        return any(_signed_by(content, signers[0], certificate) for certificate in trusted)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        return False  # asn1crypto parses lazily, and meets damaged input with any of these.


def encrypt(content: bytes, recipient: x509.Certificate, cipher: str) -> bytes:
    name, algorithm, key_bytes = _CIPHERS[cipher]
    key, vector = os.urandom(key_bytes), os.urandom(algorithm.block_size // 8)
    if algorithm is TripleDES:  # RFC 3370 wants each byte of the key to have odd parity.
        key = bytes(byte ^ (byte.bit_count() + 1) % 2 for byte in key)
    padder, encryptor = PKCS7(algorithm.block_size).padder(), Cipher(algorithm(key), modes.CBC(vector)).encryptor()
    encrypted = encryptor.update(padder.update(content)) + encryptor.update(padder.finalize()) + encryptor.finalize()
    recipient_info = {
        "version": "v0",
        "rid": _issuer_and_serial(recipient),
        "key_encryption_algorithm": {"algorithm": "rsaes_pkcs1v15"},
        "encrypted_key": _public_key(recipient).encrypt(key, padding.PKCS1v15()),
    }
    return _content_info(
        "enveloped_data",
        version="v0",
        recipient_infos=[cms.RecipientInfo(name="ktri", value=recipient_info)],
        encrypted_content_info={
            "content_type": "data",
            "content_encryption_algorithm": {"algorithm": name, "parameters": vector},
            "encrypted_content": encrypted,
        },
    )


def compress(content: bytes) -> bytes:
    return _content_info(
        "compressed_data",
        version="v0",
        compression_algorithm={"algorithm": "zlib"},
        encap_content_info={"content_type": "data", "content": zlib.compress(content)},
    )


def _signed_by(content: bytes, signer: Any, certificate: x509.Certificate) -> bool:
    digest = signer["digest_algorithm"]["algorithm"].native
    algorithm, signed = _HASHES[digest], content
    if attributes := signer["signed_attrs"]:
        # They are signed as a SET, though they are sent under another tag.
        signed = _SET_TAG + attributes.dump()[1:]
        quoted = [each["values"].native for each in attributes if each["type"].native == "message_digest"]
        if quoted != [[hashlib.new(digest, content).digest()]]:
            return False
    probabilistic = signer["signature_algorithm"]["algorithm"].native == "rsassa_pss"
    scheme = padding.PSS(padding.MGF1(algorithm), padding.PSS.AUTO) if probabilistic else padding.PKCS1v15()
    try:
        _public_key(certificate).verify(signer["signature"].native, signed, scheme, algorithm)
    except InvalidSignature:
        return False
    return True


def _content_info(kind: str, **content: Any) -> bytes:
    return bytes(cms.ContentInfo({"content_type": kind, "content": content}).dump())


def _as_asn1(certificate: x509.Certificate) -> Any:
    return asn1_x509.Certificate.load(certificate.public_bytes(Encoding.DER))


def _issuer_and_serial(certificate: x509.Certificate) -> dict[str, Any]:
    parsed = _as_asn1(certificate)
    return {"issuer_and_serial_number": {"issuer": parsed.issuer, "serial_number": parsed.serial_number}}


def _public_key(certificate: x509.Certificate) -> rsa.RSAPublicKey:
    key = certificate.public_key()
    assert isinstance(key, rsa.RSAPublicKey)
    return key
