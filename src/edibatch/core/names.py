"""Finds the partners and batches that a property or a control message names."""

from __future__ import annotations

from collections.abc import Mapping

from edibatch.core.problems import InputError, Problem, suggestion


class Names:
    """Names, ids and former names, in any case."""

    def __init__(self, what: str, ids: Mapping[str, str | None], former: Mapping[str, str] | None = None) -> None:
        self._what = what
        self._names = list(ids)
        words = [
            *(former or {}).items(),
            *((id_, name) for name, id_ in ids.items() if id_),
            *((name, name) for name in ids),
        ]
        self._meanings = {word.casefold(): name for word, name in words}

    def find(self, word: str) -> str | None:
        return self._meanings.get(word.strip().casefold())

    def named(self, value: str | None) -> set[str]:
        """All that a property's value names, passing over any word that names none."""
        return set(filter(None, map(self.find, self._words(value or ""))))

    def resolve(self, property_name: str, value: str | None) -> frozenset[str]:
        """All that a property's value names, or an InputError."""
        if not (value := (value or "").strip()):
            remedy = f"Name a {self._what} there."
            raise InputError(Problem("empty-address", f"the property {property_name} is empty", remedy))
        found = set()
        for word in self._words(value):
            if not (name := self.find(word)):
                message = f'{property_name} "{word}" is not the name or id of a {self._what}'
                raise InputError(Problem("unknown-address", message, suggestion(word, self._names), value=word))
            found.add(name)
        return frozenset(found)

    def _words(self, value: str) -> list[str]:
        """A value is one name, which may hold spaces, or else several with spaces between them."""
        return [value] if self.find(value) else value.split()
