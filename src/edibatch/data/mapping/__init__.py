"""Maps: read from YAML without touching any data, and compiled by `renderer` to queries that make documents."""

from edibatch.data.mapping.loader import load_map, load_maps
from edibatch.data.mapping.model import Map, Variant
from edibatch.data.mapping.settings import MapSettings, VariantSettings

__all__ = ["Map", "MapSettings", "Variant", "VariantSettings", "load_map", "load_maps"]
