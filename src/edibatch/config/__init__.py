"""edibatch.yaml, with the maps and schemas beside it."""

from edibatch.config.configuration import Configuration
from edibatch.config.settings import BatchSettings, ReleaseSettings, WorkspaceSettings

__all__ = ["BatchSettings", "Configuration", "ReleaseSettings", "WorkspaceSettings"]
