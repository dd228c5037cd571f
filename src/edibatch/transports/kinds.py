"""Picks a port's transport, and imports its library only then."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from edibatch.transports.folder import folder_port
from edibatch.transports.protocol import Port, Refused
from edibatch.transports.settings import PortSettings
from edibatch.transports.transport_settings import missing_extra


def open_port(settings: PortSettings, root: Path, used_before: Callable[[], bool]) -> Port:
    """Connects to nothing yet. `used_before` is asked only of a folder that is missing."""
    transport = settings.address.transport
    if transport == "folder":
        return folder_port(settings.destination, root, used_before)
    if missing := missing_extra(transport):
        raise Refused(missing[0])
    if transport == "sftp":
        from edibatch.transports.sftp import sftp_port

        return sftp_port(settings, root)
    if transport == "s3":
        from edibatch.transports.s3 import S3Port

        return S3Port(settings, root)
    if settings.as2:
        from edibatch.transports.as2.port import As2Port

        return As2Port(settings, settings.as2, root)
    from edibatch.transports.http import HttpPort

    return HttpPort(settings, root)
