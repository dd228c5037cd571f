"""A folder on an SFTP server, as a port or an inbox."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Self

from pydantic import SecretStr, field_validator, model_validator

from edibatch.core.problems import Problem
from edibatch.core.settings import OneOrMany
from edibatch.transports.credentials import missing_files
from edibatch.transports.file_server import ServerInboxSettings, ServerLogin, ServerPortSettings
from edibatch.transports.file_server.protocol import ServerFiles
from edibatch.transports.settings import Extra


class SftpLogin(ServerLogin):
    """What an SFTP port and an SFTP inbox both take."""

    transport = "SFTP"
    schemes = ("sftp",)
    extra = Extra("sftp", ("asyncssh",))

    key_file: str | None = None
    """The private key to log in with."""
    key_passphrase: SecretStr | None = None
    """The passphrase of that key."""
    host_key: OneOrMany[str] = ()
    """The server's public key (`ssh-ed25519 AAAA...`) or its fingerprint (`SHA256:...`). Several may be listed."""
    known_hosts: str | None = None
    """A file of trusted host keys, in OpenSSH's form. Without this or `host_key`, ~/.ssh/known_hosts."""
    algorithms: OneOrMany[str] = ()
    """Older key exchanges, ciphers, MACs and host key types to allow, for a server that has no others."""

    @field_validator("algorithms")
    @classmethod
    def _as_ssh_lists_them(cls, algorithms: tuple[str, ...]) -> tuple[str, ...]:
        """People paste `+aes256-cbc,aes128-cbc` from their ssh configuration."""
        return tuple(re.findall(r"[^\s,+]+", ",".join(algorithms)))

    @model_validator(mode="after")
    def _host_keys(self) -> Self:
        if not all(re.fullmatch(r"SHA256:[\w+/]{43}=?|(\S+ )?\S+ AAAA[\w+/=]+( .*)?", key) for key in self.host_key):
            raise ValueError("host_key must be a public key, as `ssh-ed25519 AAAA...`, or `SHA256:` and a fingerprint")
        return self

    def check_files(self, root: Path) -> list[Problem]:
        from edibatch.transports.sftp.login import check_login

        return missing_files(root, [self.password_file, self.key_file, self.known_hosts]) or check_login(self, root)

    def server_files(self, root: Path) -> ServerFiles:
        from edibatch.transports.sftp.files import SftpFiles

        return SftpFiles(self, root)


class SftpPortSettings(SftpLogin, ServerPortSettings):
    pass


class SftpInboxSettings(SftpLogin, ServerInboxSettings):
    pass
