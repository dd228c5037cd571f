"""One FTP connection, whose every fault is an OSError that says whether the server answered."""

from __future__ import annotations

import ftplib
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edibatch.core.problems import Problem
from edibatch.transports.credentials import unusable_login_files
from edibatch.transports.file_server.protocol import Disconnected, login_refused
from edibatch.transports.ftp import IMPLICIT_TLS_PORT, FtpLogin
from edibatch.transports.protocol import one_line, unreachable, untrusted_certificate

_CLOSING = "421"


class _Ftps(ftplib.FTP_TLS):
    context: ssl.SSLContext

    def connect_implicitly(self, host: str, port: int) -> None:
        """As `connect`, but TLS starts before the server's greeting."""
        self.host, self.port = host, port
        self.sock = self.context.wrap_socket(socket.create_connection((host, port), self.timeout), server_hostname=host)
        self.af = self.sock.family
        self.file = self.sock.makefile("r", encoding=self.encoding)
        self.welcome = self.getresp()

    def ntransfercmd(self, cmd: str, rest: int | str | None = None) -> tuple[socket.socket, int | None]:
        """Resumes the control connection's TLS session for the data, as vsftpd and FileZilla demand."""
        data, size = ftplib.FTP.ntransfercmd(self, cmd, rest)
        assert isinstance(self.sock, ssl.SSLSocket)
        return self.context.wrap_socket(data, server_hostname=self.host, session=self.sock.session), size


class Connection:
    """Connects on first use, and never again once it has failed. It is passive, and every transfer is binary."""

    def __init__(self, login: FtpLogin, root: Path) -> None:
        self.failure: Disconnected | None = None
        self._login = login
        self._root = root
        self._label = login.address.label
        self._seconds = login.timeout.total_seconds()
        self._client: ftplib.FTP | None = None

    @contextmanager
    def request(self) -> Iterator[ftplib.FTP]:
        """The block may do nothing but talk to the server, since any OSError in it counts as a lost connection."""
        if self.failure:
            raise self.failure
        try:
            yield self._client or self._connect()
        except (ftplib.error_perm, ftplib.error_temp) as error:
            answer = one_line(from_wire(str(error)))
            if not answer.startswith(_CLOSING):
                raise OSError(answer) from None
            raise self.fail(unreachable(self._label, answer)) from None
        except Disconnected as error:
            raise self.fail(error.problem) from None
        except ssl.SSLCertVerificationError as error:
            raise self.fail(untrusted_certificate(self._label, error.verify_message)) from None
        except TimeoutError:
            raise self.fail(unreachable(self._label, f"no answer within {self._seconds:g}s")) from None
        except (OSError, EOFError, ftplib.Error) as error:
            cause = getattr(error, "strerror", None) or str(error) or "the server closed it"
            raise self.fail(unreachable(self._label, cause)) from None
        except ValueError:
            raise OSError("FTP allows no line break in a name or password") from None

    def fail(self, problem: Problem) -> Disconnected:
        """Gives the connection up."""
        self.failure = Disconnected(problem)
        return self.failure

    def close(self) -> None:
        if self._client:
            with suppress(OSError), self.request() as client:
                client.quit()
            self._client.close()

    def _connect(self) -> ftplib.FTP:
        address = self._login.address
        try:
            password = self._login.read_password(self._root) or address.password or ""
            context = self._login.tls_context(self._root) if address.scheme == "ftps" else None
        except (OSError, ValueError) as error:
            raise Disconnected(unusable_login_files(self._label, error)) from None
        client = _Ftps(context=context) if context else ftplib.FTP()
        client.timeout, client.encoding = self._seconds, "latin-1"
        try:
            if isinstance(client, _Ftps) and self._login.is_implicit:
                client.connect_implicitly(address.host, address.port or IMPLICIT_TLS_PORT)
            else:
                client.connect(address.host, address.port or ftplib.FTP_PORT)
            self._log_in(client, password)
        except BaseException:
            client.close()
            raise
        self._client = client
        return client

    def _log_in(self, client: ftplib.FTP, password: str) -> None:
        if isinstance(client, _Ftps) and not self._login.is_implicit:
            with self._requiring_tls():
                client.auth()
        try:
            client.login(to_wire(self._login.account), to_wire(password))
        except ftplib.error_perm as error:
            if not isinstance(client, _Ftps) and any(word in str(error).upper() for word in ("TLS", "SSL", "ENCRYPT")):
                message = f"{self._label} accepts no login without TLS"
                raise Disconnected(Problem("login-refused", message, "Write ftps:// in place of ftp://.")) from None
            raise login_refused(self._label) from None
        if isinstance(client, _Ftps):
            with self._requiring_tls():
                client.prot_p()
        with suppress(ftplib.error_perm):
            client.sendcmd("OPTS UTF8 ON")  # Microsoft's server takes names in its own code page otherwise.
        client.voidcmd("TYPE I")

    @contextmanager
    def _requiring_tls(self) -> Iterator[None]:
        try:
            yield
        except (ftplib.error_perm, ftplib.error_temp) as error:
            message = f"{self._label} will not use TLS: {one_line(str(error))}"
            remedy = "Ask the partner to turn it on. Only ftp:// sends the password and the files unencrypted."
            raise Disconnected(Problem("tls-refused", message, remedy)) from None


def to_wire(text: str) -> str:
    """The connection is in Latin-1, which passes any bytes, so that one name that is not UTF-8 stops nothing."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def from_wire(text: str) -> str:
    return text.encode("latin-1").decode(errors="surrogateescape")
