"""The keys with which a transport logs in, and reading the files that they name."""

from __future__ import annotations

import ssl
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, SecretStr

from edibatch.core.problems import Problem
from edibatch.core.settings import Duration, Settings


def _positive(length: timedelta) -> timedelta:
    if not timedelta(0) < length <= timedelta(days=365):
        raise ValueError("it must be longer than 0s, and at most a year")
    return length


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


class TlsClient(Settings):
    ca_file: str | None = None
    """The certificates to verify the server with, in PEM form, in place of the system's."""
    client_certificate: str | None = None
    """A PEM file with the certificate and private key for a server that asks for one."""

    def tls_context(self, root: Path) -> ssl.SSLContext:
        """It verifies the server's certificate and name. Raises OSError or ValueError."""
        context = ssl.create_default_context(cafile=locate(root, self.ca_file) if self.ca_file else None)
        if self.client_certificate:
            # With no password given, OpenSSL would prompt for one on the terminal.
            context.load_cert_chain(locate(root, self.client_certificate), password="")
        return context


def locate(root: Path, path: str) -> Path:
    return root / Path(path).expanduser()


def read_secret(secret: SecretStr | None, file: str | None = None, root: Path = Path()) -> str | None:
    if file:
        return locate(root, file).read_text(encoding="utf-8-sig").rstrip("\r\n")
    return secret.get_secret_value() if secret else None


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


def unusable_login_files(label: str, error: Exception) -> Problem:
    """The problem for a password file or certificate that failed. The error's own text could quote a secret."""
    cause = getattr(error, "strerror", None) or type(error).__name__
    return Problem("bad-key", f"the password file or TLS certificates for {label} cannot be used: {cause}")
