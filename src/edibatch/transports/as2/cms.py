"""Signing, encrypting, compressing and their reverses, as CMS (RFC 5652 and 3274), always on bytes as they are.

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

DAMAGED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError, zlib.error)
"""asn1crypto parses lazily, and meets damaged input with any of these."""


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


def verify(content: bytes, signature: bytes, trusted: Sequence[x509.Certificate]) -> str | None:
    """The digest algorithm, if one of these certificates' keys signed it. Those that come with it count for nothing."""
    try:
        signer = cms.ContentInfo.load(signature)["content"]["signer_infos"][0]
        if any(_signed_by(content, signer, certificate) for certificate in trusted):
            return str(signer["digest_algorithm"]["algorithm"].native)
    except DAMAGED:
        pass
    return None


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


def decrypt(enveloped: bytes, recipient: Signer) -> bytes:
    """Raises one of DAMAGED if it is for another certificate, or uses an algorithm that we lack.

    A wrong key or wrong padding raises nothing, and gives bytes that no signature will fit. An answer that told those
    faults apart would let a stranger decrypt a recorded message by trial.
    """
    content = cms.ContentInfo.load(enveloped)["content"]
    info = content["encrypted_content_info"]
    cipher = info["content_encryption_algorithm"]
    algorithm, key_bytes = {name: (kind, size) for name, kind, size in _CIPHERS.values()}[cipher["algorithm"].native]
    for_us = [each.chosen for each in content["recipient_infos"] if _is_for(each, recipient.certificate)]
    key = _content_key(for_us[0], recipient.key)
    if len(key) != key_bytes:
        key = os.urandom(key_bytes)
    decryptor = Cipher(algorithm(key), modes.CBC(cipher["parameters"].native)).decryptor()
    padded = decryptor.update(info["encrypted_content"].native) + decryptor.finalize()
    return padded[: -padded[-1] or None]


def compress(content: bytes) -> bytes:
    return _content_info(
        "compressed_data",
        version="v0",
        compression_algorithm={"algorithm": "zlib"},
        encap_content_info={"content_type": "data", "content": zlib.compress(content)},
    )


def decompress(compressed: bytes, most: int) -> bytes:
    """At most `most` bytes of the content. Raises one of DAMAGED."""
    decompressor = zlib.decompressobj()
    content = bytes(cms.ContentInfo.load(compressed)["content"]["encap_content_info"]["content"])
    expanded = decompressor.decompress(content, most)
    if len(expanded) < most and not decompressor.eof:
        raise ValueError
    return expanded


def _is_for(recipient_info: Any, certificate: x509.Certificate) -> bool:
    if recipient_info.name != "ktri":
        return False
    name, ours = recipient_info.chosen["rid"], _as_asn1(certificate)
    if name.name == "subject_key_identifier":
        return name.chosen.native in (ours.key_identifier, ours.public_key.sha1)
    return bool(name.chosen["serial_number"].native == ours.serial_number and name.chosen["issuer"] == ours.issuer)


def _content_key(recipient_info: Any, key: rsa.RSAPrivateKey) -> bytes:
    """The key with which the content was encrypted. Empty if it cannot be decrypted."""
    scheme: padding.AsymmetricPadding = padding.PKCS1v15()
    algorithm = recipient_info["key_encryption_algorithm"]
    if algorithm["algorithm"].native == "rsaes_oaep":
        parameters = algorithm["parameters"].native
        mask = padding.MGF1(_HASHES[parameters["mask_gen_algorithm"]["parameters"]["algorithm"]])
        scheme = padding.OAEP(mask, _HASHES[parameters["hash_algorithm"]["algorithm"]], None)
    try:
        return key.decrypt(recipient_info["encrypted_key"].native, scheme)
    except ValueError:
        return b""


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
