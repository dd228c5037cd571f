"""What `serve` knows of each map and inbox between two readings, and how it looks at their local files."""

from __future__ import annotations

import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from edibatch.config import Configuration
from edibatch.core.file_version import file_version
from edibatch.core.problems import LedgerError
from edibatch.data.sources.files import is_pattern
from edibatch.data.sources.received import ReceivedSources
from edibatch.outbound.delivery.workers import Workers
from edibatch.outbound.intake.file_stability import FileStability
from edibatch.transports.filing import FAILED

_SCAN_SECONDS = 0.2

Subject = tuple[str, str]
"""The kind and name of a map or an inbox, as its incidents have them."""


@dataclass(eq=False)
class Watch:
    """The state of one map or inbox."""

    subject: Subject
    scan: Callable[[], Hashable]
    """Quickly tells the state of its local files, which is empty if it has none."""
    share: str
    """Where those files are, if outside the workspace. A share that is away can make even a scan hang."""
    queue: str
    """Readings in one queue take turns on a few threads."""
    stability: FileStability = field(default_factory=FileStability)
    read: Hashable = None
    """What `scan` gave before the last whole reading."""
    poll_at: float = -math.inf
    failing: bool = False
    stale_since: float | None = field(default_factory=time.monotonic)
    """Since when the ledger may be behind its files. None while it is known not to be."""


class FileScanner:
    """Scans each share on a thread of its own."""

    def __init__(self) -> None:
        self._workers: Workers[dict[Watch, Hashable]] = Workers()
        self._under_way: dict[str, tuple[float, Future[dict[Watch, Hashable]]]] = {}

    def states(self, watches: Iterable[Watch]) -> dict[Watch, Hashable]:
        """Scans each watch's files. Those on a share that does not answer at once come with a later call."""
        by_share = defaultdict(list)
        for watch in watches:
            by_share[watch.share].append(watch)
        found = _scan(by_share.pop("", []))
        started = []
        for share in by_share.keys() - self._under_way.keys():
            started.append(self._workers.submit(share, 1, partial(_scan, by_share[share])))
            self._under_way[share] = time.monotonic(), started[-1]
        wait(started, _SCAN_SECONDS)
        for share in [share for share, (_, scan) in self._under_way.items() if scan.done()]:
            states = self._under_way.pop(share)[1].result()
            found |= {watch: states[watch] for watch in by_share[share] if watch in states}
        return found

    def asked_at(self, watch: Watch) -> float:
        """When the scan that its share has not answered began."""
        return self._under_way[watch.share][0] if watch.share in self._under_way else math.inf


def watches(configuration: Configuration) -> Iterator[Watch]:
    root, settings = configuration.root, configuration.settings
    for name, inbox in settings.inboxes.items():
        if inbox.is_remote:
            yield Watch(("inbox", name), tuple, "", f"inbox {name}")
        else:
            folder = root / inbox.folder
            yield Watch(("inbox", name), partial(_listing, folder), _share(root, [folder]), f"inbox {name}")
    catalog, sources = configuration.catalog(), settings.sources
    files = {fed: each.file for name, each in sources.items() if each.file for fed in catalog.feeds(name)}
    for name, each in configuration.maps.items():
        names = sorted(each.all_sources)
        own_files = [files[source] for source in names if source in files]
        paths: Callable[[], Sequence[Path | str]] = partial(catalog.paths, names)
        if not any(is_pattern(root, file) for file in own_files):
            paths = list(map(str, paths())).copy
        share = _share(root, [root / file for file in own_files])
        databases = {sources[source].database or "" for source in names if source in sources}
        scan = partial(_versions, paths)
        if configuration.reads_received(each):
            scan = partial(_with_received, scan, configuration.received)
        yield Watch(("map", name), scan, share, "".join([share, *sorted(databases)]))


def _scan(watches: Iterable[Watch]) -> dict[Watch, Hashable]:
    return {watch: watch.scan() for watch in watches}


def _share(root: Path, paths: Iterable[Path]) -> str:
    """The first two folders of each path outside the workspace, as in /mnt/erp."""
    outside = (path for path in map(Path, map(os.path.normpath, paths)) if not path.is_relative_to(root))
    return " ".join(sorted({str(Path(*path.parts[:3])) for path in outside}))


def _versions(paths: Callable[[], Sequence[Path | str]]) -> Hashable:
    return tuple((path, file_version(path)) for path in paths())


def _with_received(scan: Callable[[], Hashable], received: ReceivedSources) -> Hashable:
    """Adds the state of the received rows to a scan. An unreadable ledger is reported by the reading itself."""
    with suppress(LedgerError):
        return scan(), received.stamp()
    return scan(), None


def _listing(folder: Path) -> Hashable:
    """The state of an inbox's folder. It has the names, since a folder's time is too coarse to show every new file."""
    try:
        names = frozenset(os.listdir(folder))  # noqa: PTH208 (names will do)
    except OSError:
        names = frozenset()
    return names, file_version(folder), file_version(folder / FAILED)
