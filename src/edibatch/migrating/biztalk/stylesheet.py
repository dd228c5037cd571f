"""A BizTalk map's compiled XSLT, and the script functions that it calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NoReturn

from lxml import etree

from edibatch.core.problems import ConfigError, Problem

_XSLT = "{http://www.w3.org/1999/XSL/Transform}"
_MICROSOFT = "urn:schemas-microsoft-com:xslt"
_EXSLT = "http://exslt.org/common"
"""It has `node-set`, the one function of Microsoft's that maps use."""
_BUILT_INTO_LXML = "http://exslt.org/"

_ACCESS = etree.XSLTAccessControl(write_file=False, create_dir=False, read_network=False, write_network=False)
"""Reading files is left to `_NoFiles`."""

_MAP_IN_CSHARP = re.compile(r'\b_strMap\s*=\s*@"((?:[^"]|"")*+)"')
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*\?>")
_XPATH_ATTRIBUTES = ("select", "test", "match", "use", "value", "count", "from")
_XPATH_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_CALL = re.compile(r"(?<![\w.:-])([A-Za-z_][\w.-]*):([A-Za-z_][\w.-]*)\s*\(")
_WITH_EXPONENT = re.compile(rb"(?<=>)-?[0-9](?:\.[0-9]+)?e[+-][0-9]{2}(?=<)")
_SCRIPT_COMMENT = re.compile(r"/\*.*?\*/|^\s*//.*?$", re.DOTALL | re.MULTILINE)

Function = Callable[..., str | bool]


@dataclass(frozen=True, slots=True)
class Call:
    """A function that the stylesheet needs from outside."""

    namespace: str
    name: str
    place: str
    signature: str
    """As the map's script declares it. Empty for a function of an external assembly."""

    @property
    def python_name(self) -> str:
        return re.sub("[-.]", "_", self.name)

    @property
    def returns_truth(self) -> bool:
        return bool(re.search(rf"\b(bool|Boolean)\s+{re.escape(self.name)}\b|\bAs Boolean$", self.signature))


class StylesheetError(Exception):
    """The stylesheet failed on one input."""


class _NoFiles(etree.Resolver):
    """lxml asks it for every document but the stylesheet itself, in which maps keep tables for `document('')`."""

    def resolve(self, url: str, _public_id: str, _context: object) -> NoReturn:  # type: ignore[override]
        raise StylesheetError(f"document({url!r}): a map reads no file")


