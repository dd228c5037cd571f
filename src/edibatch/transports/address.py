"""A port's `to`, an inbox's `from` or a webhook, taken apart so that its secrets stay out of messages."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from edibatch.core.problems import suggestion

_TRANSPORTS = {"sftp": "sftp", "s3": "s3", "https": "http", "http": "http", "as2+https": "as2", "as2+http": "as2"}
WEB = ("https", "http")


@dataclass(frozen=True, slots=True)
class Address:
    transport: str
    """folder, sftp, s3, http or as2."""
    label: str
    """Without user, password or query. Fit for messages and the ledger."""
    path: str
    host: str = ""
    port: int | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    url: str = field(default="", repr=False)
    """What an HTTP client is given: with the query, but without user and password."""


def parse_address(text: str, schemes: Collection[str] = tuple(_TRANSPORTS), *, folder: bool = True) -> Address:
    """Raises ValueError with a sentence that quotes nothing but the scheme."""
    text = text.strip()
    if not text or re.search(r"[\x00-\x1f]", text):
        raise ValueError("it is empty or holds a control character. In double quotes, YAML reads \\ as an escape")
    # One letter before the colon is a Windows drive.
    scheme = match[1].lower() if (match := re.match(r"([A-Za-z][\w+.-]+):[/\\]", text)) else None
    if scheme is None and folder:
        return Address("folder", text, text)
    if scheme not in schemes:
        known = [f"{name}://" for name in schemes]
        raise ValueError(f"it must begin with one of {', '.join(known)}. {suggestion(f'{scheme}://', known)}")
    try:
        parts = urlsplit(text)
        port = parts.port
        web = _TRANSPORTS[parts.scheme] in ("http", "as2")
        # A bare / ? or # in a password ends the host early, and would put the rest of it in the path.
        cut_short = "@" in parts.path and ":" in parts.netloc
        if not parts.hostname or parts.fragment or cut_short or (parts.query and not web):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"it is not of the form {scheme}://user@host:port/path. In a password or path, write / ? # @ as "
            "%2F %3F %23 %40"
        ) from None
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2])
    return Address(
        transport=_TRANSPORTS[parts.scheme],
        label=f"{bare.scheme}://{bare.netloc}{bare.path}",
        path=unquote(parts.path),
        host=parts.hostname,
        port=port,
        user=unquote(parts.username) if parts.username else None,
        password=unquote(parts.password) if parts.password else None,
        url=bare.geturl().removeprefix("as2+"),
    )
