"""Opens an SSH connection: the credentials, the algorithms, and the check of the server's host key."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import asyncssh
from asyncssh.encryption import get_default_encryption_algs, get_encryption_algs
from asyncssh.kex import get_default_kex_algs, get_kex_algs
from asyncssh.mac import get_default_mac_algs, get_mac_algs
from asyncssh.public_key import get_default_certificate_algs, get_default_public_key_algs, get_public_key_algs

from edibatch.core.problems import Problem, suggestion
from edibatch.transports.credentials import locate, read_secret
from edibatch.transports.file_server.protocol import Disconnected, login_refused
from edibatch.transports.protocol import one_line
from edibatch.transports.sftp import SftpLogin

_FAST_CIPHERS = ["aes256-gcm@openssh.com", "aes128-gcm@openssh.com"]
_ALGORITHMS = {
    "kex_algs": (get_kex_algs, get_default_kex_algs),
    "encryption_algs": (get_encryption_algs, get_default_encryption_algs),
    "mac_algs": (get_mac_algs, get_default_mac_algs),
    "server_host_key_algs": (get_public_key_algs, get_default_public_key_algs),
}
"""For each of asyncssh's options: all the algorithms that it has, and those that it offers by default."""

_trusted_types: dict[tuple[str, tuple[str, ...]], list[str]] = {}
"""By server and `host_key`, the algorithms of the key that matched, so that the search for it is made once."""


class _HostKeyCheck(asyncssh.SSHClient):
    """Accepts a key that is not among the known ones if its fingerprint is trusted, and notes each one offered."""

    def __init__(self, fingerprints: Collection[str]) -> None:
        self._fingerprints = fingerprints
        self.offered: list[asyncssh.SSHKey] = []

    def validate_host_public_key(self, host: str, addr: str, port: int, key: asyncssh.SSHKey) -> bool:
        self.offered.append(key)
        return key.get_fingerprint("sha256") in self._fingerprints


def check_login(login: SftpLogin, root: Path) -> list[Problem]:
    try:
        _credentials(login, root)
        _algorithms(login)
    except Disconnected as error:
        return [error.problem]
    return []


async def connect(login: SftpLogin, root: Path) -> asyncssh.SSHClientConnection:
    """Raises Disconnected where the fault is in the settings, and asyncssh's or the system's error otherwise."""
    address = login.address
    options, fingerprints = _credentials(login, root)
    check = _HostKeyCheck(fingerprints)
    options |= _algorithms(login)
    options |= {"client_factory": lambda: check, "config": None, "gss_host": None, "x509_trusted_certs": None}
    try:
        return await _connect_with_trusted_key(login, options, check, search=bool(fingerprints))
    except (asyncssh.HostKeyNotVerifiable, asyncssh.KeyExchangeFailed) as error:
        if check.offered or isinstance(error, asyncssh.HostKeyNotVerifiable):
            raise Disconnected(_untrusted(address.label, check.offered)) from None
        raise Disconnected(_no_common_algorithm(address.label, error.reason)) from None
    except asyncssh.PermissionDenied:
        raise login_refused(address.label) from None
    except ValueError:  # Its text would quote the character of the password that it objects to.
        message = "the user, the password or one of the user's own keys is in a form that SSH does not allow"
        raise Disconnected(Problem("bad-key", message)) from None


async def _connect_with_trusted_key(
    login: SftpLogin, options: dict[str, Any], check: _HostKeyCheck, *, search: bool
) -> asyncssh.SSHClientConnection:
    """A server shows one of its keys to each connection, and a fingerprint does not say which type to ask for.

    So with `search`, a key that does not match is followed by a connection that asks for the other types.
    """
    address = login.address
    server = (f"{address.host}:{address.port}", login.host_key)
    likely = _trusted_types.get(server, [])
    types = sorted(options.pop("server_host_key_algs"), key=lambda name: name not in likely)
    while True:
        seen = len(check.offered)
        try:
            connection = await asyncssh.connect(address.host, address.port or 22, server_host_key_algs=types, **options)
        except asyncssh.HostKeyNotVerifiable:
            if not search or len(check.offered) == seen:
                raise
            remaining = [name for name in types if name not in _algorithms_of(check.offered[-1])]
            if not remaining or remaining == types:
                raise
            types = remaining
        else:
            if check.offered:
                _trusted_types[server] = _algorithms_of(check.offered[-1])
            return connection


