"""BizTalk's control message, which releases, stops or starts a batch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from edibatch.core.problems import InputError, Problem, suggestion
from edibatch.core.xmlfile import Node
from edibatch.edi import STANDARDS

Action = Literal["release", "stop", "start"]

_ACTIONS: dict[str, Action] = {"EdiBatchOverride": "release", "EdiBatchTerminate": "stop", "EdiBatchActivate": "start"}
_STANDARDS = {each.biztalk_encoding: name for name, each in STANDARDS.items() if each.biztalk_encoding}


@dataclass(frozen=True, slots=True)
class ControlMessage:
    """It names its batch by `batch_id`, else `batch_name` with `party_name`, else `party_id` with `standard`."""

    action: Action
    batch_id: str | None = None
    batch_name: str | None = None
    party_name: str | None = None
    party_id: str | None = None
    standard: str | None = None


def control_messages(root: Node, name: str) -> list[ControlMessage]:
    """One for each PAM_Control. A fault in any refuses the file, so that none is half applied."""
    records = root.children
    if not records or any(record.name.lower() != "pam_control" for record in records):
        message = "a ControlMessage must hold PAM_Control elements and nothing else"
        raise _refusal(message, "Put ActionType and BatchId inside <PAM_Control>.", f"{name}:{root.line}")
    return [_message(record, f"{name}:{record.line}") for record in records]


def _message(record: Node, place: str) -> ControlMessage:
    def field(name: str) -> str | None:
        values = {child.text.strip() for child in record.children if child.name.lower() == name.lower()} - {""}
        if len(values) > 1:
            raise _refusal(f"{name} is given twice", "Write one PAM_Control for each batch.", place)
        return values.pop() if values else None

    written, encoding = field("ActionType") or "", field("EdiMessageType")
    action = next((action for word, action in _ACTIONS.items() if word.lower() == written.lower()), None)
    if action is None:
        raise _refusal(f'ActionType "{written}" is not an action', suggestion(written, _ACTIONS), place)
    if encoding is not None and encoding not in _STANDARDS:
        raise _refusal(f'EdiMessageType "{encoding}" is not a standard', "Write 0 for X12 or 1 for EDIFACT.", place)
    message = ControlMessage(
        action,
        batch_id=field("BatchId"),
        batch_name=field("BatchName"),
        party_name=field("DestinationPartyName"),
        party_id=field("DestinationParty"),
        standard=_STANDARDS.get(encoding or ""),
    )
    if not (message.batch_id or message.batch_name or message.party_name or message.party_id):
        remedy = "Give BatchId, or BatchName with DestinationPartyName, or DestinationParty with EdiMessageType."
        raise _refusal("the control message names no batch", remedy, place)
    return message


def _refusal(message: str, remedy: str, place: str) -> InputError:
    return InputError(Problem("bad-control-message", message, remedy, place))
