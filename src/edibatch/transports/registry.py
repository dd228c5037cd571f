"""The transports that exist, and which of them a port's `to` or an inbox's `from` names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar, Union

from pydantic import PlainValidator, SerializeAsAny, ValidationError

from edibatch.transports import as2, database, folder, ftp, http, s3, sftp
from edibatch.transports.address import require_scheme
from edibatch.transports.settings import InboxSettings, PortSettings, TransportSettings

PORTS: tuple[type[PortSettings], ...] = (
    folder.FolderPortSettings,
    sftp.SftpPortSettings,
    ftp.FtpPortSettings,
    as2.As2PortSettings,
    http.HttpPortSettings,
    s3.S3PortSettings,
    database.DatabasePortSettings,
)
INBOXES: tuple[type[InboxSettings], ...] = (
    folder.FolderInboxSettings,
    sftp.SftpInboxSettings,
    ftp.FtpInboxSettings,
    as2.As2InboxSettings,
)

Model = TypeVar("Model", bound=TransportSettings)


def port_settings(keys: Any) -> PortSettings:
    """Validates a port's keys with the model of the transport that its `to` names."""
    return _validate(keys, "to", PORTS, "a port to")


def keys_of_other_ports(to: str) -> set[str]:
    """The keys that some port has, but not one with this `to`."""
    try:
        return _keys_of_others(_model_for(to, PORTS), PORTS)
    except ValueError:
        return set()


def inbox_settings(keys: Any) -> InboxSettings:
    """Validates an inbox's keys with the model of the transport that its `from` names."""
    if isinstance(keys, dict) and str(keys.get("from")).strip().lower() == "as2":
        return as2.As2InboxSettings.model_validate(keys)
    return _validate(keys, "from", INBOXES, "an inbox from")


def _validate(keys: Any, address_key: str, models: Sequence[type[Model]], what: str) -> Model:
    if not isinstance(keys, dict) or not isinstance(keys.get(address_key), str):
        return models[0].model_validate(keys)  # Any of the models can say what is missing.
    try:
        model = _model_for(keys[address_key], models)
    except ValueError as error:
        raise _mistake_in(address_key, error) from None
    of_others = _keys_of_others(model, models)
    for key, value in keys.items():
        if key in of_others and value is not None:
            raise _mistake_in(key, ValueError(f"`{key}` has no meaning for {what} {model.transport}"))
    return model.model_validate({key: value for key, value in keys.items() if key not in of_others})


def _model_for(address: str, models: Sequence[type[Model]]) -> type[Model]:
    by_scheme = {scheme: model for model in models for scheme in model.schemes}
    return by_scheme[require_scheme(address, by_scheme)]


def _keys_of_others(model: type[Model], models: Sequence[type[Model]]) -> set[str]:
    return {key for other in models for key in other.model_fields} - set(model.model_fields)


def _mistake_in(key: str, error: ValueError) -> ValidationError:
    return ValidationError.from_exception_data(
        key, [{"type": "value_error", "loc": (key,), "input": None, "ctx": {"error": error}}]
    )


AnyPort = Annotated[PortSettings, PlainValidator(port_settings, json_schema_input_type=Union[*PORTS]), SerializeAsAny()]
AnyInbox = Annotated[
    InboxSettings, PlainValidator(inbox_settings, json_schema_input_type=Union[*INBOXES]), SerializeAsAny()
]
