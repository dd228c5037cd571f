"""Amazon S3, and services like it."""

from __future__ import annotations

from datetime import timedelta
from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, model_validator

from edibatch.core.problems import Problem
from edibatch.core.settings import Settings
from edibatch.transports.credentials import Wait, missing_files
from edibatch.transports.http import HeaderText, WebAddress
from edibatch.transports.protocol import EarlierDestinations, Port
from edibatch.transports.settings import Extra, PortSettings


class S3Settings(Settings):
    endpoint: WebAddress | None = None
    """The URL of a service other than Amazon's."""
    region: str | None = None
    """The bucket's region."""
    access_key: SecretStr | None = None
    """The access key id. Without it, credentials are found as Amazon's own tools find them."""
    secret_key: SecretStr | None = None
    """The secret access key."""
    objects_stay: bool = False
    """True if nobody removes objects, so that one which is missing after a crash never arrived and is put again."""

    @model_validator(mode="after")
    def _both_keys(self) -> Self:
        if (self.access_key is None) != (self.secret_key is None):
            raise ValueError("`access_key` and `secret_key` go together")
        return self


class S3PortSettings(PortSettings):
    transport = "S3"
    schemes = ("s3",)
    extra = Extra("s3", ("boto3",))

    s3: S3Settings = Field(default_factory=S3Settings)
    """The service and credentials of the bucket."""
    timeout: Wait = timedelta(seconds=60)
    """How long the service may be silent before the attempt is given up."""
    ca_file: str | None = None
    """The certificates to verify the service with, in PEM form, in place of the system's."""
    content_type: HeaderText | None = None
    """The Content-Type, in place of the standard's own."""

    def check_files(self, root: Path) -> list[Problem]:
        return missing_files(root, [self.ca_file])

    def open(self, root: Path, earlier_destinations: EarlierDestinations) -> Port:
        from edibatch.transports.s3.port import S3Port

        return S3Port(self, root)
