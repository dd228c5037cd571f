"""Where interchanges go: folders, SFTP, AS2, HTTP and S3. Importing this loads none of their libraries."""

from edibatch.ports.opening import open_port
from edibatch.ports.settings import AlarmSettings, PortSettings
from edibatch.ports.transport_settings import SftpLogin

__all__ = ["AlarmSettings", "PortSettings", "SftpLogin", "open_port"]
