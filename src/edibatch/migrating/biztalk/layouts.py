"""What BizTalk's XML leaves to its schema: where a composite stands, and which numbers have implied decimals."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from edibatch.core.documents import DocumentType
from edibatch.edi.schema import Schema, SegmentDefinition
from edibatch.migrating.biztalk import names

_IMPLIED_DECIMAL = re.compile(r"N([0-9]?)")


@dataclass(frozen=True, slots=True)
class SegmentLayout:
    composites: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By id, the positions that a composite has in the segment."""
    decimals: Mapping[tuple[int, int], int] = field(default_factory=dict)
    """By element and component (0 for a simple element), the n of type Nn."""


NO_LAYOUT = SegmentLayout()

# The segments in common use, so that their documents need no import. Each lists its elements as far as the last that
# matters here, if any does: a composite's id, an implied-decimal type, or a dot for any other.
_COMMON = {
    "x12": """
        AK4 C030 | B3 . . . . . . N2 | CLM . . . . C023 . . . . . C024 | CTP . . . . C001 | DMG . . . . C056
        EB . . . . . . . . . . . . C003 C004 | EQ . C003 . . C004 | G33 N2 | G72 . . . . . . . N2 | IK4 C030
        HI C022 C022 C022 C022 C022 C022 C022 C022 C022 C022 C022 C022 | INS . . . . . C052 | ITA . . . . . . N2
        ITD . . . . . . . N2 . N2 | K3 . . C001 | L1 . . . N2 N2 N2 | L3 . . . . N2 N2 N2 | MEA . . . C001
        N9 . . . . . . C040 | PAM . . C001 | PLB . . C042 . C042 . C042 . C042 . C042 . C042 | PRV . . . . C035
        PWK . . . . . . . C002 | QTY . . C001 | REF . . . C040 | SAC . . . . N2 | SLN . . . . C001
        STC C043 . . . . . . . . C043 C043 | SV1 C003 . . . . . C004 | SV2 . C003 | SV3 C003 . . C006 . . . . . . C004
        SV5 C003 | SVC C003 . . . . C003 | SVD . . C003 | TDS N2 N2 N2 N2 | TOO . . C005 | UM . . . C023 C024
        CSH . . N2 | ACK | AK1 | AK2 | AK3 | AK5 | AK9 | AMT | AT7 | AT8 | B10 | B2 | B2A | BAK | BCH | BEG | BGN | BHT
        BIA | BIG | BMG | BPR | BSN | CAD | CAS | CL1 | CLP | CN1 | CTT | CUR | DTM | DTP | FOB | G61 | G62 | G69 | HD
        HL | IK3 | IK5 | ISS | IT1 | IT3 | L11 | L5 | LDT | LE | LIN | LM | LQ | LS | LX | MAN | MIT | MSG | MTX | N1
        N2 | N3 | N4 | NM1 | NTE | PAT | PER | PID | PKG | PO1 | PO3 | PO4 | POC | PRF | SBR | SCH | SDQ | SN1 | ST
        TD1 | TD3 | TD4 | TD5 | TRN | TXI
    """,
    "edifact": """
        ALC . C552 . . C214 | APR . C138 C960 | BGM C002 C106 | CAV C889 | CCI . C502 C240 | CNT C270 | COM C076
        CTA . C056 | CUX C504 C504 | DGS . C205 C234 C223 | DIM . C211 | DOC C002 C503 | DTM C507 | EQD . C237 C224
        ERC C901 | FII . C078 C088 | FTX . . C107 C108 | GID . C213 C213 C213 C213 C213 | HAN C524 C218
        GIN . C208 C208 C208 C208 C208 | GIR . C206 C206 C206 C206 C206 | IMD . C272 C273 | LIN . . C212 C829
        LOC . C517 C519 C553 | MEA . C502 C174 | MOA C516 | NAD . C082 C058 C080 C059 . C819 | PAC . C531 C202 C402 C532
        PAI C534 | PAT . C110 C112 | PCD C501 | PCI . C210 . C827 | PIA . C212 C212 C212 C212 C212 | PRI C509
        QTY C186 | QVR C279 . C960 | RCS . C550 | RFF C506 | RNG . C280 | RTE C128 | SCC . . C329 | SEL . C215
        SGP C237 | TAX . C241 C533 . C243 | TDT . . C220 C228 C040 . C401 C222 | TOD . . C100 | TSR C536 C233 C537 C703
    """,
}


def layouts_of(kind: DocumentType, schema: Schema | None) -> dict[str, SegmentLayout]:
    """By tag. What the document's schema says goes before what is common."""
    entries = map(str.split, _COMMON[kind.standard].strip().replace("\n", "|").split("|"))
    parts = {tag: {(at, 0): word for at, word in enumerate(words, 1)} for tag, *words in entries}
    if schema:
        for segment in [*schema.segments.values(), *(slot.segment for slot, _ in schema.root.segments())]:
            if segment:
                parts.setdefault(segment.tag, {}).update((place, word) for place, word in _words(segment) if word)
    return {tag: _layout(words) for tag, words in parts.items()}


def _words(segment: SegmentDefinition) -> Iterator[tuple[tuple[int, int], str]]:
    for position, element in segment.elements.items():
        yield (position, 0), element.id if names.composite_id(element.id) else element.type
        yield from (((position, at), component.type) for at, component in element.components.items())


def _layout(words: Mapping[tuple[int, int], str]) -> SegmentLayout:
    """From the id of each composite, and the type of each other element and component."""
    composites: dict[str, list[int]] = {}
    decimals = {}
    for place, word in sorted(words.items()):
        if implied := _IMPLIED_DECIMAL.fullmatch(word):
            decimals[place] = int(implied[1] or 0)
        elif composite := names.composite_id(word):
            composites.setdefault(composite[0], []).append(place[0])
    return SegmentLayout(composites, decimals)
