"""Which of the ledger's maps each map in the workspace is. A map that lost its history would send it all again."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from edibatch.config import Configuration
from edibatch.core.problems import ConfigError, Problem
from edibatch.data.mapping import Map
from edibatch.data.sources import ROW
from edibatch.ledger.copies import BASELINING
from edibatch.ledger.maps import RecordedMap, recorded_maps, retire_maps, save_map, start_baseline

_BASELINE = "`edibatch run --baseline {}` records what its sources hold now as already sent."


def record_maps(
    connection: Connection, configuration: Configuration, baselined: Collection[str], excused: Collection[str]
) -> dict[str, int]:
    """The id of each map, or a ConfigError if one that is neither baselined nor excused may have lost its history."""
    rows = recorded_maps(connection)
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
            retire_maps(connection, [old.id for old in lost])
        elif problem := _doubt(each, row, lost):
            problems.append(problem)
        ids[name] = save_map(connection, row, name, each.kind.type, each.key)
        if name in baselined:
            start_baseline(connection, ids[name])
    if problems:
        raise ConfigError(*problems)
    return ids


def _may_have_become(old: RecordedMap, new: Map) -> bool:
    return bool(old.used and not old.retired and old.type == new.kind.type)


def _doubt(each: Map, row: RecordedMap | None, lost: Sequence[RecordedMap]) -> Problem | None:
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
