"""AS2 (RFC 4130), with compression (RFC 5402). The settings call an MDN a `receipt`."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from edibatch.core.problems import Problem
from edibatch.core.settings import OneOrMany, Settings
from edibatch.transports.address import Address
from edibatch.transports.credentials import Wait
from edibatch.transports.http import HeaderText, HttpPortSettings, WebAddress, WebClient
from edibatch.transports.protocol import EarlierDestinations, Folder, InboxMemory, Port
from edibatch.transports.settings import CertificateInUse, Extra, InboxSettings, TransportSettings

AS2_EXTRA = Extra("as2", ("httpx", "cryptography", "asn1crypto"))


class As2Settings(Settings):
    sender: HeaderText = Field(max_length=128)
    """Our AS2 name (AS2-From)."""
    receiver: HeaderText = Field(max_length=128)
    """The partner's AS2 name (AS2-To)."""
    certificate: str | None = None
    """Our certificate: PEM, DER, or a .pfx or .p12 file that also holds the key."""
    private_key: str | None = None
    """Our private key, if it is not in the certificate's file."""
    passphrase: SecretStr | None = None
    """The passphrase of that key or .pfx file."""
    partner_certificate: OneOrMany[str] = ()
    """The partner's certificate. Of several, the first encrypts, and any may sign an MDN."""
    sign: Literal["sha256", "sha384", "sha512", "sha1", "none"] = "sha256"
    """The digest of our signature."""
    encrypt: Literal["aes256", "aes192", "aes128", "3des", "none"] = "aes256"
    """The cipher, in CBC mode."""
    compress: bool = False
    """Whether to compress before signing."""
    receipt: Literal["signed", "unsigned", "none"] = "signed"
    """The MDN to ask for. Nothing counts as delivered without it."""
    receipt_url: WebAddress | None = None
    """Where the partner reaches `serve` to post an asynchronous MDN. Without it, the MDN comes in the response."""
    receipt_within: Wait = timedelta(hours=1)
    """How long to wait for an MDN at `receipt_url` before the message is replayed."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.sign != "none" and not self.certificate:
            raise ValueError("signing needs `certificate`. To send unsigned, write `sign: none`")
        if self.encrypt != "none" and not self.partner_certificate:
            raise ValueError("encrypting needs `partner_certificate`. To send in the clear, write `encrypt: none`")
        if self.receipt == "signed" and not self.partner_certificate:
            raise ValueError("a signed MDN needs `partner_certificate`. Otherwise write `receipt: unsigned`")
        if self.receipt_url and self.receipt != "signed":
            raise ValueError("`receipt_url` needs `receipt: signed`, since anyone can post to it")
        return self

    @property
    def uses_our_key(self) -> bool:
        return self.sign != "none"


class As2InboxAgreement(As2Settings):
    """A port's keys, so that one block can serve both. `sign` and `encrypt` say only whether that is demanded."""

    receipt_hosts: OneOrMany[str] = ()
    """The only hosts to which an asynchronous MDN is posted, whatever address a message names."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.sign != "none" and not self.partner_certificate:
            raise ValueError(
                "checking signatures needs `partner_certificate`. To take unsigned messages, write `sign: none`"
            )
        if self.encrypt != "none" and not self.certificate:
            raise ValueError("decrypting needs `certificate`. To take unencrypted messages, write `encrypt: none`")
        return self

    @property
    def uses_our_key(self) -> bool:
        return True


class _UsesCertificates(TransportSettings):
    transport = "AS2"
    extra = AS2_EXTRA

    as2: As2Settings
    """The names, certificates and MDN agreed with the partner."""

    def check_files(self, root: Path) -> list[Problem]:
        from edibatch.transports.as2.keys import check_keys

        return super().check_files(root) + check_keys(self.as2, root)

    def certificates(self, root: Path) -> list[CertificateInUse]:
        if self.extra.missing():
            return []
        from edibatch.transports.as2.keys import certificates_in_use

        return certificates_in_use(self.as2, root)


class As2PortSettings(_UsesCertificates, HttpPortSettings):
    schemes = ("as2+https", "as2+http")

    def open(self, root: Path, earlier_destinations: EarlierDestinations) -> Port:
        from edibatch.transports.as2.port import As2Port

        return As2Port(self, root)


class As2InboxSettings(_UsesCertificates, InboxSettings, WebClient):
    """Its HTTP keys are for posting asynchronous MDNs."""

    schemes = ("as2",)
    is_remote = True

    as2: As2InboxAgreement
    """The names and certificates agreed with the partner. `sender` is our name here too."""
    timeout: Wait = timedelta(seconds=20)
    """How long the partner may be silent when an asynchronous MDN is posted."""

    @model_validator(mode="after")
    def _says_whose_documents(self) -> Self:
        """Otherwise one partner could send documents in another's name, or have them sent on as ours."""
        if not (self.partners or self.forward or self.source or self.transform):
            raise ValueError("an AS2 inbox needs `partners`: the partners whose documents it may bring")
        return self

    @classmethod
    def parse(cls, text: str) -> Address:
        if text.strip().lower() != "as2":
            raise ValueError("an AS2 inbox has `from: as2`, and no URL: partners post to `serve`, at /as2")
        return Address("as2", "as2", "")

    def open(self, root: Path, memory: InboxMemory) -> AbstractContextManager[Folder]:
        from edibatch.transports.as2.inbox import As2Folder

        return nullcontext(As2Folder(memory, f"as2/{self.as2.receiver}"))
