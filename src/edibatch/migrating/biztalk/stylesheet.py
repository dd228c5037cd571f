"""A BizTalk map's compiled XSLT, and the script functions that it calls."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any, NoReturn

from lxml import etree

from edibatch.core.problems import ConfigError, Problem
from edibatch.migrating.biztalk import numbers
from edibatch.migrating.biztalk.xpath import function_names, with_arguments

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
_XSLT_DECLARED = re.compile(r"""xmlns(?::[\w.-]+)?\s*=\s*["']http://www\.w3\.org/1999/XSL/Transform["']""")
_FUNCTOIDS = "http://schemas.microsoft.com/BizTalk/2003/userCSharp"
_ELEMENTS = """
    apply-imports apply-templates attribute attribute-set call-template choose comment copy copy-of decimal-format
    element fallback for-each if key message namespace-alias number otherwise output param preserve-space
    processing-instruction sort strip-space stylesheet template text transform value-of variable when with-param
""".split()  # noqa: SIM905
_FUNCTIONS = """
    boolean ceiling concat contains count current document element-available false floor format-number
    function-available generate-id id key lang last local-name name namespace-uri normalize-space not number position
    round starts-with string string-length substring substring-after substring-before sum system-property translate
    true unparsed-entity-uri
""".split()  # noqa: SIM905
"""With `_ELEMENTS`, all that XSLT 1.0 has."""
_SCRIPT_COMMENT = re.compile(r"/\*.*?\*/|^\s*//.*?$", re.DOTALL | re.MULTILINE)

Function = Callable[..., str | bool]


@dataclass(frozen=True, slots=True)
class Call:
    """A function that the stylesheet needs from outside."""

    namespace: str
    name: str
    python_name: str
    """That of its stand-in."""
    place: str
    is_inline: bool
    """Whether it is in the map's own script, as every stock functoid is, and not in an external assembly."""
    signature: str
    """As that script declares it, or empty."""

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
        text = _DECLARATION.sub("", text).replace(_MICROSOFT, _EXSLT)
        text = _XSLT_DECLARED.sub(rf'\g<0> xmlns:{numbers.PREFIX}="{numbers.NAMESPACE}"', text)
        try:
            self._tree = _parse(text.encode(), "map")
        except etree.XMLSyntaxError as error:
            raise self._error(f"is neither XSLT nor a .btm.cs file: {error.msg}", error.lineno) from None
        if self._tree.tag not in (f"{_XSLT}stylesheet", f"{_XSLT}transform"):
            remedy = "Give the NAME.btm.cs that a build leaves beside the .btm, or the XSLT that Validate Map writes."
            raise self._error("is neither XSLT nor a .btm.cs file", self._tree.sourceline, remedy)
        for element in self._tree.iter(f"{_XSLT}include", f"{_XSLT}import"):
            remedy = "Copy that file's templates into this one."
            raise self._error(f"includes {element.get('href')}, and a map reads no file", element.sourceline, remedy)
        self._refuse_later_xslt()
        if self._tree.find(f"{_XSLT}preserve-space") is None:
            # BizTalk drops the input's text that is only white space, so such a field counts as empty.
            etree.SubElement(self._tree, f"{_XSLT}strip-space", elements="*")
        self.calls = self._calls()
        self._functions: Mapping[str, Function] = {}
        self._source = b""
        self._compile()  # As it was written, so that an error quotes the author's own text.
        self._correct_numbers()
        self._xslt = self._compile()

    def run(self, source: bytes, functions: Mapping[str, Function]) -> list[bytes]:
        """The XML of each top-level element that it makes. `functions` has each of `calls`, by its Python name."""
        self._functions, self._source = functions, source
        try:
            first = self._xslt(_parse(source, "input")).getroot()
        except (etree.XSLTApplyError, etree.XMLSyntaxError) as error:
            lines = [entry.line for entry in self._xslt.error_log if entry.line > 0]
            raise StylesheetError(f"{self.name}{f':{lines[0]}' if lines else ''}: {error}") from None
        if first is None:
            return []
        made = (etree.tostring(each, with_tail=False) for each in (first, *first.itersiblings(etree.Element)))
        return [numbers.with_values_in_full(each, source) for each in made]

    def expected_roots(self) -> list[str]:
        """The elements at which its templates start, with their namespaces."""
        roots = []
        for template in self._tree.iter(f"{_XSLT}template"):
            if match := re.fullmatch(r"/(?:([\w.-]+):)?([\w.-]+)", template.get("match", "")):
                namespace = template.nsmap.get(match[1]) if match[1] else None
                roots.append(f"{{{namespace}}}{match[2]}" if namespace else match[2])
        return roots

    def _refuse_later_xslt(self) -> None:
        """lxml would pass over an instruction of XSLT 2.0 without a word, and leave out the segments within it."""
        for element in self._tree.iter(etree.Element):
            unknown = [f"{name}()" for name in _function_names(element) if ":" not in name and name not in _FUNCTIONS]
            if (instruction := str(element.tag).removeprefix(_XSLT)) != element.tag:
                if instruction not in _ELEMENTS:
                    unknown.append(f"xsl:{instruction}")
                if "separator" in element.attrib:
                    unknown.append(f"the `separator` of xsl:{instruction}")
            if unknown:
                remedy = "Write that in XSLT 1.0, or call a function with a prefix and give it a stand-in."
                raise self._error(f"uses {unknown[-1]}, which is not in XSLT 1.0", element.sourceline, remedy)

    def _calls(self) -> list[Call]:
        scripts = {_FUNCTOIDS: ""}
        for script in self._tree.iter(f"{{{_EXSLT}}}script"):
            namespace = script.nsmap.get(script.get("implements-prefix"), "")
            scripts[namespace] = f"{scripts.get(namespace, '')}\n{_SCRIPT_COMMENT.sub('', script.text or '')}"

        first_uses: dict[tuple[str, str], tuple[str, int | None]] = {}
        for element in self._tree.iter(etree.Element):
            for prefix, name in (each.split(":") for each in _function_names(element) if ":" in each):
                namespace = element.nsmap.get(prefix, "")
                if not (namespace.startswith(_BUILT_INTO_LXML) and (namespace != _EXSLT or name == "node-set")):
                    first_uses.setdefault((namespace, name), (prefix, element.sourceline))

        namesakes = Counter(name for _, name in first_uses)
        calls = []
        for (namespace, name), (prefix, line) in first_uses.items():
            is_inline = namespace in scripts
            # Methods of one name in two assemblies are two functions.
            python_name = re.sub("[-.]", "_", name if is_inline or namesakes[name] == 1 else f"{prefix}_{name}")
            signature = _signature(name, scripts.get(namespace, ""))
            calls.append(Call(namespace, name, python_name, f"{self.name}:{line}", is_inline, signature))
        return calls

    def _correct_numbers(self) -> None:
        formats = self._tree.iter(f"{_XSLT}decimal-format")
        marks = {each.get("name", ""): each.get("decimal-separator") or "." for each in formats}
        for element in self._tree.iter(f"{_XSLT}*"):
            for attribute in ("select", "test"):
                if expression := element.get(attribute):
                    element.set(attribute, with_arguments(expression, partial(numbers.corrected_arguments, marks)))

    def _compile(self) -> etree.XSLT:
        extensions: Any = {(call.namespace, call.name): self._extension(call) for call in self.calls}
        extensions[numbers.NAMESPACE, "in-full"] = lambda _, text: numbers.in_full(str(text), self._source)
        extensions[numbers.NAMESPACE, "rounded"] = lambda _, number, picture, mark: numbers.rounded(
            number, picture, chr(int(mark))
        )
        try:
            return etree.XSLT(self._tree, extensions=extensions, access_control=_ACCESS)
        except etree.XSLTParseError as error:
            line = next((entry.line for entry in error.error_log if entry.line > 0), None)
            raise self._error(f"is not valid XSLT 1.0: {error}", line) from None

    def _extension(self, call: Call) -> Callable[..., str | bool]:
        return lambda _context, *arguments: self._functions[call.python_name](*map(_as_text, arguments))

    def _error(self, message: str, line: int | None, remedy: str = "Correct the file.") -> ConfigError:
        return ConfigError(Problem("bad-transform", message, remedy, f"{self.name}:{line or 1}"))


def _parse(content: bytes, url: str) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    parser.resolvers.add(_NoFiles())
    return etree.fromstring(content, parser, base_url=url)


def _function_names(element: etree._Element) -> list[str]:
    return [name for expression in _expressions(element) for name in function_names(expression)]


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
