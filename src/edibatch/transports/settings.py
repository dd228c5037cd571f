"""The keys that every port and every inbox has. Each transport subclasses these models to add its own."""

from __future__ import annotations

import re
from abc import abstractmethod
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, ClassVar, Literal, NamedTuple, Self
from urllib.parse import quote

from pydantic import AfterValidator, Field, field_validator, model_validator

from edibatch.core.problems import Problem
from edibatch.core.settings import Duration, OneOrMany, Settings
from edibatch.transports import names
from edibatch.transports.address import Address, parse_address
from edibatch.transports.credentials import Wait
from edibatch.transports.protocol import EarlierDestinations, Folder, InboxMemory, Port

EXPIRY_WARNING = timedelta(days=30)
PARTNER = "{partner}"


class CertificateInUse(NamedTuple):
    file: str
    role: str
    """`ours` or `theirs`."""
    subject: str
    expires_at: datetime


class Extra(NamedTuple):
    """An optional part of the installation, and the modules that it brings."""

    name: str = ""
    modules: tuple[str, ...] = ()

    def missing(self) -> list[Problem]:
        absent = [module for module in self.modules if find_spec(module) is None]
        if not absent:
            return []
        message = f"{self.name.upper()} needs {' and '.join(absent)}"
        return [Problem("missing-extra", message, f'Install it with: pip install "edibatch[{self.name}]"')]


class TransportSettings(Settings):
    transport: ClassVar[str]
    """How messages name the transport."""
    schemes: ClassVar[tuple[str, ...]]
    """The URL schemes that select it."""
    extra: ClassVar[Extra] = Extra()

    @classmethod
    def parse(cls, text: str) -> Address:
        """Takes `to` or `from` apart, or raises ValueError."""
        return parse_address(text)

    @property
    @abstractmethod
    def address(self) -> Address: ...

    def check(self, root: Path) -> list[Problem]:
        """What would stop every transfer, found without connecting. The caller adds the place."""
        return self.extra.missing() or self.check_files(root)

    def check_files(self, root: Path) -> list[Problem]:
        """What is wrong with the key, certificate and password files that the settings name."""
        return []

    def certificates(self, root: Path) -> list[CertificateInUse]:
        """Those that are exchanged with the partner. None if any cannot be read, which `check` reports."""
        return []

    def warnings(self, root: Path, now: datetime) -> list[Problem]:
        """What does not stop transfers yet: the certificates that have expired, or soon will."""
        found = []
        for each in self.certificates(root):
            if each.expires_at - now < EXPIRY_WARNING:
                verb = "expires" if each.expires_at > now else "expired"
                message = f"the certificate {each.file} {verb} on {each.expires_at:%Y-%m-%d}"
                found.append(Problem("certificate-expiring", message, "Exchange a new one with the partner."))
        return found


class PortSettings(TransportSettings):
    partners_together: ClassVar[int] = 1
    """How many partners' files may be sent in one group. A server may be slow for one partner alone."""

    filter: str | None = None
    """SQL over partner, batch, standard and test. Every port whose filter matches delivers."""
    to: str = Field(repr=False)
    """A folder, or a URL that begins with sftp://, ftps://, s3://, https:// or as2+https://. It may hold {partner}."""
    name: Annotated[str, AfterValidator(names.check_template)] = names.DEFAULT_NAME
    """The file name, with {control_number} and any of {partner} {batch} {standard} {date} {time} {timestamp}."""
    retry_after: Wait = timedelta(seconds=5)
    """How long `serve` waits after a first failure. Each further failure doubles it."""
    retry_max: Wait = timedelta(minutes=10)
    """The longest wait between attempts."""
    map: str | None = None
    """An inbound map. The port then carries that map's rows, and no interchanges."""
    format: Literal["csv", "csv-verbatim", "jsonl", "biztalk-xml"] | None = None
    """The form of the rows. The default is csv."""
    test: bool = False
    """Takes the rows of test documents, and of no others."""

    @model_validator(mode="after")
    def _row_keys_agree(self) -> Self:
        if not self.map and (stray := sorted({"format", "test"} & self.model_fields_set)):
            raise ValueError(f"`{stray[0]}` is for a port that carries rows, which has `map`. Others have `filter`")
        if self.map and self.name != names.DEFAULT_NAME:
            raise ValueError("files of rows are named for their tables, as orders-1.csv, so the port takes no `name`")
        return self

    @property
    def row_format(self) -> str:
        return self.format or "csv"

    @field_validator("to")
    @classmethod
    def _is_an_address(cls, to: str) -> str:
        _check_placeholders(cls.parse(to), allowed=[PARTNER])
        return to

    @property
    def address(self) -> Address:
        return self.parse(self.to)

    @property
    def destination(self) -> str:
        """`to` without its secrets. Two ports with one destination deliver to the same place."""
        return self.address.label

    @property
    def is_per_partner(self) -> bool:
        return PARTNER in self.to and PARTNER in self.destination

    def for_partner(self, partner: str) -> Self:
        """These settings with the partner's name in `to`, as one folder's name."""
        if not self.is_per_partner:
            return self
        name = names.safe_name(partner)
        return self.model_copy(update={"to": self.to.replace(PARTNER, quote(name) if self.address.scheme else name)})

    def leads_to(self, destination: str) -> bool:
        """Whether that is this port's destination, for any partner."""
        pattern = r"[^/\\]+".join(map(re.escape, self.destination.split(PARTNER)))
        return re.fullmatch(pattern, destination) is not None

    def file_name(
        self, *, partner: str, batch: str, control_number: str, test: bool, standard: str, now: datetime
    ) -> str:
        values = {"partner": partner, "batch": batch, "control_number": control_number, "standard": standard}
        return names.file_name(self.name, values, now, test=test)

    def is_in_workspace(self, root: Path) -> bool:
        """Whether it writes to a folder of the workspace, which cannot be slow or away as a server or share can."""
        return False

    @abstractmethod
    def open(self, root: Path, earlier_destinations: EarlierDestinations) -> Port:
        """Connects to nothing yet."""


