"""What follows from an X12 version."""

from __future__ import annotations

import re

RELEASE = re.compile(r"00[2-9][0-9]{3}")
"""How GS08 begins."""

IMPLEMENTATION_GUIDE = re.compile(r"00[5-9][0-9]{3}X[0-9]{3}")
"""How GS08 begins if it names a guide, as HIPAA's do."""
_GUIDES_WITHOUT_ST03 = ("835", "997")


def has_repetition(interchange_version: str) -> bool:
    """Before 00402, ISA11 names the standard."""
    return interchange_version >= "00402"


def implied_implementation(document_type: str, version: str) -> str:
    """ST03 where nothing sets it: from 005010, an implementation guide wants its own name there."""
    return version if IMPLEMENTATION_GUIDE.match(version) and document_type not in _GUIDES_WITHOUT_ST03 else ""
