"""Environments such as test and prod, and the rule that no two of them share a ledger, an inbox or a destination."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from edibatch.config.layers import FILE, environment_file, merge_files, text_at
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.core.yamlfile import YamlFile
from edibatch.core.yamlnodes import Node

LEDGER_FOLDER = ".edibatch"

_DEFAULT_PORTS = {"postgresql": 5432, "sftp": 22, "ftp": 21, "ftps": 21, "http": 80, "https": 443}


class _Use(NamedTuple):
    """The store, an inbox or a port."""

    what: str
    key: str
    place: str
    location: Hashable


def names(root: Path) -> list[str]:
    """The environments that the workspace has a file for."""
    found = (re.fullmatch(r"edibatch\.([\w-]+)\.yaml", path.name) for path in root.glob("edibatch.*.yaml"))
    return sorted(match[1] for match in found if match)


def require(root: Path, environment: str) -> None:
    if environment not in (known := names(root)):
        message = f"there is no {environment_file(environment)} for the environment {environment}"
        raise ConfigError(Problem("unknown-environment", message, suggestion(environment, known)))


def id_file(environment: str | None) -> str:
    return f"ledger.{environment}.id" if environment else "ledger.id"


def embedded_store(environment: str | None) -> str:
    """The ledger of a workspace that sets no `store`."""
    return f"sqlite:///{LEDGER_FOLDER}/ledger{f'.{environment}' if environment else ''}.db"


def written_store(root: Path, environment: str | None) -> str:
    """The ledger's URL, from its own line alone, for when the rest of the file cannot be read."""
    for name in (environment_file(environment), FILE) if environment else (FILE,):
        with suppress(OSError):
            if line := re.search(r"^store:.*", (root / name).read_text("utf-8-sig", "replace"), re.MULTILINE):
                return str(YamlFile(line[0], name).data["store"] or embedded_store(environment))
    return embedded_store(environment)


def downloads_folder(environment: str | None) -> str:
    """Where each remote inbox keeps what has arrived until the ledger has it."""
    return f"{LEDGER_FOLDER}/inboxes{f'.{environment}' if environment else ''}"


def find_sharing(root: Path, environment: str, settings: Node) -> Iterator[Problem]:
    """What this environment shares with the plain workspace or with another environment."""
    taken: dict[Hashable, str] = {}
    for other in (None, *names(root)):
        if other != environment:
            with suppress(ConfigError):  # One that cannot be read cannot run either.
                for use in _uses(root, other, merge_files(root, other)):
                    owner = f"the environment {other}" if other else "the plain workspace"
                    taken.setdefault(use.location, f"{use.what} of {owner}")
    for use in _uses(root, environment, settings):
        if use.location in taken:
            message = f"{use.what} of the environment {environment} is in the same place as {taken[use.location]}"
            remedy = f"Give it a `{use.key}` of its own in {environment_file(environment)}."
            yield Problem("shared-environment", message, remedy, use.place)


def location(root: Path, address: str) -> str:
    """A folder or URL in a form that is the same however it is spelled. It holds no password."""
    if (address := address.strip()) == "as2":
        return address
    if not re.match(r"[A-Za-z][\w+.-]+://", address):
        return os.path.normcase(os.path.realpath(root / address))
    try:
        parts = urlsplit(address)
        scheme = re.sub(r"^as2\+|\+\w+$", "", parts.scheme)
        scheme = "postgresql" if scheme == "postgres" else scheme
        port = parts.port or _DEFAULT_PORTS.get(scheme)
    except ValueError:  # A variable that is not set here stands where the port should.
        return re.sub(r"://.*@|\?.*", "", address)
    if scheme == "sqlite":
        return location(root, parts.path[1:])
    host = "localhost" if parts.hostname in ("127.0.0.1", "::1") else parts.hostname
    # On a file server each user may have a folder tree of their own. In a database each schema holds a ledger.
    user = f"{parts.username}@" if parts.username and scheme in ("sftp", "ftp", "ftps") else ""
    query = parse_qs(parts.query)
    schema = "".join(query.get("host", []) + query.get("options", [])) if scheme == "postgresql" else ""
    return f"{scheme}://{user}{host}:{port}{unquote(parts.path).rstrip('/')} {schema}".strip()


def _uses(root: Path, environment: str | None, settings: Node) -> Iterator[_Use]:
    """Yields where an environment keeps and sends things. It reads text, since another's variables are seldom set."""
    store = text_at(settings, "store") or embedded_store(environment)
    yield _Use("the store", "store", settings.entries.get("store", settings).line.place, location(root, store))
    for section, kind, key in (("inboxes", "inbox", "from"), ("ports", "port", "to")):
        for name, entry in settings.entries.get(section, Node({}, settings.line)).entries.items():
            if address := text_at(entry, key):
                # One server may keep test and production apart by login, AS2 name or query.
                account = [
                    text_at(entry, "as2", "sender"),
                    text_at(entry, "as2", "receiver"),
                    text_at(entry, "s3", "endpoint"),
                ]
                if re.match(r"(as2\+)?http", address):
                    account.append(address.partition("?")[2])
                if (user := text_at(entry, "user")) and re.match(r"s?ftps?://[^@]*$", address):
                    address = address.replace("://", f"://{user}@", 1)
                place = entry.entries[key].line.place
                yield _Use(f"{kind} {name}", key, place, (location(root, address), *filter(None, account)))
