"""The keys that each transport adds to a port."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from edibatch.core.problems import Problem
from edibatch.core.settings import Duration, OneOrMany, Settings
from edibatch.transports.address import WEB, parse_address

_LIBRARIES = {"sftp": ["asyncssh"], "http": ["httpx"], "as2": ["httpx", "cryptography", "asn1crypto"], "s3": ["boto3"]}


def _web_address(url: str) -> str:
    parse_address(url, WEB, folder=False)
    return url


def _header_text(text: str) -> str:
    if not re.fullmatch(r"[ -~]+", text := text.strip()):
        raise ValueError("it goes in an HTTP header, so it must be one line of ASCII")
    return text


def _headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name in headers:
        if not re.fullmatch(r"[\w-]+", name, re.ASCII):
            raise ValueError(f'"{name}" is not the name of a header')
    return {name: SecretStr(_header_text(value.get_secret_value())) for name, value in headers.items()}


def _positive(length: timedelta) -> timedelta:
    if not timedelta(0) < length <= timedelta(days=365):
        raise ValueError("it must be longer than 0s, and at most a year")
    return length


WebAddress = Annotated[str, AfterValidator(_web_address)]
HeaderText = Annotated[str, AfterValidator(_header_text)]
Headers = Annotated[dict[str, SecretStr], AfterValidator(_headers)]
Wait = Annotated[Duration, AfterValidator(_positive)]


class Login(Settings):
    user: str | None = None
    """The account, if the URL does not name it."""
    password: SecretStr | None = None
    """Its password. Write `${NAME}` to take it from the environment."""
    password_file: str | None = None
    """A file that holds the password."""
    timeout: Wait = timedelta(seconds=60)
    """How long the server may be silent before the attempt is given up."""

    def read_password(self, root: Path) -> str | None:
        return read_secret(self.password, self.password_file, root)


class SftpLogin(Login):
    """What an SFTP port and an SFTP inbox both take."""

    key_file: str | None = None
    """The private key to log in with."""
    key_passphrase: SecretStr | None = None
    """The passphrase of that key."""
    host_key: OneOrMany[str] = ()
    """The server's public key (`ssh-ed25519 AAAA...`) or its fingerprint (`SHA256:...`). Several may be listed."""
    known_hosts: str | None = None
    """A file of trusted host keys, in OpenSSH's form. Without this or `host_key`, ~/.ssh/known_hosts."""

    @model_validator(mode="after")
    def _host_keys(self) -> Self:
        if not all(re.fullmatch(r"SHA256:[\w+/]{43}=?|(\S+ )?\S+ AAAA[\w+/=]+( .*)?", key) for key in self.host_key):
            raise ValueError("host_key must be a public key, as `ssh-ed25519 AAAA...`, or `SHA256:` and a fingerprint")
        return self

    def check_login(self, root: Path) -> list[Problem]:
        """What would stop every SFTP login: a missing library, or a file that is not there or holds no key."""
        files = [self.password_file, self.key_file, self.known_hosts]
        if problems := missing_extra("sftp") + missing_files(root, files):
            return problems
        from edibatch.transports.sftp_connection import check_keys

        return check_keys(self, root)


class WebClient(Settings):
    headers: Headers = Field(default_factory=dict)
    """More HTTP headers, such as `Authorization: Bearer ${TOKEN}`."""
    ca_file: str | None = None
    """The certificates to verify the server with, in PEM form, in place of the system's."""
    client_certificate: str | None = None
    """A PEM file with the certificate and private key for a server that asks for one."""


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
    """The partner's certificate. Of several, the first encrypts, and any may sign a receipt."""
    sign: Literal["sha256", "sha384", "sha512", "sha1", "none"] = "sha256"
    """The digest of our signature."""
    encrypt: Literal["aes256", "aes192", "aes128", "3des", "none"] = "aes256"
    """The cipher, in CBC mode."""
    compress: bool = False
    """Whether to compress before signing."""
    receipt: Literal["signed", "unsigned", "none"] = "signed"
    """The receipt (MDN) to ask for. Nothing counts as delivered without it."""
    receipt_url: WebAddress | None = None
    """Where the partner reaches `serve` to post the receipt later. Without it, the receipt comes in the response."""
    receipt_within: Wait = timedelta(hours=1)
    """How long to wait for a receipt at `receipt_url` before the message is replayed."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.sign != "none" and not self.certificate:
            raise ValueError("signing needs `certificate`. To send unsigned, write `sign: none`")
        if self.encrypt != "none" and not self.partner_certificate:
            raise ValueError("encrypting needs `partner_certificate`. To send in the clear, write `encrypt: none`")
        if self.receipt == "signed" and not self.partner_certificate:
            raise ValueError("a signed receipt needs `partner_certificate`. Otherwise write `receipt: unsigned`")
        if self.receipt_url and self.receipt != "signed":
            raise ValueError("`receipt_url` needs `receipt: signed`, since anyone can post to it")
        return self


class S3Settings(Settings):
    endpoint: WebAddress | None = None
    """The URL of a service other than Amazon's."""
    region: str | None = None
    """The bucket's region."""
    access_key: SecretStr | None = None
    """The access key id. Without it, credentials are found as Amazon's own tools find them."""
    secret_key: SecretStr | None = None
    """The secret access key."""
    objects_stay: bool = False
    """True if nobody removes objects, so that one which is missing after a crash never arrived and is put again."""

    @model_validator(mode="after")
    def _both_keys(self) -> Self:
        if (self.access_key is None) != (self.secret_key is None):
            raise ValueError("`access_key` and `secret_key` go together")
        return self


def locate(root: Path, path: str) -> Path:
    return root / Path(path).expanduser()


def read_secret(secret: SecretStr | None, file: str | None = None, root: Path = Path()) -> str | None:
    if file:
        return locate(root, file).read_text(encoding="utf-8-sig").rstrip("\r\n")
    return secret.get_secret_value() if secret else None


def missing_extra(transport: str) -> list[Problem]:
    if missing := [name for name in _LIBRARIES.get(transport, ()) if find_spec(name) is None]:
        message = f"{transport.upper()} needs {' and '.join(missing)}"
        return [Problem("missing-extra", message, f'Install it with: pip install ".[{transport}]"')]
    return []


def missing_files(root: Path, paths: Iterable[str | None]) -> list[Problem]:
    problems = []
    for path in filter(None, paths):
        try:
            locate(root, path).open("rb").close()
        except OSError as error:
            # Someone who gives the key itself in place of its file must not find it in a log.
            shown = "a key or certificate given in place of its file's name" if "-----" in path else path
            remedy = "Give the file's path, from the workspace."
            problems.append(Problem("missing-file", f"{shown} cannot be read: {error.strerror}", remedy))
    return problems
