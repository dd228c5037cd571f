"""What BizTalk's element names mean. Its schemas and its documents use the same ones."""

from __future__ import annotations

import re
from typing import NamedTuple

from edibatch.core.documents import DocumentType


class InstanceForm(NamedTuple):
    """What differs between the standards in BizTalk's XML."""

    namespace: str
    header: str
    trailer: str
    has_version_in_header: bool


INSTANCE_FORMS = {
    "x12": InstanceForm("http://schemas.microsoft.com/BizTalk/EDI/X12/2006", "ST", "SE", False),
    "edifact": InstanceForm("http://schemas.microsoft.com/BizTalk/EDI/EDIFACT/2006", "UNH", "UNT", True),
}
HEADERS = tuple(form.header for form in INSTANCE_FORMS.values())
TRAILERS = tuple(form.trailer for form in INSTANCE_FORMS.values())

_X12_ROOT = re.compile(r"X12_(\d{5})(\d?)_(\d{3})(?:_.*)?", re.ASCII)
_EDIFACT_ROOT = re.compile(r"EFACT_([A-Z]|\d)\.?(\d\d[A-Z]|\d{1,3})_([A-Z]{6})(?:_([A-Z0-9]{1,6})|_.*)?", re.A | re.I)
_ACKNOWLEDGMENT_ROOT = re.compile(r"(?:X12|Efact)_(997|999|TA1|Contrl)_Root", re.IGNORECASE)
_SEGMENT = re.compile(r"([A-Z][A-Z0-9]{1,2})(?:_.*)?")
_LOOP = re.compile(r"Loop\d*(?:_\d+)?$")
_COMPOSITE = re.compile(r"([CES]\d{3})(?:_.*?)??(?:_(\d{1,4}))?", re.ASCII)
_COMPONENT = re.compile(r"(?:[CES]\d{3}|[A-Z0-9]+[._-])(\d\d?)(?:_.*)?", re.ASCII)
_POSITION = re.compile(r"(\d\d?)(?:_.*)?", re.ASCII)


def root_kind(name: str) -> DocumentType | None:
    """From `X12_00401_850`, `X12_00501_837_P`, `EFACT_D96A_INVOIC` or `EFACT_D96A_INVOIC_EAN008`."""
    if match := _X12_ROOT.fullmatch(name):
        return DocumentType("x12", match[3], match[1] + (match[2] or "0"))
    if match := _EDIFACT_ROOT.fullmatch(name):
        return DocumentType(
            "edifact", match[3].upper(), ":".join(filter(None, [match[1], match[2], "UN", match[4]])).upper()
        )
    return None


def acknowledgment_type(message_type: str) -> str | None:
    """From `X12_997_Root` or `Efact_Contrl_Root`, with or without a namespace and `#` before it."""
    match = _ACKNOWLEDGMENT_ROOT.fullmatch(message_type.rpartition("#")[2])
    return match[1].upper() if match else None


def root_name(kind: DocumentType) -> str:
    """The name of the root element for this kind of document, as `X12_00401_850`."""
    if INSTANCE_FORMS[kind.standard].has_version_in_header:
        name = f"EFACT_{''.join(kind.version.split(':')[:2])}_{kind.type}"
    else:
        name = f"X12_{kind.version[:5]}_{kind.type}"
    return re.sub(r"[^A-Za-z0-9_]", "", name)


def segment_tag(name: str) -> str | None:
    """The tag of `N1`, `DTM_2` or `NM1_SubmitterName`. None for a loop, such as `N1Loop1` or `NM1_SubLoop_2`."""
    match = _SEGMENT.fullmatch(name)
    return match[1] if match and match[1] != "X12" and not _LOOP.search(name) else None


def element_position(tag: str, name: str) -> int | None:
    """From `BEG03`, `UNH2` or `NM101_EntityIdentifierCode`."""
    match = _POSITION.fullmatch(name, len(tag)) if name.startswith(tag) else None
    return (int(match[1]) or None) if match else None


def component_position(name: str) -> int | None:
    """From `C50702`, `UNH2.1` or `C02301_FacilityTypeCode`."""
    match = _COMPONENT.fullmatch(name)
    return (int(match[1]) or None) if match else None


def composite_id(name: str) -> tuple[str, int] | None:
    """The id in `C507_3`, and which of the schema's uses of that composite this is."""
    match = _COMPOSITE.fullmatch(name)
    return (match[1], int(match[2] or 1)) if match else None
