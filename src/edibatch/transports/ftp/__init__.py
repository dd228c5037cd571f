"""A folder on an FTP server, as a port or an inbox. ftps:// always uses verified TLS, and ftp:// never uses any."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from edibatch.core.problems import Problem
from edibatch.transports.credentials import TlsClient, missing_files
from edibatch.transports.file_server import ServerInboxSettings, ServerLogin, ServerPortSettings
from edibatch.transports.file_server.protocol import ServerFiles

IMPLICIT_TLS_PORT = 990


class FtpLogin(ServerLogin, TlsClient):
    """What an FTP port and an FTP inbox both take."""

    transport = "FTP"
    schemes = ("ftps", "ftp")

    tls: Literal["explicit", "implicit"] | None = None
    """`explicit` asks for TLS after connecting. `implicit` starts with it, and is the default only on port 990."""

    @model_validator(mode="after")
    def _tls_keys_need_tls(self) -> Self:
        if self.address.scheme == "ftp" and (self.tls or self.ca_file or self.client_certificate):
            raise ValueError("ftp:// uses no TLS, so `tls`, `ca_file` and `client_certificate` need ftps://")
        return self

    @property
    def is_implicit(self) -> bool:
        if self.tls:
            return self.tls == "implicit"
        return self.address.scheme == "ftps" and self.address.port == IMPLICIT_TLS_PORT

    def check_files(self, root: Path) -> list[Problem]:
        return missing_files(root, [self.password_file, self.ca_file, self.client_certificate])

    def server_files(self, root: Path) -> ServerFiles:
        from edibatch.transports.ftp.files import FtpFiles

        return FtpFiles(self, root)


class FtpPortSettings(FtpLogin, ServerPortSettings):
    pass


class FtpInboxSettings(FtpLogin, ServerInboxSettings):
    pass
