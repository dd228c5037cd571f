"""A port's `to`, an inbox's `from` or a webhook, taken apart so that its secrets stay out of messages."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from edibatch.core.problems import suggestion

_EQUIVALENTS = {
    "file": "For a folder, write its path alone, as in C:\\edi\\out or /srv/edi/out.",
    "as2": "An AS2 port's URL begins with as2+https://, and an AS2 inbox has `from: as2`.",
    **dict.fromkeys(["smb", "cifs"], "For a share, write \\\\server\\share, or the folder that it is mounted on."),
    **dict.fromkeys(["ssh", "scp"], "Write sftp://user@host/folder."),
    **dict.fromkeys(["ftpes", "ftp+tls"], "Write ftps://, which asks for TLS after connecting."),
    **dict.fromkeys(["mailto", "smtp", "pop3", "imap"], "There is no mail transport. Use a folder and a mail program."),
}


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    """Empty for a folder."""
    label: str
    """Without user, password or query. Fit for messages and the ledger."""
    path: str
    host: str = ""
    port: int | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    url: str = field(default="", repr=False)
    """What an HTTP client is given: with the query, but without user and password."""


def scheme_of(text: str) -> str:
    """The URL's scheme, or the empty text for a folder. One letter before the colon is a Windows drive."""
    match = re.match(r"\s*([A-Za-z][\w+.-]+):", text)
    return match[1].lower() if match else ""


def require_scheme(text: str, schemes: Collection[str]) -> str:
    """The scheme, if it is one of these. Raises ValueError otherwise."""
    scheme = scheme_of(text)
    if scheme not in schemes:
        known = [f"{name}://" for name in schemes if name]
        equivalent = _EQUIVALENTS.get(scheme) if "" in schemes else None
        remedy = equivalent or suggestion(f"{scheme}://", known)
        raise ValueError(
            f"it must {'be a folder, or ' * ('' in schemes)}begin with one of {', '.join(known)}. {remedy}"
        )
    return scheme


def parse_address(text: str) -> Address:
    """Raises ValueError with a sentence that quotes nothing but the scheme."""
    text = text.strip()
    if not text or re.search(r"[\x00-\x1f]", text):
        raise ValueError("it is empty or holds a control character. In double quotes, YAML reads \\ as an escape")
    scheme = scheme_of(text)
    if not scheme:
        if re.match(r"[^/\\:]+@[^/\\:]+:", text):
            raise ValueError("for a folder on a server, write sftp://user@host/folder")
        return Address("", text, text)
    carrier = scheme.rpartition("+")[2]  # The https of as2+https.
    try:
        parts = urlsplit(text)
        port = parts.port
        # A bare / ? or # in a password ends the host early, and would put the rest of it in the path.
        cut_short = "@" in parts.path and ":" in parts.netloc
        if not parts.hostname or parts.fragment or cut_short or (parts.query and carrier not in ("http", "https")):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"it is not of the form {scheme}://user@host:port/path. In a password or path, write / ? # @ as "
            "%2F %3F %23 %40"
        ) from None
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2])
    return Address(
        scheme=scheme,
        label=f"{scheme}://{bare.netloc}{bare.path}",
        path=unquote(parts.path),
        host=parts.hostname,
        port=port,
        user=unquote(parts.username) if parts.username else None,
        password=unquote(parts.password) if parts.password else None,
        url=bare._replace(scheme=carrier).geturl(),
    )
