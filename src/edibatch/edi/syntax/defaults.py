"""How documents are written when no partner is named."""

from __future__ import annotations

from typing import Any

from edibatch.core.documents import Standard
from edibatch.edi.syntax.custom import CustomSettings
from edibatch.edi.syntax.edifact.settings import EdifactSettings
from edibatch.edi.syntax.protocol import Writer
from edibatch.edi.syntax.settings import PartnerSettings
from edibatch.edi.syntax.x12.settings import X12Settings

_NOBODY = {
    "sender": {"qualifier": "ZZ", "id": "SENDER"},
    "receiver": {"qualifier": "ZZ", "id": "RECEIVER"},
    "encoding": "utf-8",
}
_PARTNERS: dict[Standard, tuple[type[PartnerSettings], dict[str, Any]]] = {
    "x12": (X12Settings, _NOBODY),
    "edifact": (EdifactSettings, _NOBODY),
    "custom": (CustomSettings, {}),
}


def default_writer(standard: Standard) -> Writer:
    """With the default delimiters, in UTF-8. A custom format has its map's."""
    model, settings = _PARTNERS[standard]
    return model.model_validate({"standard": standard, **settings}).writer()
