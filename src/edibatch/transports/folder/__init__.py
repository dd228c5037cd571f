"""A folder on this machine or on a share, as a port or an inbox."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from pathlib import Path

from edibatch.core.limits import MIB
from edibatch.transports.credentials import locate
from edibatch.transports.folder.files import LocalFiles
from edibatch.transports.folder.inbox import open_folder
from edibatch.transports.protocol import EarlierDestinations, Folder, InboxMemory, Port
from edibatch.transports.rename_port import RenamePort
from edibatch.transports.settings import InboxSettings, PortSettings


class FolderPort(RenamePort):
    most_bytes = 48 * MIB
    """Both records of a send group wait for a chunk's commit, so groups of less than two chunks would fall behind."""


class FolderPortSettings(PortSettings):
    transport = "a folder"
    schemes = ("",)
    partners_together = 64

    def is_in_workspace(self, root: Path) -> bool:
        root = root.absolute()
        return Path(os.path.normpath(locate(root, self.destination))).is_relative_to(os.path.normpath(root))

    def open(self, root: Path, earlier_destinations: EarlierDestinations) -> Port:
        def may_create() -> bool:
            """Whether to create the folder. One outside the workspace may be on a share that is not mounted.

            A new partner's folder was never there, so the other partners' folders show whether the share is.
            """
            if self.is_in_workspace(root) or not (earlier := earlier_destinations()):
                return True
            return self.destination not in earlier and any(locate(root, each).is_dir() for each in earlier)

        return FolderPort(LocalFiles(self.destination, locate(root, self.destination), may_create))


class FolderInboxSettings(InboxSettings):
    transport = "a folder"
    schemes = ("",)

    def open(self, root: Path, memory: InboxMemory) -> AbstractContextManager[Folder]:
        return open_folder(root / self.folder, self.folder)
