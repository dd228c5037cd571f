"""Reads agreements as Logic Apps and BizTalk's management API give them: alone, in a list, or in a template."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from edibatch.core import limits
from edibatch.core.byte_order_marks import marked_encoding
from edibatch.migrating.importers.agreements.model import Agreement, Application, Values
from edibatch.migrating.importers.model import unusable

_TEMPLATE_VALUE = re.compile(r"\[(parameters|variables)\('([^']+)'\)\]")


def read_agreements(stream: BinaryIO, file: str, name: str) -> Application:
    """`name` is for an agreement that names no partner."""
    content = stream.read(limits.JSON_FILE_BYTES)
    try:
        data = json.loads(content.decode(marked_encoding(content) or "utf-8"))
        agreements = list(_find(_filled_in(data, Values(data)), {}, name))
    except json.JSONDecodeError as error:
        raise unusable(f"is not valid JSON at column {error.colno}: {error.msg}", f"{file}:{error.lineno}") from None
    except (ValueError, RecursionError):
        raise unusable("is not JSON in UTF-8, or is nested too deeply", file) from None
    if not agreements:
        remedy = "Export the whole agreement. A batch is imported with the agreement that it belongs to."
        raise unusable("holds no agreement: nothing in it has a sendAgreement", file, remedy)
    return Application(agreements)


def _filled_in(data: Any, template: Values) -> Any:
    """With a deployment template's variables, and its parameters' defaults, in the places that only name one."""
    if isinstance(data, list):
        return [_filled_in(item, template) for item in data]
    if isinstance(data, dict):
        return {key: _filled_in(value, template) for key, value in data.items()}
    if isinstance(data, str) and (match := _TEMPLATE_VALUE.fullmatch(data)):
        declared = template.part(match[1])
        value = declared.raw(match[2]) if match[1] == "variables" else declared.part(match[2]).raw("defaultValue")
        return data if value is None else _filled_in(value, template)
    return data


def _find(data: Any, around: dict[str, Any], name: str) -> Iterator[Agreement]:
    """`around` has the fields of the objects that enclose `data`, where an agreement's name and partners stand."""
    if isinstance(data, list):
        for item in data:
            yield from _find(item, around, name)
    elif isinstance(data, dict):
        around = around | data
        for key, value in data.items():
            content, details = Values(value), Values(around)
            if not content.part("SendAgreement"):
                yield from _find(value, around, name)
                continue
            protocol = key.lower().removesuffix("agreementcontent")
            if details.text("Protocol").lower() in ("", protocol):
                partner = details.text("GuestPartner") or details.part("ReceivePartner").text("PartnerName")
                sending = content.part("SendAgreement")
                ports = sending.raw("SendPortNames")
                yield Agreement(
                    details.text("Name") or name,
                    partner or details.text("Name") or name,
                    protocol,
                    details,
                    sending,
                    content.part("ReceiveAgreement"),
                    list(map(str, ports)) if isinstance(ports, list) else [],
                )
