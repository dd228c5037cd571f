"""Mistakes between the parts of a configuration: names that nothing has, or that two things have."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from zoneinfo import ZoneInfo

from edibatch.config.schedule import in_zone
from edibatch.config.sending_mistakes import sending_mistakes
from edibatch.config.settings import WorkspaceSettings
from edibatch.core.problems import Problem, suggestion
from edibatch.core.yamlfile import YamlData
from edibatch.data.mapping import Map
from edibatch.transports import PortSettings
from edibatch.transports.as2 import As2InboxSettings


def find_mistakes(
    root: Path, file: YamlData, settings: WorkspaceSettings, maps: Mapping[str, Map] | None
) -> list[Problem]:
    """Checks the parts against each other. `maps` is None if they could not be loaded."""
    partner_ids = {name: partner.party_id for name, partner in settings.partners.items()}
    batch_ids = {name: batch.id for name, batch in settings.batches.items()}
    return [
        *_shared_names(file, "partners", partner_ids),
        *_shared_names(file, "batches", batch_ids),
        *_shared_ids(file, settings),
        *_batches(file, settings),
        *_inboxes(file, settings, maps),
        *_shared_folders(root, file, settings),
        *_shared_as2_names(file, settings),
        *_ports(file, settings),
        *_variants(settings, maps or {}),
        *sending_mistakes(maps or {}),
    ]


def unknown_name(what: str, name: str, known: Iterable[str], place: str) -> Problem:
    return Problem("unknown-name", f"there is no {what} named {name}", suggestion(name, known), place)


def _shared_names(file: YamlData, section: str, ids: Mapping[str, str | None]) -> Iterator[Problem]:
    """Finds names and ids that mean two things. A property may give either, in any case."""
    owners: dict[str, str] = {}
    for name, id_ in ids.items():
        for word in filter(None, (name, id_)):
            if (owner := owners.setdefault(word.casefold(), name)) != name:
                message = f"{word} is the name or id of both {owner} and {name}"
                yield Problem("shared-name", message, "Change one.", file.place(section, name))


def _shared_ids(file: YamlData, settings: WorkspaceSettings) -> Iterator[Problem]:
    """Finds partners with the same ids, as after copying a block. One's documents would go under the other's name."""
    partners, alike = settings.partners, defaultdict(list)
    for name, partner in partners.items():
        if (other := partner.shares_ids_with) is not None and (other not in partners or other == name):
            yield unknown_name(
                "other partner", other, partners.keys() - {name}, file.place("partners", name, "shares_ids_with")
            )
        if (address := partner.writer().address).sender:
            alike[address.standard, address.sender, address.receiver].append(name)
    for (_, _, receiver), names in alike.items():
        first, *others = [name for name in names if partners[name].shares_ids_with not in names] or names[:1]
        for name in others:
            message = f"partners {first} and {name} have the same sender and receiver ids ({receiver})"
            remedy = f"Correct the ids. If they are meant to be the same, add `shares_ids_with: {first}`."
            yield Problem("shared-ids", message, remedy, file.place("partners", name, "receiver"))


def _batches(file: YamlData, settings: WorkspaceSettings) -> Iterator[Problem]:
    for name, batch in settings.batches.items():
        if batch.partner not in settings.partners:
            yield unknown_name("partner", batch.partner, settings.partners, file.place("batches", name, "partner"))
        zone, active = ZoneInfo(batch.timezone or settings.timezone), batch.active
        if active.start and active.until and in_zone(active.until, zone) <= in_zone(active.start, zone):
            yield Problem("bad-setting", "`until` must be after `from`", place=file.place("batches", name, "active"))


def _inboxes(file: YamlData, settings: WorkspaceSettings, maps: Mapping[str, Map] | None) -> Iterator[Problem]:
    for name, inbox in settings.inboxes.items():
        for batch in inbox.then_release:
            if batch not in settings.batches:
                yield unknown_name("batch", batch, settings.batches, file.place("inboxes", name, "then_release"))
        if inbox.source and maps is not None and inbox.source not in settings.sources:
            used = {source for each in maps.values() for source in each.sources}
            if inbox.source not in used:
                yield unknown_name("source", inbox.source, used, file.place("inboxes", name, "source"))


def _shared_folders(root: Path, file: YamlData, settings: WorkspaceSettings) -> Iterator[Problem]:
    """Finds inboxes whose folder has another use, since an inbox takes and moves away every file in it."""

    def located(path: str) -> Path:
        return Path(os.path.normpath(root / path))

    taken = {
        **{located(each.file).parent: f"source {name}" for name, each in settings.sources.items() if each.file},
        **{located(to): f"port {name}" for name, port in settings.ports.items() for to in _addresses(port, settings)},
        **{located(folder): "the workspace's own files" for folder in (".", "maps", "schemas", ".edibatch")},
    }
    for name, inbox in settings.inboxes.items():
        if isinstance(inbox, As2InboxSettings):
            continue
        if (user := taken.setdefault(located(inbox.folder), f"inbox {name}")) != f"inbox {name}":
            message = f"inbox {name} has the same folder as {user}"
            yield Problem("shared-folder", message, "Give it a folder of its own.", file.place("inboxes", name))


def _addresses(port: PortSettings, settings: WorkspaceSettings) -> list[str]:
    """A port's `to`, or with {partner} in it, each partner's."""
    return [port.for_partner(name).to for name in settings.partners] if port.is_per_partner else [port.to]


def _shared_as2_names(file: YamlData, settings: WorkspaceSettings) -> Iterator[Problem]:
    taken: dict[tuple[str, str], str] = {}
    for name, inbox in settings.inboxes.items():
        if isinstance(inbox, As2InboxSettings):
            first = taken.setdefault((inbox.as2.sender, inbox.as2.receiver), name)
            if first != name:
                message = f"inboxes {first} and {name} have the same AS2 names, so a message could be for either"
                remedy = "Keep one, and list both partners in its `partners`."
                yield Problem("same-as2-names", message, remedy, file.place("inboxes", name, "as2"))


def _ports(file: YamlData, settings: WorkspaceSettings) -> Iterator[Problem]:
    for name, port in settings.ports.items():
        addresses = _addresses(port, settings)
        if len(set(addresses)) < len(addresses):
            message = (
                f"two partners' names give the same folder in port {name}, since `_` stands for characters such as /"
            )
            yield Problem("shared-folder", message, "Rename one of them.", file.place("ports", name, "to"))
        if port.filter is None and not port.map and len(settings.partners) > 1:
            message = f"port {name} has no filter, so it would get every partner's interchanges"
            remedy = (
                f"Add one, such as `filter: partner = '{next(iter(settings.partners))}'`, or `filter: true` for all."
            )
            yield Problem("port-needs-filter", message, remedy, file.place("ports", name))


def _variants(settings: WorkspaceSettings, maps: Mapping[str, Map]) -> Iterator[Problem]:
    for each in maps.values():
        for partner, variant in each.variants.items():
            if partner not in settings.partners:
                yield unknown_name("partner", partner, settings.partners, variant.place)
