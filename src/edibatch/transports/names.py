"""File names: those under which a port delivers, and those that an inbox leaves alone."""

from __future__ import annotations

import re
from datetime import datetime
from string import Formatter

from edibatch.core.problems import suggestion

DEFAULT_NAME = "{partner}-{control_number}.edi"

UNFINISHED = re.compile(
    r"^(\.|~\$)|\.(tmp|part|partial|filepart|crdownload)$|^(thumbs\.db|desktop\.ini)$", re.IGNORECASE
)
"""The names of files that an inbox leaves alone: hidden, temporary, or still being copied."""

BIZTALK_MACROS = {
    "messageid": "{partner}-{control_number}",
    "sourcefilename": "{batch}-{control_number}",
    **dict.fromkeys(["datetime", "datetime.tz", "datetime_bts2000"], "{timestamp}-{control_number}"),
    **dict.fromkeys(["time", "time.tz"], "{time}-{control_number}"),
    **dict.fromkeys(["destinationparty", "destinationpartyid"], "{partner}"),
    **dict.fromkeys(["destinationpartyqualifier", "sourceparty", "sourcepartyid", "sourcepartyqualifier"], ""),
}
"""In small letters, each with the placeholders that come nearest to it. Empty where its value is a constant."""

_TIMES = {"date": "%Y%m%d", "time": "%H%M%S", "timestamp": "%Y%m%d%H%M%S"}
_WIDTHS = {"partner": 60, "batch": 60, "control_number": 20, "standard": 7, "date": 8, "time": 6, "timestamp": 14}
"""The most bytes that each placeholder takes."""
_LONGEST = 250
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]')
_HIDDEN_OR_TRIMMED = re.compile(r"^[. ]|[. ]$")
_DEVICE = re.compile(r"(?=(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\.|$))", re.IGNORECASE)


def refuse_macros(text: str, *, is_url: bool = False) -> None:
    """Raises ValueError for a %Macro%, which would be taken as plain text, and says what to write for it."""
    for name in re.findall(r"%([A-Za-z_][\w.]+)(?=%)", text):
        if name.lower() in BIZTALK_MACROS:
            equivalent = BIZTALK_MACROS[name.lower()]
            remedy = f"In the port's `name`, write {equivalent}" if equivalent else "Write its value instead"
            if equivalent == "{partner}":
                remedy = "Write {partner}"
            raise ValueError(f"%{name}% is a BizTalk macro, which is not filled in here. {remedy}")
        if not (is_url and re.match("[0-9A-Fa-f]{2}", name)):  # As in caf%C3%A9.
            raise ValueError(f"%{name}% is not filled in here. For an environment variable, write ${{{name}}}")


def check_template(template: str) -> str:
    refuse_macros(template)
    try:
        parts = list(Formatter().parse(template))
    except ValueError:
        raise ValueError(f'a brace in "{template}" has no partner') from None
    used = [name for _, name, _, _ in parts if name is not None]
    for text, name, form, conversion in parts:
        if forbidden := _FORBIDDEN.search(text):
            raise ValueError(f"a file name cannot hold {forbidden[0]!r}. A folder belongs in `to`")
        if name is not None and name not in _WIDTHS:
            raise ValueError(f"{{{name}}} is not a placeholder. {suggestion(name, _WIDTHS)}")
        if conversion or (form and not (name == "control_number" and re.fullmatch(r"0([1-9]|1\d)", form))):
            raise ValueError("the only format is a width for the number, as in {control_number:09}")
    # A fixed name is a mailbox, which the partner empties. A time only looks as if it made names differ.
    if "control_number" not in used and _TIMES.keys() & used:
        raise ValueError("it needs {control_number}, or two interchanges could get the same name")
    if sum(len(text.encode()) for text, *_ in parts) + sum(_WIDTHS[name] for name in used) > _LONGEST:
        raise ValueError(f"it could make names longer than {_LONGEST} bytes")
    return template


def file_name(template: str, values: dict[str, str], now: datetime, *, test: bool) -> str:
    """One name that is allowed, and not hidden, on every system."""
    name = extension = ""
    for text, placeholder, width, _ in Formatter().parse(template):
        name += text
        if placeholder is None:
            extension = text[text.rindex(".") :] if "." in text else ""
            continue
        value = now.strftime(_TIMES[placeholder]) if placeholder in _TIMES else values[placeholder]
        name += value.encode()[: _WIDTHS[placeholder]].decode(errors="ignore").rjust(int(width or 0), "0")
    if test:
        name = f"{name.removesuffix(extension)}-test{extension}"
    return safe_name(name)


def safe_name(name: str) -> str:
    """The name with `_` for whatever would make it a path, hidden, or forbidden on Windows."""
    name = _HIDDEN_OR_TRIMMED.sub("_", _FORBIDDEN.sub("_", name))
    return f"_{name}" if _DEVICE.match(name) else name
