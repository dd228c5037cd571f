"""Where EDIFACT's messages have their own number, and the numbers that they refer to."""

from __future__ import annotations

from edibatch.edi.references import ReferenceRule

_QUALIFIERS = "ON|VN|CO|IV|DQ|AAK|AAN|AAU|ACE|ACW|AGO|ALO|BM|CN"
"""Orders, invoices, delivery and despatch notes, schedules, earlier messages, receipts and transport documents."""
_EVERY_MESSAGE = [ReferenceRule.at("BGM02", own=True, once=True), ReferenceRule("RFF", "RFF+", rf"({_QUALIFIERS})\x02")]
_REMITTANCE = [*_EVERY_MESSAGE, ReferenceRule.at("DOC02")]


def reference_rules(document_type: str) -> list[ReferenceRule]:
    return _REMITTANCE if document_type == "REMADV" else _EVERY_MESSAGE
