"""Decides which partners get a copy of each document, and in which batch."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from edibatch.core.columns import group_indexes, is_constant
from edibatch.core.documents import Chunk, Property, ValueType
from edibatch.core.names import Names
from edibatch.core.problems import InputError, Problem
from edibatch.ledger.active_config import ActiveConfig
from edibatch.outbound.routing import properties
from edibatch.outbound.routing.filters import Filters

_REMEMBERED = 100_000
_ADDRESSING = (
    "standard",
    *properties.PARTNER,
    *properties.BATCH,
    *properties.ENCODING,
    *properties.TEST_FLAGS,
    properties.TO_BE_BATCHED,
)

SEVERAL_PARTNERS = "several-partners"
TEST_DOCUMENT = Problem(
    "test-document",
    "it came in an interchange that is marked as a test, and its partner is in production",
    "`edibatch resume KEY` sends it as a real document; `edibatch discard KEY` lets it be.",
)

Values = Mapping[str, str | None]
"""The properties of one document that routing looks at. One that it lacks is absent; one that is empty is None."""


class Target(NamedTuple):
    """Where one copy goes. With a problem it goes nowhere, and may have no partner."""

    partner: str | None
    batch: str | None = None
    partition: str = ""
    immediate_reason: str = ""
    problem: Problem | None = None
    addressed: bool = False
    """The document names this partner or batch, and did not just match a filter."""
    holds: tuple[Problem, ...] = ()
    """Why it may not be meant to go there."""


Routes = Mapping[Target, Sequence[int]]
"""The indexes of each target's documents, in their order."""


class _Address(NamedTuple):
    partners: frozenset[str] | None
    batches: frozenset[str] | None


