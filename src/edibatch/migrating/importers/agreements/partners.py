"""Makes a partner's settings of an agreement."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from edibatch import edi
from edibatch.edi.standards.x12.versions import has_repetition
from edibatch.migrating.importers.agreements.model import Agreement, Values
from edibatch.migrating.importers.agreements.protocol_settings import ProtocolSettings

_SUFFIXES = {"None": "", "CR": "\r", "LF": "\n", "CRLF": "\r\n"}
_CHARACTER_SETS = ["UNOB", "UNOA", *(f"UNO{letter}" for letter in "CDEFGHIJKXY"), "KECA"]
_DATE_FORMATS = ("CCYYMMDD", "YYMMDD")
_TIME_FORMATS = ("HHMM", "HHMMSS", "HHMMSSDD", "HHMMSSD")
_ACKNOWLEDGMENTS = ("NeedFunctionalAck", "NeedImplementationAck", "NeedTechnicalAck")
_ESSENTIAL = ("sender", "receiver", "delimiters", "syntax", "test", "usage")
"""Without any one of these, what is sent would be wrong."""


def convert_partner(agreement: Agreement, notes: list[str]) -> dict[str, Any] | None:
    """None if no partner can be made of it. `notes` gets why, and whatever is not carried over."""
    settings = ProtocolSettings(agreement.sending.part("ProtocolSettings"))
    partner: dict[str, Any] = {
        "standard": agreement.protocol,
        "sender": _identity(agreement.sending.part("SenderIdentity")),
        "receiver": _identity(agreement.sending.part("ReceiverIdentity")),
    }
    partner |= CONVERTERS[agreement.protocol](settings, partner, notes)
    partner |= _receiving(agreement, partner)
    if settings.flag(*_ACKNOWLEDGMENTS):
        notes.append("It expects acknowledgments. Set `acknowledge_within` to be told when one is late.")
    if unused := list(settings.unused()):
        notes.append(f"These settings have no equivalent: {', '.join(unused)}.")
    if agreement.details.text("Enabled") == "false":
        notes.append("The agreement was disabled.")
    if not (end := agreement.details.text("EndDate")).startswith("9999") and end:
        notes.append(f"The agreement ends on {end[:10]}. To keep to that, give its batches `active: {{until: ...}}`.")
    return _valid(without_empties(partner), notes)


def without_empties(data: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keys whose value is the empty text or None, at any depth."""
    pruned = {key: without_empties(value) if isinstance(value, Mapping) else value for key, value in data.items()}
    return {key: value for key, value in pruned.items() if value not in ("", None, {})}


def _valid(partner: dict[str, Any], notes: list[str]) -> dict[str, Any] | None:
    """Leaves out, with a note, each optional setting that a partner here cannot have."""
    while True:
        try:
            edi.STANDARDS[partner["standard"]].partner.model_validate(partner)
        except ValidationError as error:
            detail = error.errors()[0]
            path, reason = list(map(str, detail["loc"])), detail["msg"].removeprefix("Value error, ")
            holder = partner
            for key in path[:-1]:
                holder = holder.get(key, {})
            if not path or path[0] in _ESSENTIAL or path[-1] not in holder:
                notes.append(f"It is not imported: {' '.join(path)}{': ' if path else ''}{reason}.")
                return None
            notes.append(f"`{'.'.join(path)}: {holder.pop(path[-1])}` is left out: {reason}.")
        else:
            return without_empties(partner)


def _identity(identity: Values) -> dict[str, str]:
    return {"qualifier": identity.text("Qualifier"), "id": identity.text("Value")}


def _receiving(agreement: Agreement, partner: Mapping[str, Any]) -> dict[str, Any]:
    if not agreement.receiving:
        return {}
    settings = ProtocolSettings(agreement.receiving.part("ProtocolSettings"))
    theirs = without_empties(_identity(agreement.receiving.part("SenderIdentity")))
    return {
        "acknowledge": settings.flag(*_ACKNOWLEDGMENTS),
        "also_from": [theirs] if theirs.get("id") not in (None, partner["receiver"]["id"]) else None,
    }


