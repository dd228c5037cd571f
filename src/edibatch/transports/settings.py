"""A port, and the alarm webhook, as edibatch.yaml describes them."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from edibatch.core.problems import Problem
from edibatch.transports import names
from edibatch.transports.address import Address, parse_address
from edibatch.transports.transport_settings import (
    As2Settings,
    HeaderText,
    Login,
    S3Settings,
    SftpLogin,
    Wait,
    WebAddress,
    WebClient,
    missing_extra,
    missing_files,
)

_COMMON_KEYS = {"filter", "to", "name", "retry_after", "retry_max"}
_WEB_KEYS = {*Login.model_fields, *WebClient.model_fields, "content_type"}
_KEYS = {
    "folder": set(),
    "sftp": {*SftpLogin.model_fields, "mode", "staging"},
    "http": _WEB_KEYS,
    "as2": {*_WEB_KEYS, "as2"},
    "s3": {"s3", "timeout", "ca_file", "content_type"},
}


class PortSettings(SftpLogin, WebClient):
    filter: str | None = None
    """SQL over partner, batch, standard and test. Every port whose filter matches delivers."""
    to: str = Field(repr=False)
    """A folder, or a URL that begins with sftp://, s3://, https:// or as2+https://."""
    name: Annotated[str, AfterValidator(names.check_template)] = names.DEFAULT_NAME
    """The file name, with {control_number} and any of {partner} {batch} {standard} {date} {time} {timestamp}."""
    retry_after: Wait = timedelta(seconds=5)
    """How long `serve` waits after a first failure. Each further failure doubles it."""
    retry_max: Wait = timedelta(minutes=10)
    """The longest wait between attempts."""
    mode: Literal["staged", "direct"] = "staged"
    """SFTP: `direct` writes under the final name, for a server that forbids renaming."""
    staging: str | None = None
    """SFTP: the folder in which files are written before they are renamed, relative to `to` unless it starts with /."""
    content_type: HeaderText | None = None
    """The Content-Type, in place of the standard's own."""
    as2: As2Settings | None = None
    """The names, certificates and receipt agreed with an AS2 partner."""
    s3: S3Settings = Field(default_factory=S3Settings)
    """The service and credentials of an S3 bucket."""

    @field_validator("to")
    @classmethod
    def _is_an_address(cls, to: str) -> str:
        parse_address(to)
        return to

    @model_validator(mode="after")
    def _keys_suit_the_transport(self) -> Self:
        transport = self.address.transport
        if stray := sorted(self.model_fields_set - _COMMON_KEYS - _KEYS[transport]):
            kind = "a folder" if transport == "folder" else transport.upper()
            raise ValueError(f"`{stray[0]}` has no meaning for a port to {kind}")
        if transport == "as2" and self.as2 is None:
            raise ValueError("an AS2 port needs `as2`, with at least `sender` and `receiver`")
        if transport == "sftp" and not (self.user or self.address.user):
            raise ValueError("an SFTP port needs a user: write sftp://user@host/folder")
        if self.staging and self.mode == "direct":
            raise ValueError("`staging` has no meaning with `mode: direct`")
        return self

    @cached_property
    def address(self) -> Address:
        return parse_address(self.to)

    @property
    def destination(self) -> str:
        """`to` without its secrets. Two ports with one destination deliver to the same place."""
        return self.address.label

    def file_name(
        self, *, partner: str, batch: str, control_number: str, test: bool, standard: str, now: datetime
    ) -> str:
        values = {"partner": partner, "batch": batch, "control_number": control_number, "standard": standard}
        return names.file_name(self.name, values, now, test=test)

    def check(self, root: Path) -> list[Problem]:
        """What would stop every delivery, found without connecting. The caller adds the place."""
        if self.address.transport == "sftp":
            return self.check_login(root)
        files = [self.password_file, self.ca_file, self.client_certificate]
        if self.as2:
            files += [self.as2.certificate, self.as2.private_key, *self.as2.partner_certificate]
        problems = missing_extra(self.address.transport) + missing_files(root, files)
        if problems or not self.as2:
            return problems
        from edibatch.transports.as2.keys import check_keys

        return check_keys(self.as2, root)

    def warnings(self, root: Path, now: datetime) -> list[Problem]:
        """Certificates that have expired or soon will."""
        if not self.as2 or missing_extra("as2"):
            return []
        from edibatch.transports.as2.keys import expiring

        return expiring(self.as2, root, now)


class AlarmSettings(WebClient):
    webhook: WebAddress = Field(repr=False)
    """The URL to which alarms are posted as JSON, each once."""
    timeout: Wait = timedelta(seconds=10)
    """How long the webhook may be silent before the attempt is given up."""

    def check(self, root: Path) -> list[Problem]:
        return missing_extra("http") + missing_files(root, [self.ca_file, self.client_certificate])
