"""Where tests keep their files. No test cuts the power, so waiting for a disk would prove nothing."""

import os
import shutil
import sys
from pathlib import Path

_MEMORY = Path("/dev/shm")
_ROOM = 8 << 30


def in_memory():
    """A folder in memory, or None where there is none with room for the databases and leave to run programs."""
    if sys.platform != "linux":
        return None
    usable = _MEMORY.is_dir() and os.access(_MEMORY, os.W_OK) and not os.statvfs(_MEMORY).f_flag & os.ST_NOEXEC
    return str(_MEMORY) if usable and shutil.disk_usage(_MEMORY).free > _ROOM else None
