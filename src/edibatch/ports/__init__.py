"""Where interchanges go: folders, SFTP, AS2, HTTP and S3. Importing this loads none of their libraries."""

from edibatch.ports.opening import open_port
from edibatch.ports.remote_folder import RemoteFile, RemoteFolder, open_remote_folder, remote_label
from edibatch.ports.settings import AlarmSettings, PortSettings
from edibatch.ports.transport_settings import SftpLogin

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
