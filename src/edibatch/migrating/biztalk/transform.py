"""Runs a BizTalk map on a dropped file, and reads what it makes as BizTalk's XML."""

from __future__ import annotations

import hashlib
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from types import CodeType
from typing import Any, BinaryIO
from xml.etree import ElementTree

from edibatch.core import limits, xmlfile
from edibatch.core.byte_order_marks import marked_encoding
from edibatch.core.documents import Chunk
from edibatch.core.problems import ConfigError, InputError, Problem
from edibatch.data.flat_file import load_schema, read_messages
from edibatch.edi.schema import Library
from edibatch.migrating.biztalk.functoids import stock_functoids, truth
from edibatch.migrating.biztalk.instances import documents
from edibatch.migrating.biztalk.stylesheet import Call, Function, Stylesheet, StylesheetError


class Transform:
    """An inbox's `transform`, with its `flat_file` and `functions`. Raises ConfigError for a mistake in any of them."""

    def __init__(self, root: Path, transform: str, flat_file: str | None, functions: str | None) -> None:
        self._stylesheet = Stylesheet(_read_text(root, transform), transform)
        self._flat_file = load_schema(root / flat_file, flat_file) if flat_file else None
        self._functions_file = functions
        self._code = _compiled(_read_text(root, functions), functions) if functions else None
        known = self._functions(datetime.now(UTC))
        if lacking := [call for call in self._stylesheet.calls if call.python_name not in known]:
            raise ConfigError(*map(self._no_stand_in, lacking))

    def documents(self, file: BinaryIO, name: str, schemas: Library, now: datetime) -> list[Chunk]:
        """Raises InputError if any of the file cannot be mapped, so that it is taken whole or not at all.

        A document's key comes from the input's values, since the output may hold the time of the run.
        """
        chunks = []
        seen: Counter[str] = Counter()
        for number, message in enumerate(self._messages(file, name), 1):
            root = xmlfile.parse(BytesIO(message), name)
            digest = _digest(root)
            seen[digest] += 1
            chunk = documents(self._mapped(message, root, name, now), f"{name} (as mapped)", schemas)
            keys = [f"{kind.type}-{digest}-{seen[digest]}-{index}" for index, kind in enumerate(chunk.kinds, 1)]
            chunks.append(replace(chunk, keys=keys, source=name, rows=[number] * len(keys)))
        return chunks

    def _messages(self, file: BinaryIO, name: str) -> Iterator[bytes]:
        if self._flat_file:
            yield from map(ElementTree.tostring, read_messages(file, self._flat_file, name))
        else:
            yield file.read(limits.XML_FILE_BYTES + 1)

    def _mapped(self, message: bytes, root: xmlfile.Node, name: str, now: datetime) -> xmlfile.Node:
        try:
            made = self._stylesheet.run(message, self._functions(now))
        except StylesheetError as error:
            remedy = "Correct the file, the map or its functions, and drop the file again."
            raise InputError(Problem("transform-failed", f"the map failed at {error}", remedy, name)) from None
        if not made:
            expected = " or ".join(self._stylesheet.expected_roots()) or "another root"
            text = f"{self._stylesheet.name} made nothing of <{root.name}>: it expects {expected}"
            raise InputError(Problem("transform-failed", text, "Check the root's name and namespace.", name))
        content = made[0] if len(made) == 1 else b"<Documents>%b</Documents>" % b"".join(made)
        return xmlfile.parse(BytesIO(content), f"{name} (as mapped)")

    def _functions(self, now: datetime) -> dict[str, Function]:
        """New for each message, since BizTalk starts a map's variables afresh for each."""
        stock, own = stock_functoids(now), self._own_functions()
        functions = {}
        for call in self._stylesheet.calls:
            # An assembly's method may have a stock functoid's name, and do something else.
            if function := own.get(call.python_name) or (call.is_inline and stock.get(call.name)):
                functions[call.python_name] = self._wrapped(call, function)
        return functions

    def _own_functions(self) -> Mapping[str, Any]:
        namespace: dict[str, Any] = {"__name__": "functions"}
        if self._code:
            try:
                exec(self._code, namespace)
            except Exception as error:
                message = f"cannot be loaded: {type(error).__name__}: {error}"
                raise ConfigError(Problem("bad-transform", message, "Correct the file.", self._place(error))) from None
        return {name: value for name, value in namespace.items() if callable(value)}

    def _wrapped(self, call: Call, function: Any) -> Function:
        """To XSLT any text but the empty one is true, so a function that the map declares `bool` must not give text."""
        returns_truth = call.returns_truth

        def wrapped(*arguments: str) -> str | bool:
            try:
                result = function(*arguments)
            except Exception as error:
                place = self._place(error) or call.place
                raise StylesheetError(f"{place}: {call.name} raised {type(error).__name__}: {error}") from None
            if isinstance(result, bool):
                return result
            text = "" if result is None else str(result)
            return truth(text) if returns_truth else text

        return wrapped

    def _place(self, error: Exception) -> str | None:
        """The line of the functions file at which the error was raised, if it was there."""
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == self._functions_file]
        return f"{self._functions_file}:{frames[-1].lineno}" if frames else None

    def _no_stand_in(self, call: Call) -> Problem:
        what = f"`{call.signature or call.name}`" if call.is_inline else f"{call.name} of an external assembly"
        where = self._functions_file or "a Python file, and name that as the inbox's `functions:`"
        remedy = f"Write `def {call.python_name}(...)`, taking and returning text, in {where}."
        return Problem("missing-function", f"the map calls {what}, which has no stand-in", remedy, call.place)


def _read_text(root: Path, name: str) -> str:
    try:
        content = (root / name).read_bytes()
        return content.decode(marked_encoding(content) or "utf-8")
    except OSError as error:
        message, remedy = f"cannot be read: {error.strerror}", "Correct the path, which starts at the workspace."
        raise ConfigError(Problem("unreadable", message, remedy, name)) from None
    except UnicodeError:
        raise ConfigError(Problem("encoding", "is not UTF-8 text", "Save it as UTF-8.", name)) from None


def _compiled(text: str, name: str) -> CodeType:
    try:
        return compile(text, name, "exec")
    except SyntaxError as error:
        message = f"is not valid Python: {error.msg}"
        raise ConfigError(Problem("bad-transform", message, "Correct the file.", f"{name}:{error.lineno}")) from None


def _digest(root: xmlfile.Node) -> str:
    """Of its values, so that neither its encoding, line breaks, indentation nor prefixes make a new document."""
    values = [
        (node.name, node.text, sorted(pair for pair in node.attributes.items() if not pair[0].startswith("xmlns")))
        for node in root.walk()
    ]
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
