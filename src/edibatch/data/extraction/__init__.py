"""Inbound maps: loaded from YAML, held against schemas, and run over documents to give rows."""

from edibatch.data.extraction.loader import load_inbound_maps
from edibatch.data.extraction.model import InboundMap
from edibatch.data.extraction.rows import ID_COLUMNS, DocumentRows, RowTable, TableShape
from edibatch.data.extraction.settings import InboundMapSettings

__all__ = [
    "ID_COLUMNS",
    "DocumentRows",
    "InboundMap",
    "InboundMapSettings",
    "RowTable",
    "TableShape",
    "load_inbound_maps",
]
