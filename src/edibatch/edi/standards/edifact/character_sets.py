"""The character set and codec of each EDIFACT syntax identifier."""

from __future__ import annotations

import string

from edibatch.edi.characters import CAPITALS_AND_DIGITS, CharacterSet

_LEVEL_A = CAPITALS_AND_DIGITS + " .,-()/='+:?!\"%&*;<>"
_REPERTOIRES = {"UNOA": _LEVEL_A, "UNOB": _LEVEL_A + string.ascii_lowercase}
_CODECS = {
    "UNOA": "ascii",
    "UNOB": "ascii",
    "UNOC": "iso8859-1",
    "UNOD": "iso8859-2",
    "UNOE": "iso8859-5",
    "UNOF": "iso8859-7",
    "UNOG": "iso8859-3",
    "UNOH": "iso8859-4",
    "UNOI": "iso8859-6",
    "UNOJ": "iso8859-8",
    "UNOK": "iso8859-9",
    "UNOL": "iso8859-15",
    "UNOW": "utf-8",
    # ISO 2022 starts in ASCII. Its other sets reuse the delimiters' bytes, so they are not written.
    "UNOX": "ascii",
    "UNOY": "utf-8",
    "KECA": "euc-kr",
    "IATA": "ascii",
    "IATB": "ascii",
}

CHARACTER_SETS = {level: CharacterSet(level, codec, _REPERTOIRES.get(level)) for level, codec in _CODECS.items()}
