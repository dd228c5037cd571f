"""Mistakes in the maps' `after` and `repeat`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from edibatch.config.schedule import parse_schedule
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem, suggestion
from edibatch.data.mapping import Map


def sending_mistakes(maps: Mapping[str, Map]) -> Iterator[Problem]:
    for each in maps.values():
        if problem := _check_after(each, maps):
            yield problem
        if repeat := each.sending.repeat:
            try:
                parse_schedule(repeat.schedule)
            except ValueError as error:
                yield Problem("bad-setting", f"`repeat`: {error}", place=repeat.place)


def _check_after(each: Map, maps: Mapping[str, Map]) -> Problem | None:
    if (after := each.sending.after) is None:
        return None
    if after.map not in maps:
        return Problem("unknown-name", f"there is no map named {after.map}", suggestion(after.map, maps), after.place)
    if len(after.key_properties) != len(key := maps[after.map].key):
        message = f"the key of map {after.map} has {counted(len(key), 'column')}: {', '.join(key)}"
        return Problem("bad-map", message, "Give `after` a `key` with one expression for each.", after.place)
    chain = [each.name]
    while chain[-1] in maps and (following := maps[chain[-1]].sending.after) and following.map not in chain[1:]:
        chain.append(following.map)
        if following.map == each.name:
            message = f"`after` goes in a circle, so no document could ever go: {' after '.join(chain)}"
            return Problem("circular-after", message, "Remove `after` from the map that goes first.", after.place)
    return None
