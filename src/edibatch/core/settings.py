"""The base of every model that is read from YAML, and the value types they share."""

from __future__ import annotations

import re
from datetime import timedelta
from functools import cache
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from edibatch.core.problems import suggestion

T = TypeVar("T")

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LONGEST_YEARS = 100
_UNIT = r"(\d{1,6}(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?)?)\s*"


class Settings(BaseModel):
    """Frozen, and strict about keys. A validator reports a mistake by raising ValueError with a whole sentence.

    A field's docstring becomes its hint in an editor.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="wrap")
    @classmethod
    def _name_unknown_keys(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Only here is it known which keys were allowed, so the nearest one is added here."""
        if not isinstance(data, dict):
            return validate(data)
        known = keys_of(cls)
        try:
            return validate({key: value for key, value in data.items() if value is not None or key not in known})
        except ValidationError as error:
            details = [_with_nearest_key(detail, known) for detail in error.errors(include_url=False)]
            raise ValidationError.from_exception_data(error.title, details) from None


@cache
def keys_of(model: type[Settings]) -> list[str]:
    return [info.alias or name for name, info in model.model_fields.items()]


def _with_nearest_key(detail: ErrorDetails, known: list[str]) -> InitErrorDetails:
    kind, message = detail["type"], detail["msg"]
    if kind == "extra_forbidden" and len(detail["loc"]) == 1:
        kind, message = "unknown_key", suggestion(str(detail["loc"][0]), known)
    error = PydanticCustomError(kind, "{message}", {"message": message})
    return {"type": error, "loc": detail["loc"], "input": detail["input"]}


def parse_duration(text: Any) -> Any:
    """`90s`, `15m`, `1h30m`, `2 days`."""
    if not isinstance(text, str):
        return text
    if not re.fullmatch(f"(?:{_UNIT})+", text := text.strip().lower()):
        raise ValueError(f'"{text}" is not a length of time. Write a number and a unit, as in 30s, 15m, 24h, 7d or 2w')
    seconds = sum(float(count) * _SECONDS[unit[0]] for count, unit in re.findall(_UNIT, text))
    if seconds > _LONGEST_YEARS * 366 * _SECONDS["d"]:
        raise ValueError(f'"{text}" is more than {_LONGEST_YEARS} years')
    return timedelta(seconds=seconds)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Duration = Annotated[timedelta, BeforeValidator(parse_duration), WithJsonSchema({"type": "string"})]
OneOrMany = Annotated[tuple[T, ...], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
