"""Which of the ledger's maps each map in the workspace is. A map that lost its history would send it all again."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, select, update

from edibatch.config import Configuration
from edibatch.core.problems import ConfigError, Problem
from edibatch.data.mapping import Map
from edibatch.data.sources import ROW
from edibatch.ledger.sql import AnyRow, add
from edibatch.ledger.tables import maps, revisions

BASELINING = "baselining"
"""A map's stamp from the start of a baseline to its end, so that one cut short is not taken for whole."""

_BASELINE = "`edibatch run --baseline {}` records what its sources hold now as already sent."


def record_maps(
    connection: Connection, configuration: Configuration, baselined: Collection[str], excused: Collection[str]
) -> dict[str, int]:
    """The id of each map, or a ConfigError if one that is neither baselined nor excused may have lost its history."""
    has_copies = select(revisions.c.id).where(revisions.c.map_id == maps.c.id).exists()
    rows = {row.name: row for row in connection.execute(select(maps, has_copies.label("used")))}
    vanished = {name: row for name, row in rows.items() if name not in configuration.maps}
    found = {
        name: rows.get(name) or next((vanished.pop(old) for old in each.renamed_from if old in vanished), None)
        for name, each in configuration.maps.items()
    }
    ids, problems = {}, []
    for name, each in configuration.maps.items():
        row = found[name]
        lost = [] if row else [old for old in vanished.values() if _may_have_become(old, each)]
        if name in baselined or name in excused:
            connection.execute(update(maps).where(maps.c.id.in_([old.id for old in lost])).values(retired=True))
        elif problem := _doubt(each, row, lost):
            problems.append(problem)
        values: dict[str, Any] = {"name": name, "type": each.kind.type, "key": list(each.key), "retired": False}
        if name in baselined:
            values["stamp"] = BASELINING
        ids[name] = row.id if row else add(connection, maps, **values)
        if row and any(getattr(row, column) != value for column, value in values.items()):
            connection.execute(update(maps).where(maps.c.id == row.id), values)
    if problems:
        raise ConfigError(*problems)
    return ids


def _may_have_become(old: AnyRow, new: Map) -> bool:
    return bool(old.used and not old.retired and old.type == new.kind.type)


def _doubt(each: Map, row: AnyRow | None, lost: Sequence[AnyRow]) -> Problem | None:
    baseline = _BASELINE.format(each.name)
    if ROW in _folded(each.key):
        message = f"the key of map {each.name} is the row number, so documents would go again when rows move"
        return Problem("unstable-key", message, "Set `key` to the columns that tell documents apart.", each.place)
    if lost:
        message = f"map {each.name} is new and map {lost[0].name} is gone, so the same documents could go again"
        remedy = f"If it is the same map, add `renamed_from: {lost[0].name}`. Otherwise {baseline}"
        return Problem("map-renamed", message, remedy, each.place)
    if row is None:
        return None
    if row.stamp == BASELINING:
        return Problem("baseline-unfinished", f"the baseline of map {each.name} was cut short", baseline, each.place)
    was, said = _folded(row.key), _folded(each.renamed_from)
    if row.used and was != _folded(each.key) and each.name.lower() not in said and not set(was) <= set(said):
        old = ", ".join(row.key)
        message = f"the key of map {each.name} was {old}, so the same documents could go again under new keys"
        remedy = f"If only the column's name changed, add `renamed_from: [{old}]`. Otherwise {baseline}"
        return Problem("key-changed", message, remedy, each.place)
    return None


def _folded(names: Sequence[str]) -> list[str]:
    return [name.strip().lower() for name in names]