class Router:
    """Documents that agree on the properties that matter are decided once."""

    def __init__(self, active_config: ActiveConfig, filters: Filters) -> None:
        settings = active_config.configuration.settings
        self._settings, self._filters = settings, filters.of_batches
        partner_ids = {name: partner.party_id for name, partner in settings.partners.items()}
        self.partners = Names("partner", partner_ids, active_config.former_partners)
        self.batches = Names(
            "batch", {name: each.id for name, each in settings.batches.items()}, active_config.former_batches
        )
        self._batches_of: defaultdict[str, list[str]] = defaultdict(list)
        self._partitions = {}
        for name, batch in settings.batches.items():
            self._batches_of[batch.partner].append(name)
            self._partitions[name] = [properties.canonical(each) for each in batch.partition_by]
        self._in_test = {name for name, writer in active_config.configuration.writers.items() if writer.address.test}
        self._order = {name: index for index, name in enumerate(settings.batches)}
        asked = {name for each in self._filters.values() for name in each.names}
        self._names = sorted({*_ADDRESSING, *asked, *(name for names in self._partitions.values() for name in names)})
        self._decided: dict[object, tuple[Target, ...]] = {}

    def route(self, chunk: Chunk, *, broadcast: bool = True) -> Routes:
        """Every document has at least one target. Without `broadcast`, one that two partners' filters take is held."""
        chunk = self.with_inbox_properties(chunk)
        columns = {name: found for name in self._names if (found := properties.column(chunk, name))}
        varying = [name for name, each in columns.items() if not is_constant(each.values)]
        fixed = {name: each.values[0] for name, each in columns.items() if name not in varying}
        types = {name: each.type for name, each in columns.items()}
        rows = list(zip(*(columns[name].values for name in varying), strict=True)) or [()] * len(chunk)
        alike = group_indexes(rows)

        context = (tuple(types.items()), tuple(fixed.items()), broadcast)
        decided = {row: targets for row in alike if (targets := self._decided.get((context, row)))}
        if new := [row for row in alike if row not in decided]:
            values = [{**fixed, **dict(zip(varying, row, strict=True))} for row in new]
            decided.update(zip(new, self._decide(values, types, broadcast), strict=True))
            if len(self._decided) < _REMEMBERED:
                self._decided.update({(context, row): decided[row] for row in new})

        parts: defaultdict[Target, list[Sequence[int]]] = defaultdict(list)
        for row, indexes in alike.items():
            for target in decided[row]:
                parts[target].append(indexes)
        return {
            target: lists[0] if len(lists) == 1 else sorted(index for each in lists for index in each)
            for target, lists in parts.items()
        }

    def with_inbox_properties(self, chunk: Chunk) -> Chunk:
        """They are not stored with a document, so that an edit to them reaches the copies that wait."""
        inbox = self._settings.inboxes.get(properties.inbox_of(chunk) or "")
        if inbox is None:
            return chunk
        return replace(chunk, properties={**properties.constants(inbox.properties, len(chunk)), **chunk.properties})

    def _decide(
        self, rows: Sequence[Values], types: Mapping[str, ValueType], broadcast: bool
    ) -> list[tuple[Target, ...]]:
        decisions: list[tuple[Target, ...]] = [()] * len(rows)
        askers: dict[int, tuple[_Address, list[str]]] = {}
        for index, row in enumerate(rows):
            try:
                address = self._address(row)
                askers[index] = address, self._candidates(row, address)
            except InputError as error:
                decisions[index] = (Target(None, problem=error.problems[0]),)
        asked = {batch for address, batches in askers.values() if not address.batches for batch in batches}
        answers = self._ask(asked, rows, types)
        for index, (address, batches) in askers.items():
            answered = {batch: answers[batch][index] for batch in batches if batch in answers and not address.batches}
            targets = self._targets(rows[index], address, batches, answered)
            if address.partners or address.batches:
                targets = [each._replace(addressed=True) for each in targets]
            elif not broadcast:
                targets = _held_if_several(targets)
            decisions[index] = tuple(targets) or (Target(None, problem=_no_batch(None)),)
        return decisions

    def _targets(
        self, row: Values, address: _Address, batches: Sequence[str], answers: Mapping[str, bool | Problem]
    ) -> list[Target]:
        """Each partner's first batch that takes a document. A batch whose filter was not asked takes it."""
        taken: dict[str, Target] = {}
        for batch in batches:
            partner, answer = self._settings.batches[batch].partner, answers.get(batch, True)
            if answer and partner not in taken:
                taken[partner] = (
                    Target(partner, problem=answer) if isinstance(answer, Problem) else self._target(batch, row)
                )
        if any(name in row for name in properties.PARTY):
            for batch in batches:
                taken.setdefault(self._settings.batches[batch].partner, self._target(batch, row))
        for partner in sorted((address.partners or frozenset()) - taken.keys()):
            taken[partner] = Target(partner, problem=_no_batch(partner))
        return list(taken.values())

    def _address(self, row: Values) -> _Address:
        standard = str(row["standard"])
        for name in properties.ENCODING:
            if row.get(name) and str(row[name]).strip().lower() not in (standard, properties.ENCODINGS.get(standard)):
                raise _at_odds(f"{name} is {row[name]}, but the document is {row['standard']}")
        if (flag := row.get(properties.TO_BE_BATCHED)) and properties.as_flag(flag) is None:
            raise InputError(Problem("unknown-address", f'EDI.ToBeBatched "{flag}" is neither true nor false'))
        partners, batches = _named(self.partners, properties.PARTNER, row), _named(self.batches, properties.BATCH, row)
        if partners and batches and partners != {self._settings.batches[batch].partner for batch in batches}:
            raise _at_odds(f"it names batch {_listed(batches)}, but partner {_listed(partners)}")
        return _Address(partners, batches)

    def _candidates(self, row: Values, address: _Address) -> list[str]:
        """The batches to consider, in the order of the configuration."""
        if address.batches:
            batches = list(address.batches)
        elif address.partners:
            batches = [batch for partner in address.partners for batch in self._batches_of[partner]]
        else:
            batches = list(self._filters)
        partners, settings = self._settings.partners, self._settings.batches
        fitting = [batch for batch in batches if partners[settings[batch].partner].standard == row["standard"]]
        if address.batches and len(fitting) < len(batches):
            raise _at_odds(f"it is {row['standard']}, but batch {_listed(address.batches - set(fitting))} is not")
        return sorted(fitting, key=self._order.__getitem__)

    def _ask(
        self, batches: set[str], rows: Sequence[Values], types: Mapping[str, ValueType]
    ) -> dict[str, Sequence[bool | Problem]]:
        filters = {batch: self._filters[batch] for batch in batches if batch in self._filters}
        if not filters:
            return {}
        from edibatch.data.expression import evaluate

        names = {name for each in filters.values() for name in each.names}
        columns = {name: found for name in names if (found := self._for_filters(name, rows, types))}
        return dict(zip(filters, evaluate(list(filters.values()), columns, len(rows)), strict=True))

    def _for_filters(self, name: str, rows: Sequence[Values], types: Mapping[str, ValueType]) -> Property | None:
        """BizTalk's names have BizTalk's types, and follow from ours."""
        if name in properties.ENCODING:
            return properties.encodings([str(row["standard"]) for row in rows])[name]
        if name in properties.FLAGS:
            flags = [properties.as_flag(row.get(name)) for row in rows]
            unset = "false" if name == "edi.batchitemvalidationfailure" else None
            return Property([unset if flag is None else str(flag).lower() for flag in flags], "boolean")
        if name in properties.PARTNER:
            given = [next(filter(None, map(row.get, properties.PARTNER)), None) for row in rows]
            names = [word and (self.partners.find(word) or word) for word in given]
            if name != "edi.destinationpartyid":
                return Property(names)
            partners = self._settings.partners
            return properties.of_ids([partners[each].party_id if each and each in partners else None for each in names])
        return Property([row[name] for row in rows], types[name]) if name in types else None

    def _target(self, batch: str, row: Values) -> Target:
        partition = json.dumps([row.get(name) for name in self._partitions[batch]]) if self._partitions[batch] else ""
        alone = properties.as_flag(row.get(properties.TO_BE_BATCHED)) is False
        partner = self._settings.batches[batch].partner
        is_test = any(row.get(name) == value for name, value in properties.TEST_FLAGS.items())
        holds = (TEST_DOCUMENT,) if is_test and partner not in self._in_test else ()
        return Target(partner, batch, partition, "unbatched" if alone else "", holds=holds)


