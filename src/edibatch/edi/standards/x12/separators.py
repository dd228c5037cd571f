"""Finds where an X12 file leaves in doubt whether a character is a separator or data.

X12 cannot release a delimiter. One that is read as a separator is written as the next partner's, so a wrong reading
would change the value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi.notation import FIRST_POSITION, element_name, quoted
from edibatch.edi.standards.grammar import Opening

_SIMPLE = """
    ACK ADX AMT AT7 AT8 B10 B2 B3 BAK BCA BCH BCT BEG BGN BHT BIA BIG BPR BSN CAD CSH CTT CUR DTM DTP FOB G50 G61 G62
    G68 G69 G72 ISS IT1 IT3 ITA ITD K1 L11 L3 L5 LIN MAN MIT MS1 MS3 MSG MTX N1 N2 N3 N4 NM1 NTE OTI PER PID PKG PO1 PO3
    PO4 PRF RMR S5 SAC SBR SCH SDQ SN1 TD1 TD3 TD4 TD5 TDS TRN TXI W01 W03 W04 W05 W06 W10 W11 W12 W17 W27 W66 W76
""".split()  # noqa: SIM905
"""Common segments that have no composite or repeating element in any version."""
_SIMPLE_AT_FIRST = {"REF": 3, "N9": 6, "CLM": 4, "TED": 2, "K3": 2, "QTY": 2, "MEA": 3, "CTP": 4, "POC": 4, "SLN": 4}
"""How many elements of these come before any that is a composite."""

_PARTS = f"[{COMPONENT}{REPETITION}]"
_VALUE = f"[^{ELEMENT}-{SEGMENT}]*+"
_STARTS = [f"(?:{'|'.join(_SIMPLE)}){ELEMENT}[^{COMPONENT}-{SEGMENT}]*+"] + [
    f"{tag}(?>{ELEMENT}{_VALUE}){{1,{count}}}+" for tag, count in _SIMPLE_AT_FIRST.items()
]
_IN_SIMPLE_ELEMENT = re.compile(f"{SEGMENT}(?:{'|'.join(_STARTS)}){_PARTS}")
_IN_PROSE = re.compile(f"{COMPONENT}(?=//| ++[^{ELEMENT}-{SEGMENT}])")
_AFTER_WORDS = re.compile(f"{ELEMENT}(?<!CTX{ELEMENT})[^ {ELEMENT}-{SEGMENT}]++ ++[^{ELEMENT}-{SEGMENT}]++{COMPONENT}")
"""A composite starts with a code, which has no space. That of a 999's CTX starts with a name."""
_AFTER_A_SPACE = re.compile(f" [^ {ELEMENT}-{SEGMENT}]*+{COMPONENT}")
"""Much quicker, and rules out `_AFTER_WORDS` for nearly all files."""
_ANY_COMPONENT = re.compile(COMPONENT)
_LIKELY_SEPARATOR = re.compile(r"[:>^<\\|]")


def separator_faults(bodies: Sequence[str], opening: Opening) -> dict[int, list[Problem]]:
    if not opening.header:
        return dict(_undeclared(bodies))
    text = SEGMENT + "".join(bodies)
    if COMPONENT not in text and REPETITION not in text:
        return {}
    patterns = [_ANY_COMPONENT] if opening.ambiguous_separator else [_IN_PROSE, _IN_SIMPLE_ELEMENT]
    if not opening.ambiguous_separator and _AFTER_A_SPACE.search(text):
        patterns.append(_AFTER_WORDS)
    faults = {}
    for pattern in patterns:
        for index, body in enumerate(bodies) if pattern.search(text) else ():
            if found := pattern.search(SEGMENT + body):
                faults[index] = [_ambiguous(body, found.end() - 2, opening)]
    return faults


def _undeclared(bodies: Sequence[str]) -> Iterator[tuple[int, list[Problem]]]:
    for index, body in enumerate(bodies):
        if found := _LIKELY_SEPARATOR.search(body):
            message = f'without an ISA it cannot be known whether "{found[0]}" is a separator or data'
            yield index, [Problem("unknown-delimiter", message, "Send the document in its interchange.")]


def _ambiguous(body: str, at: int, opening: Opening) -> Problem:
    """The fault of the separator at an index."""
    start = body.rfind(SEGMENT, 0, at) + 1
    number = body.count(ELEMENT, start, at)
    fields = body[start:].partition(SEGMENT)[0].split(ELEMENT)
    written = opening.delimiters.as_text.written
    value = fields[number].replace(COMPONENT, written[COMPONENT]).replace(REPETITION, written[REPETITION])
    tag = fields[0][:3]
    name, character = element_name(tag, number), written[body[at]]
    if not opening.ambiguous_separator:
        role = "component separator (ISA16)" if body[at] == COMPONENT else "repetition separator (ISA11)"
        reason = f"which seems to be data but is the file's {role}"
    elif character in ".,-":
        reason = "which ISA16 makes the component separator, though numbers and text hold it too"
    else:
        reason = "which ISA11 makes the repetition separator and ISA16 the component separator"
    return Problem(
        "ambiguous-delimiter",
        f"{name} {quoted(value)} holds {quoted(character)}, {reason}",
        "Ask the sender for a file whose separators differ from each other and are not in its data.",
        segment=tag,
        position=FIRST_POSITION + body.count(SEGMENT, 0, start),
        element=name,
        value=value[:1000],
    )
