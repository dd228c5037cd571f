"""HTTP: a port that posts each file, and the alarm webhook."""

from __future__ import annotations

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from edibatch.core.problems import Problem
from edibatch.transports.address import parse_address, require_scheme
from edibatch.transports.credentials import Login, TlsClient, Wait, missing_files
from edibatch.transports.protocol import EarlierDestinations, Port
from edibatch.transports.settings import Extra, PortSettings

HTTP_EXTRA = Extra("http", ("httpx",))


def _web_address(url: str) -> str:
    require_scheme(url, ["https", "http"])
    parse_address(url)
    return url


def _header_text(text: str) -> str:
    if not re.fullmatch(r"[ -~]+", text := text.strip()):
        raise ValueError("it goes in an HTTP header, so it must be one line of ASCII")
    return text


def _headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name in headers:
        if not re.fullmatch(r"[\w-]+", name, re.ASCII):
            raise ValueError(f'"{name}" is not the name of a header')
    return {name: SecretStr(_header_text(value.get_secret_value())) for name, value in headers.items()}


WebAddress = Annotated[str, AfterValidator(_web_address)]
HeaderText = Annotated[str, AfterValidator(_header_text)]
Headers = Annotated[dict[str, SecretStr], AfterValidator(_headers)]


class WebClient(TlsClient):
    headers: Headers = Field(default_factory=dict)
    """More HTTP headers, such as `Authorization: Bearer ${TOKEN}`."""


class HttpPortSettings(PortSettings, Login, WebClient):
    transport = "HTTP"
    schemes = ("https", "http")
    extra = HTTP_EXTRA

    content_type: HeaderText | None = None
    """The Content-Type, in place of the standard's own."""

    def check_files(self, root: Path) -> list[Problem]:
        return missing_files(root, [self.password_file, self.ca_file, self.client_certificate])

    def open(self, root: Path, earlier_destinations: EarlierDestinations) -> Port:
        from edibatch.transports.http.port import HttpPort

        return HttpPort(self, root)


class AlarmSettings(WebClient):
    webhook: WebAddress = Field(repr=False)
    """The URL to which alarms are posted as JSON, each once."""
    timeout: Wait = timedelta(seconds=10)
    """How long the webhook may be silent before the attempt is given up."""

    def check(self, root: Path) -> list[Problem]:
        return HTTP_EXTRA.missing() + missing_files(root, [self.ca_file, self.client_certificate])
