"""Applies a variant's `replace`, `after` and `remove` to the items of a map of either direction."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from edibatch.core.problems import suggestion
from edibatch.core.yamlfile import KeyPath

Root = TypeVar("Root")


class Changes(Protocol):
    """A variant's settings."""

    @property
    def extends(self) -> str: ...
    @property
    def replace(self) -> Mapping[str, Any]: ...
    @property
    def after(self) -> Mapping[str, Any]: ...
    @property
    def remove(self) -> Sequence[str]: ...


class Reader(Protocol):
    """Builds items from their settings. Every item has an `id`, and one that holds others has `items`."""

    @property
    def items(self) -> Callable[[Any, KeyPath], Sequence[Any]]: ...

    def refuse(self, path: KeyPath, message: str, remedy: str | None = None) -> None: ...


def varied(root: Root, changes: Changes, reader: Reader) -> Root:
    """The base map's root with the variant's changes. Mistakes go to the reader."""
    replacements = {name: reader.items(items, ("replace", name)) for name, items in changes.replace.items()}
    additions = {name: reader.items(items, ("after", name)) for name, items in changes.after.items()}
    for name in replacements.keys() & set(changes.remove):
        reader.refuse(("replace", name), f"{name} is both replaced and removed", "Keep one.")
    replacements |= dict.fromkeys(changes.remove, ())
    met: set[str] = set()

    def changed(parent: Any) -> Any:
        items: list[Any] = []
        for item in parent.items:
            met.add(name := item.id or "")
            items += replacements[name] if name in replacements else [changed(item) if _inner(item) else item]
            items += additions.get(name, ())
        return replace(parent, items=tuple(items))

    result: Root = changed(root)
    known = list(_ids(root))
    for key, names in (("replace", changes.replace), ("after", changes.after), ("remove", changes.remove)):
        for name in names:
            if name not in known:
                message = f"{changes.extends} has no item with the id {name}"
                reader.refuse((key, name), message, suggestion(name, known))
            elif name not in met:
                reader.refuse((key, name), f"{name} lies within an item that is replaced or removed", "Leave it out.")
    return result


def _inner(item: Any) -> Sequence[Any]:
    return getattr(item, "items", ())


def _ids(parent: Any) -> Iterator[str]:
    for item in _inner(parent):
        if item.id:
            yield item.id
        yield from _ids(item)