def _held_if_several(targets: list[Target]) -> list[Target]:
    partners = frozenset(str(each.partner) for each in targets if each.batch)
    if len(partners) < 2:
        return targets
    named = _listed(partners) if len(partners) <= 5 else f"{len(partners):,} partners"
    remedy = (
        "Address it with a `partner` property, or narrow the filters. If each partner is to get it, "
        "add `broadcast: true` to the map."
    )
    hold = Problem(SEVERAL_PARTNERS, f"it names no partner, and the filters of {named} all match it", remedy)
    return [each._replace(holds=(*each.holds, hold)) for each in targets]


def _named(names: Names, spellings: Sequence[str], row: Values) -> frozenset[str] | None:
    found = {name: names.resolve(name, row[name]) for name in spellings if name in row}
    if len(set(found.values())) > 1:
        raise _at_odds(f"{' and '.join(found)} disagree")
    return next(iter(found.values()), None)


def _listed(names: frozenset[str]) -> str:
    return " and ".join(sorted(names))


def _at_odds(message: str) -> InputError:
    return InputError(Problem("conflicting-address", message, "Correct the document's properties."))


def _no_batch(partner: str | None) -> Problem:
    if partner is None:
        remedy = "Address it with a `partner` property, or give a batch a filter that matches it."
        return Problem("no-batch", "no batch takes it", remedy)
    remedy = "Check the partner's `standard`, and give it a batch with no filter or one that matches."
    return Problem("no-batch", f"no batch of partner {partner} takes it", remedy)