def _algorithms_of(key: asyncssh.SSHKey) -> list[str]:
    return [name.decode() for name in key.sig_algorithms]


def _credentials(login: SftpLogin, root: Path) -> tuple[dict[str, Any], set[str]]:
    """asyncssh's options, and the trusted fingerprints.

    Given a password or key, only that is tried. Given neither, the user's own keys and agent are.
    """
    options: dict[str, Any] = {"username": login.account}
    fingerprints = {text.rstrip("=") for text in login.host_key if text.startswith("SHA256:")}
    reading = "password_file"
    try:
        if password := login.read_password(root) or login.address.password:
            options |= {"password": password, "client_keys": None}
        reading = "key_file"
        if login.key_file:
            key = asyncssh.read_private_key(locate(root, login.key_file), read_secret(login.key_passphrase))
            options |= {"client_keys": [key], "agent_path": None}
        reading = "host_key"
        keys = [_public_key(text) for text in login.host_key if not text.startswith("SHA256:")]
        if fingerprints:  # Given whole keys, asyncssh would ask the server only for their types.
            fingerprints |= {key.get_fingerprint("sha256") for key in keys}
            keys = []
        reading = "known_hosts"
        if login.known_hosts:
            options["known_hosts"] = asyncssh.read_known_hosts(str(locate(root, login.known_hosts)))
        elif login.host_key:
            options["known_hosts"] = (keys, [], [])
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not in a known form"
        if isinstance(error, asyncssh.KeyImportError | asyncssh.KeyEncryptionError):
            cause = str(error)
        raise Disconnected(Problem("bad-key", f"`{reading}` cannot be used: {cause}")) from None
    return options, fingerprints


def _public_key(line: str) -> asyncssh.SSHKey:
    """A line from ssh-keyscan begins with the host."""
    words = line.split()
    return asyncssh.import_public_key(" ".join(words if words[1].startswith("AAAA") else words[1:]))


def _algorithms(login: SftpLogin) -> dict[str, list[str]]:
    """asyncssh's options: its default algorithms, and after them the older ones that the settings allow."""
    options, known = {}, set()
    for option, (every, default) in _ALGORITHMS.items():
        known |= (names := {name.decode() for name in every()})
        options[option] = [name.decode() for name in default()] + [name for name in login.algorithms if name in names]
    for name in login.algorithms:
        if name not in known:
            raise Disconnected(Problem("bad-setting", f'"{name}" is not an SSH algorithm', suggestion(name, known)))
    options["server_host_key_algs"][:0] = [name.decode() for name in get_default_certificate_algs()]
    options["encryption_algs"][:0] = _FAST_CIPHERS
    return options


def _untrusted(label: str, offered: Collection[asyncssh.SSHKey]) -> Problem:
    shown = " or ".join(f"{key.get_fingerprint('sha256')} ({key.get_algorithm()})" for key in offered)
    remedy = "Have the partner confirm the fingerprint, and then give it as `host_key`."
    return Problem("host-key", f"the host key of {label} is not trusted: it is {shown or 'of another type'}", remedy)


def _no_common_algorithm(label: str, reason: str) -> Problem:
    """asyncssh's reason lists our algorithms first, which would push the server's out of the message."""
    message = (
        f"{label} has no algorithm in common with us: {one_line(re.sub(', sent .* and received', '. It has', reason))}"
    )
    remedy = "Ask the partner to update the server. Until then, list one that it has under `algorithms`."
    return Problem("old-algorithms", message, remedy)
