"""Where interchanges go: folders, SFTP, AS2, HTTP and S3. Importing this loads none of their libraries."""

from edibatch.transports.kinds import open_port
from edibatch.transports.remote_folder import RemoteFile, RemoteFolder, open_remote_folder, remote_label
from edibatch.transports.settings import AlarmSettings, PortSettings
from edibatch.transports.transport_settings import SftpLogin

__all__ = [
    "AlarmSettings",
    "PortSettings",
    "RemoteFile",
    "RemoteFolder",
    "SftpLogin",
    "open_port",
    "open_remote_folder",
    "remote_label",
]
