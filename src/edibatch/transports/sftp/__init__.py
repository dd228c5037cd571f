"""A folder on an SFTP server, as a port or an inbox."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

from pydantic import SecretStr, model_validator

from edibatch.core.problems import InputError, Problem
from edibatch.core.settings import OneOrMany
from edibatch.transports.credentials import Login, missing_files
from edibatch.transports.protocol import Folder, Port
from edibatch.transports.rename_port import STAGING, RenamePort
from edibatch.transports.settings import (
    Extra,
    InboxSettings,
    PortSettings,
    TransportSettings,
)


class SftpLogin(TransportSettings, Login):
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

    @model_validator(mode="after")
    def _host_keys(self) -> Self:
        if not all(re.fullmatch(r"SHA256:[\w+/]{43}=?|(\S+ )?\S+ AAAA[\w+/=]+( .*)?", key) for key in self.host_key):
            raise ValueError("host_key must be a public key, as `ssh-ed25519 AAAA...`, or `SHA256:` and a fingerprint")
        return self

    def check_files(self, root: Path) -> list[Problem]:
        from edibatch.transports.sftp.connection import check_keys

        return missing_files(root, [self.password_file, self.key_file, self.known_hosts]) or check_keys(self, root)


class SftpPortSettings(SftpLogin, PortSettings):
    mode: Literal["staged", "direct"] = "staged"
    """`direct` writes under the final name, for a server that forbids renaming."""
    staging: str | None = None
    """The folder in which files are written before they are renamed, relative to `to` unless it starts with /."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.user or self.address.user):
            raise ValueError("an SFTP port needs a user: write sftp://user@host/folder")
        if self.staging and self.mode == "direct":
            raise ValueError("`staging` has no meaning with `mode: direct`")
        return self

    def open(self, root: Path, used_before: Callable[[], bool]) -> Port:
        from edibatch.transports.sftp.connection import Session
        from edibatch.transports.sftp.files import DirectPort, RemoteFiles

        files = RemoteFiles(Session(self.address, self, root))
        if self.mode == "direct":
            return DirectPort(files)
        return RenamePort(files, (self.staging or STAGING).rstrip("/"))


class SftpInboxSettings(SftpLogin, InboxSettings):
    is_remote = True

    @contextmanager
    def open(self, root: Path) -> Iterator[Folder]:
        if problems := self.extra.missing():
            raise InputError(*problems)
        from edibatch.transports.sftp.connection import Session
        from edibatch.transports.sftp.inbox import RemoteFolder

        with closing(Session(self.address, self, root)) as session, TemporaryDirectory() as scratch:
            yield RemoteFolder(session, Path(scratch))
