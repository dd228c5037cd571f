"""The certificates and the private key of an AS2 agreement."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from edibatch.core.problems import Problem
from edibatch.transports.as2 import As2Settings
from edibatch.transports.credentials import locate, missing_files, read_secret
from edibatch.transports.protocol import Refused
from edibatch.transports.settings import CertificateInUse

_BUNDLES = (".pfx", ".p12")
_UNREADABLE = (OSError, ValueError, TypeError, UnsupportedAlgorithm)


@dataclass(frozen=True, slots=True)
class Signer:
    certificate: x509.Certificate
    key: rsa.RSAPrivateKey


def our_signer(settings: As2Settings, root: Path) -> Signer | None:
    """Our certificate and key, if the settings use them. Raises Refused if they cannot be read."""
    if not settings.uses_our_key or not settings.certificate:
        return None
    key_file = settings.private_key or settings.certificate
    try:
        certificate, key = (locate(root, file).read_bytes() for file in (settings.certificate, key_file))
        return _signer(certificate, key, read_secret(settings.passphrase), key_file.lower().endswith(_BUNDLES))
    except _UNREADABLE as error:
        remedy = "Give an RSA `certificate` with its `private_key`, or a .pfx file, and the `passphrase` if it has one."
        raise _unusable(root, [settings.certificate, key_file], error, remedy) from None


def partner_certificates(settings: As2Settings, root: Path) -> list[x509.Certificate]:
    """Raises Refused if one cannot be read."""
    certificates = []
    for file in settings.partner_certificate:
        try:
            certificates.append(_certificate(locate(root, file).read_bytes()))
        except _UNREADABLE as error:
            raise _unusable(root, [file], error, "Give the partner's RSA certificate, in PEM or DER form.") from None
    return certificates


def check_keys(settings: As2Settings, root: Path) -> list[Problem]:
    problems = []
    for load in (our_signer, partner_certificates):
        try:
            load(settings, root)
        except Refused as failure:
            problems.append(failure.problem)
    return problems


def certificates_in_use(settings: As2Settings, root: Path) -> list[CertificateInUse]:
    try:
        theirs, signer = partner_certificates(settings, root), our_signer(settings, root)
    except Refused:  # That is an error, which `check` and each delivery report.
        return []
    found = [(file, "theirs", each) for file, each in zip(settings.partner_certificate, theirs, strict=True)]
    if signer:
        found.append((str(settings.certificate), "ours", signer.certificate))
    return [
        CertificateInUse(file, role, each.subject.rfc4514_string(), each.not_valid_after_utc)
        for file, role, each in found
    ]


@lru_cache(maxsize=64)  # Loading a key checks it, which takes longer than a delivery.
def _signer(certificate_file: bytes, key_file: bytes, passphrase: str | None, bundled: bool) -> Signer:
    password = passphrase.encode() if passphrase else None
    certificate = None
    if bundled:
        key, certificate, _ = pkcs12.load_key_and_certificates(key_file, password)
    elif b"-----BEGIN" in key_file:
        key = serialization.load_pem_private_key(key_file, password)
    else:
        key = serialization.load_der_private_key(key_file, password)
    certificate = certificate or _certificate(certificate_file)
    if not isinstance(key, rsa.RSAPrivateKey) or key.public_key() != certificate.public_key():
        raise _Unsuitable("the key is not the certificate's RSA key")
    return Signer(certificate, key)


def _certificate(data: bytes) -> x509.Certificate:
    load = x509.load_pem_x509_certificate if b"-----BEGIN" in data else x509.load_der_x509_certificate
    certificate = load(data)
    if not isinstance(certificate.public_key(), rsa.RSAPublicKey):
        raise _Unsuitable("its key is not RSA")
    return certificate


class _Unsuitable(ValueError):
    """A key or certificate that was read, and is of the wrong kind. Its text holds no secret."""


def _unusable(root: Path, files: list[str], error: Exception, remedy: str) -> Refused:
    if missing := missing_files(root, files):
        return Refused(missing[0])
    cause = error if isinstance(error, _Unsuitable) else "it holds something else, or the passphrase is wrong"
    return Refused(Problem("bad-key", f"{' with '.join(dict.fromkeys(files))} cannot be used: {cause}", remedy))