class InboxSettings(TransportSettings):
    is_remote: ClassVar[bool] = False
    """Whether listing it needs a connection, so that `serve` does it only every `poll`."""

    folder: str = Field(alias="from", repr=False)
    """A folder, an sftp:// or ftps:// URL, or `as2`."""
    source: str | None = None
    """The source that each dropped file stands for. Without one, files are EDI or BizTalk XML."""
    transform: str | None = None
    """A BizTalk map's compiled XSLT, or its .btm.cs, to run on each dropped file."""
    flat_file: str | None = None
    """The BizTalk schema (XSD) that parses each dropped file for `transform`. Without one, files are XML."""
    functions: str | None = None
    """A Python file whose functions stand in for the C# functions of `transform`."""
    then_release: OneOrMany[str] = ()
    """Batches to trigger once all of a file's documents are stored."""
    properties: dict[str, str] = Field(default_factory=dict)
    """Properties, as plain text, for every document that comes through here."""
    partners: OneOrMany[str] = ()
    """Takes only what these partners send us. A document that claims another sender is suspended."""
    forward: bool = False
    """Sends its documents on, even those that a partner has addressed to us."""
    settle: Duration | None = None
    """In place of the workspace's `settle`."""

    @field_validator("folder")
    @classmethod
    def _is_an_address(cls, folder: str) -> str:
        _check_placeholders(cls.parse(folder), allowed=[])
        return folder

    @model_validator(mode="after")
    def _partners_send_nothing_on(self) -> Self:
        for key in ("forward", "source", "transform", "then_release"):
            if self.partners and getattr(self, key):
                raise ValueError(f"an inbox with `partners` takes only their EDI to us, so it has no `{key}`")
        return self

    @model_validator(mode="after")
    def _transform_keys_agree(self) -> Self:
        if self.transform and self.source:
            raise ValueError("a file is either rows for `source` or the input of `transform`, so give only one")
        if not self.transform and (self.flat_file or self.functions):
            raise ValueError("`flat_file` and `functions` need `transform`. For rows, put `flat_file` on the source")
        return self

    @property
    def address(self) -> Address:
        return self.parse(self.folder)

    @abstractmethod
    def open(self, root: Path, memory: InboxMemory) -> AbstractContextManager[Folder]:
        """The inbox's files, for one pass. Every fault is an InputError."""


def _check_placeholders(address: Address, allowed: list[str]) -> None:
    """Refuses what looks as if it would be filled in, and would become a folder of that very name."""
    names.refuse_macros(address.label, is_url=bool(address.scheme))
    for placeholder in re.findall(r"\{\s*[A-Za-z_]+(?::\d+)?\s*\}", address.label):
        if placeholder not in allowed:
            remedy = f"Only {PARTNER} is. The others belong in `name`" if allowed else "Give each partner an inbox"
            raise ValueError(f"{placeholder} is not filled in here. {remedy}")
    if "{" in address.host:
        raise ValueError(f"{PARTNER} may stand in the path, but not in the host")
