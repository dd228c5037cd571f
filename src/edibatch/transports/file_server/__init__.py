"""What SFTP and FTP have in common. Each supplies a ServerFiles, and gets its ports and its inbox from here."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from edibatch.core.problems import InputError
from edibatch.transports.credentials import Login
from edibatch.transports.file_server.inbox import ServerInbox
from edibatch.transports.file_server.ports import DirectPort, StagedPort
from edibatch.transports.file_server.protocol import ServerFiles
from edibatch.transports.protocol import EarlierDestinations, Folder, InboxMemory, Port
from edibatch.transports.rename_port import STAGING
from edibatch.transports.settings import InboxSettings, PortSettings, TransportSettings


class ServerLogin(TransportSettings, Login):
    @model_validator(mode="after")
    def _has_a_user(self) -> Self:
        if not self.account:
            raise ValueError(f"{self.transport} needs a user: write {self.address.scheme}://user@host/folder")
        return self

    @property
    def account(self) -> str:
        return self.user or self.address.user or ""

    @abstractmethod
    def server_files(self, root: Path) -> ServerFiles:
        """Connects to nothing yet."""


class ServerPortSettings(ServerLogin, PortSettings):
    mode: Literal["staged", "direct"] = "staged"
    """`direct` writes under the final name, for a server that forbids renaming or takes files as they close."""
    staging: str | None = None
    """The folder in which files are written before they are renamed, relative to `to` unless it starts with /."""

    @model_validator(mode="after")
    def _staging_is_used(self) -> Self:
        if self.staging and self.mode == "direct":
            raise ValueError("`staging` has no meaning with `mode: direct`")
        return self

    def open(self, root: Path, earlier_destinations: EarlierDestinations) -> Port:
        if self.mode == "direct":
            return DirectPort(self.server_files(root))
        return StagedPort(self.server_files(root), (self.staging or STAGING).rstrip("/"))


class ServerInboxSettings(ServerLogin, InboxSettings):
    is_remote = True

    after: Literal["move", "delete", "leave"] = "move"
    """What happens to a file on the server once it is stored. `move` files it in done/ or failed/."""

    @contextmanager
    def open(self, root: Path, memory: InboxMemory) -> Iterator[Folder]:
        if problems := self.extra.missing():
            raise InputError(*problems)
        with closing(self.server_files(root)) as files:
            inbox = ServerInbox(files, self.account, self.after, memory)
            yield inbox
            if inbox.problems:
                raise InputError(*inbox.problems)