class Stylesheet:
    """Reads no file and reaches no network. Raises ConfigError for text that is no XSLT 1.0."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        if match := _MAP_IN_CSHARP.search(text):
            # Blank lines in place of the C# keep the line numbers true.
            text = "\n" * text.count("\n", 0, match.start(1)) + _DECLARATION.sub("", match[1].replace('""', '"'))
        try:
            self._tree = _parse(_DECLARATION.sub("", text).replace(_MICROSOFT, _EXSLT).encode(), "map")
        except etree.XMLSyntaxError as error:
            raise self._error(f"is neither XSLT nor a .btm.cs file: {error.msg}", error.lineno) from None
        if self._tree.tag not in (f"{_XSLT}stylesheet", f"{_XSLT}transform"):
            remedy = "Give the NAME.btm.cs that a build leaves beside the .btm, or the XSLT that Validate Map writes."
            raise self._error("is neither XSLT nor a .btm.cs file", self._tree.sourceline, remedy)
        for element in self._tree.iter(f"{_XSLT}include", f"{_XSLT}import"):
            remedy = "Copy that file's templates into this one."
            raise self._error(f"includes {element.get('href')}, and a map reads no file", element.sourceline, remedy)
        if self._tree.find(f"{_XSLT}preserve-space") is None:
            # BizTalk drops the input's text that is only white space, so such a field counts as empty.
            etree.SubElement(self._tree, f"{_XSLT}strip-space", elements="*")
        self.calls = self._calls()
        self._functions: Mapping[str, Function] = {}
        extensions: Any = {(call.namespace, call.name): self._extension(call) for call in self.calls}
        try:
            self._xslt = etree.XSLT(self._tree, extensions=extensions, access_control=_ACCESS)
        except etree.XSLTParseError as error:
            line = next((entry.line for entry in error.error_log if entry.line > 0), None)
            raise self._error(f"is not valid XSLT 1.0: {error}", line) from None

    def run(self, source: bytes, functions: Mapping[str, Function]) -> list[bytes]:
        """The XML of each top-level element that it makes. `functions` has one for each of `calls`."""
        self._functions = functions
        try:
            first = self._xslt(_parse(source, "input")).getroot()
        except (etree.XSLTApplyError, etree.XMLSyntaxError) as error:
            lines = [entry.line for entry in self._xslt.error_log if entry.line > 0]
            raise StylesheetError(f"{self.name}{f':{lines[0]}' if lines else ''}: {error}") from None
        if first is None:
            return []
        made = (etree.tostring(each, with_tail=False) for each in (first, *first.itersiblings(etree.Element)))
        return [_without_exponents(each, source) for each in made]

    def expected_roots(self) -> list[str]:
        """The elements at which its templates start, with their namespaces."""
        roots = []
        for template in self._tree.iter(f"{_XSLT}template"):
            if match := re.fullmatch(r"/(?:([\w.-]+):)?([\w.-]+)", template.get("match", "")):
                namespace = template.nsmap.get(match[1]) if match[1] else None
                roots.append(f"{{{namespace}}}{match[2]}" if namespace else match[2])
        return roots

    def _calls(self) -> list[Call]:
        scripts = _SCRIPT_COMMENT.sub("", "\n".join(each.text or "" for each in self._tree.iter(f"{{{_EXSLT}}}script")))
        calls: dict[tuple[str, str], Call] = {}
        for element in self._tree.iter(etree.Element):
            for expression in _expressions(element):
                for prefix, name in _CALL.findall(_XPATH_LITERAL.sub("", expression)):
                    namespace = element.nsmap.get(prefix, "")
                    is_built_in = namespace.startswith(_BUILT_INTO_LXML) and (namespace != _EXSLT or name == "node-set")
                    if not is_built_in and (namespace, name) not in calls:
                        place = f"{self.name}:{element.sourceline}"
                        calls[namespace, name] = Call(namespace, name, place, _signature(name, scripts))
        return list(calls.values())

    def _extension(self, call: Call) -> Callable[..., str | bool]:
        return lambda _context, *arguments: self._functions[call.name](*map(_as_text, arguments))

    def _error(self, message: str, line: int | None, remedy: str = "Correct the file.") -> ConfigError:
        return ConfigError(Problem("bad-transform", message, remedy, f"{self.name}:{line or 1}"))


def _parse(content: bytes, url: str) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    parser.resolvers.add(_NoFiles())
    return etree.fromstring(content, parser, base_url=url)


def _without_exponents(made: bytes, source: bytes) -> bytes:
    """lxml writes a very large or small number with an exponent, as it would `number(Ean)`. BizTalk writes it out."""

    def written_out(match: re.Match[bytes]) -> bytes:
        return match[0] if match[0] in source else format(Decimal(match[0].decode()), "f").encode()

    return _WITH_EXPONENT.sub(written_out, made)


def _expressions(element: etree._Element) -> Iterator[str]:
    for name, value in element.items():
        if str(element.tag).startswith(_XSLT) and name in _XPATH_ATTRIBUTES:
            yield value
        else:
            yield from re.findall(r"\{([^{}]*)\}", value.replace("{{", ""))


def _signature(name: str, scripts: str) -> str:
    """The declaration in C#, Visual Basic or JScript, on one line."""
    declaration = rf"^[ \t]*(?!return\b)(?:[\w.<>\[\]]+[ \t]+)+{re.escape(name)}\s*\([^()]*\)(?: As \w+)?"
    match = re.search(declaration, scripts, re.MULTILINE)
    return " ".join(match[0].split()) if match else ""


def _as_text(value: object) -> str:
    """As XPath's `string` gives it."""
    if isinstance(value, list):
        return _as_text(value[0]) if value else ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return format(Decimal(f"{value:.15g}"), "f")
    return "".join(value.itertext()) if etree.iselement(value) else str(value)
