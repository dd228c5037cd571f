from edibatch.core.file_version import file_version
from edibatch.transports.protocol import Dropped

__all__ = ["Dropped", "file_version"]
