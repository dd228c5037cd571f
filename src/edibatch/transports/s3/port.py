"""An S3 bucket. A conditional put never replaces an object, and each object carries its delivery's key."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import boto3
from botocore import exceptions
from botocore.config import Config

from edibatch.core.problems import Problem
from edibatch.transports.credentials import locate, read_secret
from edibatch.transports.protocol import (
    Arrival,
    Failure,
    OutgoingFile,
    Port,
    Refused,
    Unconfirmed,
    in_doubt,
    name_taken,
    one_line,
    unreachable,
)
from edibatch.transports.s3 import S3PortSettings

_MARK = "edibatch-delivery"
_FAULTS = (exceptions.BotoCoreError, exceptions.ClientError)


class S3Port(Port):
    def __init__(self, settings: S3PortSettings, root: Path) -> None:
        self._settings = settings
        self._bucket = settings.address.host
        seconds = settings.timeout.total_seconds()
        # boto3's own retry after a lost answer would put the object again, which the partner may have taken by then.
        config = Config(connect_timeout=seconds, read_timeout=seconds, retries={"total_max_attempts": 1})
        if settings.s3.endpoint:  # Many other services do not understand the checksum that boto3 appends to a body.
            config = config.merge(Config(request_checksum_calculation="when_required"))
        try:
            session = boto3.Session(read_secret(settings.s3.access_key), read_secret(settings.s3.secret_key))
            self._client = session.client(
                "s3",
                endpoint_url=settings.s3.endpoint,
                region_name=settings.s3.region,
                verify=str(locate(root, settings.ca_file)) if settings.ca_file else None,
                config=config,
            )
        except (*_FAULTS, ValueError) as error:
            raise Refused(self._failure(error).problem) from None

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        (file,) = outgoing
        key = f"{self._settings.address.path.strip('/')}/{file.name}".lstrip("/")
        location = f"s3://{self._bucket}/{key}"
        try:
            if resumed and not self._settings.s3.objects_stay:
                if not self._is_ours(key, file):
                    raise in_doubt(f"a put had no answer, and {location} is not there now")
            elif not self._put(key, file) and not self._is_ours(key, file):
                raise name_taken(location)
        except _FAULTS as error:
            raise self._failure(error) from None
        return [Arrival(location)]

    def close(self) -> None:
        self._client.close()

    def _put(self, key: str, file: OutgoingFile) -> bool:
        try:
            self._client.put_object(
                Bucket=self._bucket,
                Key=key,
                Body=file.read(),
                IfNoneMatch="*",
                ContentType=self._settings.content_type or file.media_type,
                Metadata={_MARK: file.key},
            )
        except exceptions.ClientError as error:
            if _status(error) == 412:
                return False
            raise
        return True

    def _is_ours(self, key: str, file: OutgoingFile) -> bool:
        try:
            head = self._client.head_object(Bucket=self._bucket, Key=key)
        except exceptions.ClientError as error:
            if _status(error) in (403, 404):  # Without the right to list, a missing object is forbidden.
                return False
            raise
        if head["Metadata"].get(_MARK) == file.key:
            return True
        if not file.again or head["ContentLength"] != len(content := file.read()):
            return False
        return bool(self._client.get_object(Bucket=self._bucket, Key=key)["Body"].read() == content)

    def _failure(self, error: Exception) -> Failure:
        """Only the code or class is quoted, since S3's messages can hold the access key."""
        label = self._settings.destination
        if isinstance(error, exceptions.ClientError):
            code = one_line(str(error.response.get("Error", {}).get("Code")))
            remedy = "Check the bucket, its region and the credentials."
            problem = Problem("s3-refused", f"{label} answered {_status(error)} {code}", remedy)
            return Refused(problem) if _status(error) < 500 or code == "SlowDown" else Unconfirmed(problem)
        if isinstance(error, exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
            return Refused(Problem("tls-certificate", f"the certificate of {label} is not trusted", "Set `ca_file`."))
        problem = unreachable(label, type(error).__name__)
        under_way = isinstance(error, exceptions.HTTPClientError | exceptions.SSLError)
        return Unconfirmed(problem) if under_way else Refused(problem)


def _status(error: exceptions.ClientError) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])
