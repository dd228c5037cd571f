"""The second scan, which splits each interchange into its documents."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import BinaryIO

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from edibatch.core.documents import ELEMENT, SEGMENT, Chunk, DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.delimiters import trim
from edibatch.edi.file_delimiters import PICTURES
from edibatch.edi.notation import Elements, printable, quoted, segment_texts
from edibatch.edi.reading.chunks import Gatherer
from edibatch.edi.reading.decoding import decode, need_decoding
from edibatch.edi.reading.envelope_checks import EnvelopeChecks
from edibatch.edi.reading.envelope_scan import scan_envelopes, trailer_faults
from edibatch.edi.reading.scanner import CORRECT_THE_FILE, Boundary, Scanner, Stray
from edibatch.edi.standards import GRAMMARS
from edibatch.edi.standards.grammar import Grammar, Opening

ENVELOPE_PROPERTIES = frozenset(name for grammar in GRAMMARS for names in grammar.fields.values() for name in names)

_ID_CHARACTERS = 35


Strict = bool | Callable[[str, Mapping[str, str]], bool]
"""For a whole file, or for each interchange, given its standard and the fields of its header."""


def read(file: BinaryIO, name: str, *, strict: Strict = False) -> Iterator[Chunk]:
    """The documents of a seekable file. If it is cut short or is no EDI, InputError comes before any chunk does.

    Whatever belongs to no document comes as a document without a type, with a problem, so that nothing is lost.
    `strict` also finds the faults of headers and character sets, which are no matter if the envelope is replaced.
    """
    scanner = Scanner(file, name)
    faults = scan_envelopes(scanner)
    gatherer = Gatherer(name)
    splitter = None
    for offset, event in scanner.scan():
        if splitter and not isinstance(event, str):
            splitter.flush()
        if isinstance(event, Opening):
            splitter = _Splitter(event, faults.get(offset, ()), gatherer, strict=_is_strict(strict, event))
        elif isinstance(event, Stray):
            _add_stray(gatherer, event.text, splitter.grammar if splitter else GRAMMARS[0])
        elif splitter and isinstance(event, Boundary):
            splitter.cross(event.text, faults.get(offset, ()))
        elif splitter and isinstance(event, str):
            splitter.feed(event)
        if gatherer.is_full:
            yield gatherer.take()
    if splitter:
        splitter.flush()
    if len(gatherer):
        yield gatherer.take()


def header_fields(opening: Opening, header: str) -> dict[str, str]:
    """Those of an interchange's or a group's header, as the scanner gave it."""
    return opening.grammar.properties(Elements(decode(header, opening.codec)[0])) if header else {}


def _is_strict(strict: Strict, opening: Opening) -> bool:
    return strict(opening.grammar.standard, header_fields(opening, opening.header)) if callable(strict) else strict


def _add_stray(gatherer: Gatherer, text: str, grammar: Grammar) -> None:
    problem = Problem("stray-text", f"{quoted(text)} is outside every interchange", "Discard it, or correct the file.")
    body = text.translate(str.maketrans(PICTURES)) + SEGMENT
    key = f"-/-/0/{xxh3_64_hexdigest(body.encode())}"
    gatherer.add(DocumentType(grammar.standard), [key], [body], {}, {}, {0: [problem]})


class _Splitter:
    """Of one interchange."""

    def __init__(self, opening: Opening, faults: Sequence[Problem], gatherer: Gatherer, *, strict: bool) -> None:
        self.grammar = opening.grammar
        self._checks = EnvelopeChecks(opening) if strict else None
        self._opening, self._gatherer = opening, gatherer
        self._interchange, self._interchange_faults = self._header(opening.header, faults)
        self._start = SEGMENT + self.grammar.document.header + ELEMENT
        self._position = 0
        self._pending: list[str] = []
        self._enter({}, [])

    def feed(self, run: str) -> None:
        """The last document of a run may go on in the next, so it waits."""
        last = (SEGMENT + run).rfind(self._start)
        if last >= 0:
            self._pending.append(run[:last])
            self.flush()
        self._pending.append(run[max(last, 0) :])

    def flush(self) -> None:
        if not self._pending:
            return
        text = "".join([SEGMENT, *self._pending])
        self._pending = []
        if text == SEGMENT:
            return
        outside, *parts = self.grammar.document_header.split(self.grammar.normalize(trim(text), self._opening))
        self._add_outside(outside[1:])
        start = 0
        for (before, after), run in groupby(zip(parts[::4], parts[2::4], strict=True)):
            end = start + 4 * len(list(run))
            self._add_documents(before, after, parts[start + 1 : end : 4], parts[start + 3 : end : 4])
            start = end

    def cross(self, boundary: str, faults: Sequence[Problem]) -> None:
        """The envelope scan leaves faults at a trailer when there is no document to carry them."""
        if Elements(boundary).tag == self.grammar.group.header:
            self._enter(*self._header(boundary, faults))
            return
        if faults:
            self._add_one(DocumentType(self.grammar.standard), boundary + SEGMENT, faults)
        self._enter({}, [])

    def _header(self, raw: str, faults: Sequence[Problem]) -> tuple[dict[str, str], list[Problem]]:
        text, problems = decode(raw, self._opening.codec)
        # A reserved character may be one of the very delimiters that ISA declares.
        unreadable = [replace(problem, position=None) for problem in problems if problem.code == "encoding"]
        refused = self._checks.header_faults(text) if self._checks else []
        return self.grammar.properties(Elements(text)), [*faults, *unreadable, *refused]

    def _enter(self, group: dict[str, str], faults: list[Problem]) -> None:
        self._group = group
        self._envelope = self._interchange | group
        self._faults = [*faults, *self._interchange_faults]

    def _add_documents(self, before: str, after: str, numbers: list[str], texts: list[str]) -> None:
        """Documents whose headers differ only in the number. Each text is all that follows a header."""
        trailer = self.grammar.document.trailer + ELEMENT
        marker = SEGMENT + trailer
        bodies = [text[: text.find(marker) + 1] for text in texts]
        irregular = [
            index
            for index, (text, body, number) in enumerate(zip(texts, bodies, numbers, strict=True))
            if text[len(body) :] != f"{trailer}{body.count(SEGMENT) + 2}{ELEMENT}{number}{SEGMENT}"
        ]
        header, unreadable = decode(f"{self.grammar.document.header}{ELEMENT}{before}0{after}", self._opening.codec)
        kind, fields, number_field = _described(self.grammar, header, self._group)
        if not "".join(numbers).isascii():
            numbers = [decode(number, self._opening.codec)[0] for number in numbers]
        common = [*unreadable, *self.grammar.group_faults(kind)]
        problems = self._checks.document_faults(header, numbers) if self._checks else {}

        def add(start: int, end: int) -> None:
            own = (
                {index - start: problems[index] for index in range(start, end) if index in problems} if problems else {}
            )
            self._add(kind, bodies[start:end], own, common, fields, {number_field: numbers[start:end]})

        start = 0
        for index in irregular:
            bodies[index], faults, rest = self._take_apart(texts[index], numbers[index])
            problems[index] = [*problems.get(index, ()), *faults]
            if rest:
                add(start, index + 1)
                self._add_outside(rest)
                start = index + 1
        add(start, len(bodies))

    def _take_apart(self, text: str, number: str) -> tuple[str, list[Problem], str]:
        """A document's body and faults, and the segments that follow its trailer."""
        envelope = self.grammar.document
        cut = (SEGMENT + text).find(SEGMENT + envelope.trailer + ELEMENT)
        if cut < 0:
            message = f"document {quoted(number)} breaks off without {envelope.trailer}"
            return text, [Problem("missing-trailer", message, CORRECT_THE_FILE, segment=envelope.trailer)], ""
        body, (trailer, _, rest) = text[:cut], text[cut:].partition(SEGMENT)
        count = body.count(SEGMENT) + 2
        faults = trailer_faults(envelope, Elements(trailer), number, "segments", range(count, count + 1))
        return body, [replace(fault, position=count) for fault in faults], rest

    def _add_outside(self, text: str) -> None:
        stray = []
        for segment in segment_texts(text):
            tag = segment.partition(ELEMENT)[0]
            if tag in self.grammar.lone_tags:
                self._add_one(DocumentType(self.grammar.standard, tag), segment + SEGMENT, ())
            elif tag in self.grammar.delimiter_tags:
                message = (
                    f"{tag} is not right after {self.grammar.interchange.header}, so what it declares was not read"
                )
                unread = Problem("ambiguous-delimiter", message, CORRECT_THE_FILE, segment=tag)
                self._interchange_faults.append(unread)
                self._faults.append(unread)
            elif tag not in self.grammar.service_tags:
                stray.append(segment + SEGMENT)
        if stray:
            envelope, tag = self.grammar.document, stray[0].partition(ELEMENT)[0].removesuffix(SEGMENT)
            message = f"{quoted(tag)} is outside every document: it has no {envelope.header} before it"
            problem = Problem("stray-segment", message, CORRECT_THE_FILE, segment=printable(tag[:3]))
            self._add_one(DocumentType(self.grammar.standard), "".join(stray), [problem])

    def _add_one(self, kind: DocumentType, body: str, problems: Sequence[Problem]) -> None:
        self._add(kind, [body], {}, problems, {}, {})

    def _add(
        self,
        kind: DocumentType,
        bodies: list[str],
        problems: dict[int, list[Problem]],
        common: Sequence[Problem],
        fields: Mapping[str, str],
        own: Mapping[str, Sequence[str]],
    ) -> None:
        opening, common = self._opening, [*common, *self._faults]
        if common or need_decoding(bodies, opening.codec):
            for index, body in enumerate(bodies):
                bodies[index], unreadable = decode(body, opening.codec)
                problems[index] = [*problems.get(index, ()), *unreadable, *common]
        # Text outside every document has no type, and its own fault says all there is to say.
        if kind.type:
            foreign = self._checks.character_faults(bodies) if self._checks else {}
            for index, found in [*self.grammar.delimiter_faults(bodies, opening).items(), *foreign.items()]:
                problems.setdefault(index, []).extend(found)
        problems = {index: found for index, found in problems.items() if found}
        self._gatherer.add(kind, self._keys(kind, bodies), bodies, self._envelope | dict(fields), own, problems)

    def _keys(self, kind: DocumentType, bodies: Sequence[str]) -> list[str]:
        """A document that is taken in twice must get the same key in every release, so this cannot change."""
        (prefix, seed), first = _identity(tuple(map(self._envelope.get, self.grammar.identity))), self._position + 1
        seed = xxh3_64_intdigest(f"{kind.type}{ELEMENT}{kind.version}".encode(), seed)
        self._position += len(bodies)
        return [
            f"{prefix}{position}/{xxh3_64_hexdigest(body.encode(), seed)}"
            for position, body in enumerate(bodies, first)
        ]


@lru_cache(maxsize=16)
def _identity(fields: tuple[str | None, ...]) -> tuple[str, int]:
    """How the keys of an envelope's documents begin, and the seed of their digests."""
    texts = [field or "" for field in fields]
    prefix = "".join(f"{printable(part)[:_ID_CHARACTERS] or '-'}/" for part in texts[:2])
    return prefix, xxh3_64_intdigest(ELEMENT.join(texts).encode())


def _described(grammar: Grammar, header: str, group: Mapping[str, str]) -> tuple[DocumentType, dict[str, str], str]:
    """A document header's kind and properties, and the name of the property that holds its number."""
    elements = Elements(header)
    fields = grammar.properties(elements)
    place = (grammar.document.number, 1)
    number_field = next(name for name, at in grammar.fields[elements.tag].items() if at == place)
    fields.pop(number_field, None)
    return _shared(grammar.kind(elements, group)), fields, number_field


@lru_cache(maxsize=1024)
def _shared(kind: DocumentType) -> DocumentType:
    """One object for equal kinds, which then compare by identity."""
    return kind
