"""The protocol settings of a one-way agreement, and which of them nothing has used."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from edibatch.migrating.importers.agreements.model import Values, canonical, scalar_text

_OF_NO_CONSEQUENCE = re.compile(
    # How BizTalk stores an agreement, and what it asks only of documents that it receives.
    r"id|version|rowversion|protocolname|settingsname|.*reference|targetnamespace.*|masksecurityinfo"
    r"|enabledefaultgroupheaders|usedotasdecimalseparator|createemptyxmltags.*|convertimplieddecimal|internaltrailing.*"
    r"|checkduplicate.*|interchangeduplicatesvalidity|interchangecontrolnumbervalidity.*|acknowledgmentcontrolnumber.*"
    r"|batch.*acks?|.*ackversion|routeack.*|sendsynchronousack|.*loopforvalid.*|generatepatak901|schema(overrides|references)"
)
_AS_WE_DO = {
    "tsapplynewid": ("true",),
    "validateeditypes": ("true",),
    "validatecharacterset": ("true",),
    "enforcecharacterset": ("true",),
    "trailingseparatorpolicy": ("0", "notallowed"),
    "messagefiltertype": ("1", "exclude"),
}
"""The values that say what edibatch does in any case. For any other setting, that is `false`."""
_SECRET = re.compile("password|authorizationvalue|securityvalue")


class ProtocolSettings:
    """Bindings have these side by side, and the JSON forms sort them into sections, which do not count."""

    def __init__(self, values: Values) -> None:
        self._settings: dict[str, tuple[str, object]] = {}
        self._used: set[str] = set()
        self._gather(values)

    def _gather(self, values: Values) -> None:
        for name, value in values:
            if isinstance(value, dict) and not name.lower().endswith("reference"):
                self._gather(Values(value))
            else:
                self._settings[canonical(name)] = name, value

    def text(self, *names: str) -> str:
        """The first of these settings that has a value."""
        self._used.update(map(canonical, names))
        texts = (scalar_text(self._settings.get(canonical(name), ("", None))[1]) for name in names)
        return next(filter(None, texts), "")

    def flag(self, *names: str) -> bool:
        """Whether any of these settings is true."""
        return "true" in [self.text(name).lower() for name in names]

    def character(self, name: str) -> str:
        """Given as itself, or by its code."""
        text = self.text(name)
        if not (text.isdecimal() and len(text) < 6):
            return text
        return chr(int(text)) if int(text) else ""

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """Given by its name or, in bindings, its index. Anything else is returned as it is, to be refused later."""
        text = self.text(name)
        if text.isdecimal() and len(text) < 3 and int(text) < len(choices):
            return choices[int(text)]
        known = (choice for choice in choices if choice.lower() == text.lower())
        return next(known, "" if text.lower() == "notspecified" else text)

    def each(self, name: str) -> list[ProtocolSettings]:
        self._used.add(canonical(name))
        items = self._settings.get(canonical(name), ("", None))[1]
        return [ProtocolSettings(Values(item)) for item in items] if isinstance(items, list) else []

    def unused(self) -> Iterator[str]:
        """Those that made a difference in BizTalk and make none here, as `PreserveInterchange = true`."""
        for key, (name, value) in self._settings.items():
            text = scalar_text(value)
            if key in self._used or _OF_NO_CONSEQUENCE.fullmatch(key):
                continue
            if isinstance(value, list) and value:
                yield f"{name} ({len(value)} of them)"
            elif text and text.lower() not in _AS_WE_DO.get(key, ("false",)):
                yield name if _SECRET.search(key) else f"{name} = {text}"