def _x12(settings: ProtocolSettings, _partner: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    isa11 = settings.character("ControlStandardsId")
    repeats = settings.flag("UseControlStandardsIdAsRepSep")
    version = settings.text("ControlVersionNumber")
    delimiters = _delimiters(settings) | {"repetition": isa11 if repeats else ""}
    usage = settings.choice("UsageIndicator", ("Test", "Information", "Production"))
    character_set = settings.choice("CharacterSet", ("Basic", "Extended", "UTF8"))
    replacement = settings.character("ReplaceChar")
    separators = [delimiters[name] for name in ("element", "component", "repetition", "segment") if delimiters[name]]
    if not repeats and "^" in separators:  # It is the default, and must differ even where it is never written.
        delimiters["repetition"] = next(each for each in "|{}`" if each not in separators)
    if not repeats and has_repetition(version):
        notes.append(
            f"BizTalk wrote {isa11 or 'U'} in ISA11, where version {version} has its repetition separator."
            f" Here it is {delimiters['repetition'] or '^'}. Tell the partner, or choose another under `delimiters`."
        )
    encoding = "utf-8" if character_set == "UTF8" else ""
    if not encoding and not "".join(separators).isascii():
        encoding = "latin-1"
        notes.append("A delimiter is not ASCII, so its files are Latin-1. Compare that byte with one of BizTalk's.")
    for key in ("authorization", "security"):
        if (qualifier := settings.text(f"{key}Qualifier")) not in ("", "00"):
            notes.append(f"Secrets are not imported. Add `{key}: {{qualifier: {qualifier}, value: ...}}`.")
    settings.text("AuthorizationValue", "SecurityValue", "PasswordValue")
    return {
        "test": usage == "Test" or None,
        "usage": {"Test": "", "Production": "", "Information": "I"}.get(usage, usage),
        "version": version,
        "standards_id": "" if repeats or isa11 == "U" else isa11,
        "request_acknowledgment": settings.flag("NeedTechnicalAck") or None,
        "delimiters": delimiters,
        "encoding": encoding,
        "character_set": "" if character_set in ("UTF8", "Extended") else character_set.lower(),
        "replace": dict.fromkeys(separators, replacement) if settings.flag("ReplaceSeparatorsInPayload") else None,
        "group": _x12_group(settings),
        "document_types": _document_types(settings, _x12_group, notes),
        "numbers": _numbers(settings, largest="9" * 9),
    }


def _x12_group(settings: ProtocolSettings) -> dict[str, Any]:
    """The agreement's own, or one document type's."""
    agency = settings.character("GroupResponsibleAgencyCode") or settings.character("ResponsibleAgencyCode")
    return {
        "functional_id": settings.text("FunctionalGroupId", "FunctionalIdentifierCode"),
        "sender": settings.text("SenderApplicationId"),
        "receiver": settings.text("ReceiverApplicationId"),
        "date_format": settings.choice("GroupDateFormat", _DATE_FORMATS)
        or settings.choice("DateFormat", _DATE_FORMATS),
        "time_format": settings.choice("GroupTimeFormat", _TIME_FORMATS)
        or settings.choice("TimeFormat", _TIME_FORMATS),
        "agency": agency,
        "version": settings.text("GroupHeaderVersion", "HeaderVersion"),
    }


def _edifact(settings: ProtocolSettings, partner: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    version = settings.text("ProtocolVersion") or "1"
    repetition = settings.character("RepetitionSeparator")
    has_una, has_groups = settings.flag("ApplyDelimiterStringAdvice"), settings.flag("CreateGroupingSegments")
    has_comma = settings.choice("DecimalPointIndicator", ("Comma", "Decimal")) == "Comma"
    if has_comma and not has_una:
        notes.append("Its decimal mark is the comma, which no UNA announces. If it reads points, remove `decimal`.")
    if settings.text("RecipientReferencePasswordValue", "RecipientReferencePasswordQualifier"):
        notes.append("Secrets are not imported. Add `password: {value: ..., qualifier: ...}`.")
    for side in ("sender", "receiver"):
        partner[side]["routing"] = settings.text(f"{side}InternalIdentification", f"{side}ReverseRoutingAddress")
        partner[side]["sub_id"] = settings.text(f"{side}InternalSubIdentification")
    group, document_types = _edifact_group(settings), _document_types(settings, _edifact_group, notes)
    numbers = _numbers(settings, largest="9" * 14)
    return {
        "test": settings.flag("IsTestInterchange") or None,
        "syntax": f"{settings.choice('CharacterSet', _CHARACTER_SETS) or 'UNOB'}:{version}",
        "una": has_una,
        "delimiters": _delimiters(settings)
        | {"release": settings.character("ReleaseIndicator"), "repetition": repetition if version == "4" else ""},
        "decimal": "," if has_comma else "",
        "request_acknowledgment": settings.flag("NeedTechnicalAck", "NeedFunctionalAck") or None,
        "application_reference": settings.text("ApplicationReferenceId"),
        "priority": settings.text("ProcessingPriorityCode"),
        "agreement": settings.text("CommunicationAgreementId"),
        "ung": has_groups or None,
        "group": group if has_groups else None,
        "document_types": document_types if has_groups else None,
        "numbers": numbers if has_groups else numbers | {"group": None},
    }


def _edifact_group(settings: ProtocolSettings) -> dict[str, Any]:
    version = [
        settings.text("GroupMessageVersion", "GroupHeaderMessageVersion"),
        settings.text("GroupMessageRelease", "GroupHeaderMessageRelease"),
        settings.text("GroupAssociationAssignedCode", "AssociationAssignedCode"),
    ]
    sides = {
        side: {
            "qualifier": settings.text(f"GroupApplication{side}Qualifier", f"{side}ApplicationQualifier"),
            "id": settings.text(f"GroupApplication{side}Id", f"{side}ApplicationId"),
        }
        for side in ("sender", "receiver")
    }
    return {
        "functional_id": settings.text("FunctionalGroupId"),
        **sides,
        "agency": settings.text("GroupControllingAgencyCode", "ControllingAgencyCode"),
        "version": ":".join(version).rstrip(":"),
    }


def _delimiters(settings: ProtocolSettings) -> dict[str, str]:
    suffix = settings.choice("SegmentTerminatorSuffix", list(_SUFFIXES))
    terminator, suffix = settings.character("SegmentTerminator"), _SUFFIXES.get(suffix, suffix)
    if not terminator:  # The line break alone ends a segment.
        terminator, suffix = suffix[:1], suffix[1:]
    return {
        "element": settings.character("DataElementSeparator"),
        "component": settings.character("ComponentSeparator"),
        "segment": terminator,
        "suffix": suffix,
    }


def _document_types(
    settings: ProtocolSettings, group: Callable[[ProtocolSettings], dict[str, Any]], notes: list[str]
) -> dict[str, Any]:
    """BizTalk tells its envelopes apart by version and namespace too, and a partner here by type alone."""
    found: dict[str, Any] = {}
    for override in settings.each("EnvelopeOverrides"):
        type_, fields = override.text("MessageId").partition("_")[0].upper(), group(override)
        override.text("ProtocolVersion", "MessageVersion", "MessageRelease", "MessageAssociationAssignedCode")
        if found.setdefault(type_, fields) != fields:
            notes.append(f"Only the first envelope for {type_} is imported. Another is: {without_empties(fields)}.")
        notes += (f"In the envelope for {type_}, {each} has no equivalent." for each in override.unused())
    return found


def _numbers(settings: ProtocolSettings, largest: str) -> dict[str, Any]:
    """The partner's `numbers`. BizTalk counts transaction sets on from one interchange to the next."""
    numbers: dict[str, Any] = {}
    for series, name in (("interchange", "Interchange"), ("group", "Group"), ("document", "TS")):
        start, end = (settings.text(f"{name}ControlNumber{bound}Bound") for bound in ("Lower", "Upper"))
        prefix, suffix = (settings.text(f"{name}ControlNumber{affix}") for affix in ("Prefix", "Suffix"))
        numbers[series] = {
            "start": "" if start == "1" else start,
            "end": "" if end == largest else end,
            "wrap": settings.flag(f"{name}ControlNumberRollover") or None,
            "prefix": prefix,
            "suffix": suffix,
        }
    numbers["document"]["run_on"] = True
    return numbers


CONVERTERS = {"x12": _x12, "edifact": _edifact}
"""By the protocol's name in an agreement, which is also the standard's here."""
