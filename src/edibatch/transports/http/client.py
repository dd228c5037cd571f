"""An HTTP POST that says, when it fails, whether the server can have acted on it."""

from __future__ import annotations

import base64
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import httpx

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.transports.address import Address
from edibatch.transports.credentials import Login, unusable_login_files
from edibatch.transports.http import WebClient
from edibatch.transports.protocol import Refused, Unconfirmed, unreachable, untrusted_certificate

_SLICE = 64 << 10
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.LocalProtocolError)


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes
    """Cut off at limits.RESPONSE_BYTES."""


class HttpClient:
    """It uses httpx's transport without its client, which would log each URL with its query."""

    def __init__(
        self, address: Address, settings: WebClient, timeout: timedelta, root: Path, label: str, *, reuse: bool = True
    ) -> None:
        self._label = label
        self._seconds = timeout.total_seconds()
        self._headers = httpx.Headers({"User-Agent": "edibatch"})
        if not reuse:
            self._headers["Connection"] = "close"
        try:
            self._headers.update(_authorization(address, settings, root))
            # Plain HTTP is spared loading the system's certificates. Its context verifies too, and trusts nobody.
            is_plain = address.url.startswith("http:")
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else settings.tls_context(root)
        except (OSError, ValueError) as error:
            raise Refused(unusable_login_files(label, error)) from None
        try:
            self._url = httpx.URL(address.url)
            proxy = None if proxy_bypass(address.host) else getproxies().get(self._url.scheme)
            self._transport = httpx.HTTPTransport(verify=tls, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            message = f"the URL or the proxy for {label} cannot be used: {type(error).__name__}"
            raise Refused(Problem("bad-url", message, "Check the URL, HTTPS_PROXY and HTTP_PROXY.")) from None
        self._headers.update({name: value.get_secret_value() for name, value in settings.headers.items()})

    def post(self, headers: Mapping[str, str], body: bytes) -> None:
        """Raises Failure unless the status is 2xx."""
        self.check_status(self.exchange(headers, body).status)

    def exchange(self, headers: Mapping[str, str], body: bytes) -> Answer:
        """Raises Failure if no answer comes. A redirection is not followed, since it would carry the secrets."""
        sent = httpx.Headers(headers)
        sent.update(self._headers)
        sent["Content-Length"] = str(len(body))
        timeouts = httpx.Timeout(self._seconds).as_dict()
        request = httpx.Request(
            "POST", self._url, headers=sent, content=_slices(body), extensions={"timeout": timeouts}
        )
        try:
            with closing(self._transport.handle_request(request)) as response:
                return Answer(response.status_code, response.headers, self._read(response))
        except (httpx.HTTPError, UnicodeError) as error:
            kind = Refused if isinstance(error, (*_NEVER_SENT, UnicodeError)) else Unconfirmed
            raise kind(self._explain(error)) from None

    def close(self) -> None:
        self._transport.close()

    def check_status(self, status: int) -> None:
        if 200 <= status < 300:
            return
        # The body is not quoted: servers echo what they were sent.
        message = f"{self._label} answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
        remedy = "It will be tried again. If this lasts, check the URL and the credentials, and ask the partner."
        # 409 is the answer to a key whose first request is still being worked on, and 303 may follow success.
        raise (Unconfirmed if status >= 500 or status in (302, 303, 409) else Refused)(
            Problem("http-status", message, remedy)
        )

    def _read(self, response: httpx.Response) -> bytes:
        body, deadline = bytearray(), time.monotonic() + self._seconds
        for part in response.iter_raw():
            body += part
            if len(body) >= limits.RESPONSE_BYTES:
                break
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("")
        return bytes(body[: limits.RESPONSE_BYTES])

    def _explain(self, error: Exception) -> Problem:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            cause = str(error).partition("verify failed: ")[2].partition(" (_ssl")[0]
            return untrusted_certificate(self._label, cause)
        if isinstance(error, httpx.TimeoutException):
            return unreachable(self._label, f"no answer within {self._seconds:g}s")
        if isinstance(error, httpx.ProtocolError):  # Its text can quote a header, or the answer.
            return unreachable(self._label, "it ended without a proper HTTP answer")
        return unreachable(self._label, str(error) or type(error).__name__)


def _slices(body: bytes) -> Iterator[bytes]:
    """So that the time-out is for a stall, and not for the whole of a large upload."""
    return (body[start : start + _SLICE] for start in range(0, len(body), _SLICE))


def _authorization(address: Address, settings: WebClient, root: Path) -> dict[str, str]:
    user, password = address.user, address.password
    if isinstance(settings, Login):
        user, password = settings.user or user, settings.read_password(root) or password
    if not user and not password:
        return {}
    return {"Authorization": "Basic " + base64.b64encode(f"{user or ''}:{password or ''}".encode()).decode()}
