"""Any text, under any delimiters, reads back the same or is suspended."""

import io
import re
import warnings

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from mockedi import edifact, x12
from pydifact.parser import Parser
from pyx12.x12file import X12Reader
from support.interchanges import CLAIM, ORDERS, edifact_partner, faults, read, written, x12_partner

from edibatch.core.documents import COMPONENT, ELEMENT, RESERVED, SEGMENT

MARKS = "*+:'?~^>|!\\&=]$\x1c\x1d"
marks = st.permutations(MARKS)
ordinary = st.text("abUISE01 .,-éß" + MARKS, min_size=1, max_size=6)
anything = st.text(st.characters(exclude_characters=RESERVED), min_size=1, max_size=4)
lookalikes = st.sampled_from(["~IEA*1*1~", "'UNZ+1+1'", "'UNA:+.? '", "?", "??", "a\nb", "~BIN*1*", "ISA", "UNT"])
values = st.lists(ordinary | anything | lookalikes, min_size=3, max_size=3)
suffixes = st.sampled_from(["", "\n", "\r\n"])


def segment(tag, texts):
    return f"{tag}{ELEMENT}{texts[0]}{ELEMENT}{texts[1]}{COMPONENT}{texts[2]}{SEGMENT}"


@settings(max_examples=400)
@given(marks, suffixes, values, st.sampled_from(["ascii", "utf-8"]))
def test_x12(marks, suffix, texts, encoding):
    delimiters = dict(zip(("element", "component", "repetition", "segment"), marks, strict=False))
    partner, text = x12_partner(delimiters={**delimiters, "suffix": suffix}, encoding=encoding), segment("ZZ", texts)
    joined = "".join(texts)
    if faults(partner, CLAIM, text):
        assert set(joined) & set(marks[:4]) or not (joined.isprintable() and joined.isascii())
        return
    content = written(partner, CLAIM, text, text)
    is_prose = (texts[2].startswith((" ", "//")) and texts[2].strip(" ")) or re.match("[^ ]+ +[^ ]", texts[1])
    held = ["ambiguous-delimiter"] if is_prose else []
    assert [(document.body, document.codes) for document in read(content)] == [(text, held)] * 2

    reader = X12Reader(io.StringIO(content.decode()))
    [found, _] = [each for each in reader if each.get_seg_id() == "ZZ"]
    reader.cleanup()
    assert [found.get_value(name) for name in ("ZZ01", "ZZ02-1", "ZZ02-2")] == texts
    assert [error for error in reader.pop_errors() if error[0] != "seg"] == []


@settings(max_examples=400)
@given(marks, suffixes, values, st.sampled_from(["UNOA:2", "UNOC:3", "UNOY:4"]), st.booleans())
def test_edifact(marks, suffix, texts, level, ung):
    delimiters = dict(zip(("element", "component", "repetition", "segment", "release"), marks, strict=False))
    partner = edifact_partner(delimiters={**delimiters, "suffix": suffix}, syntax=level, ung=ung)
    text, joined = segment("FTX", texts), "".join(texts)
    if faults(partner, ORDERS, text):
        assert level == "UNOA:2" or not (joined.isprintable() and joined.isascii())
        return
    content = written(partner, ORDERS, text, text)
    # Latin-1 whose bytes are also UTF-8, as those of Ã© are, is taken for UTF-8 on purpose.
    if level != "UNOC:3" or not re.search(rb"[\xc2-\xf4][\x80-\xbf]", content):
        assert [(document.body, document.problems) for document in read(content)] == [(text, [])] * 2

    decoded = content.decode("utf-8" if level == "UNOY:4" else "latin-1")
    with warnings.catch_warnings(action="ignore"):
        [found, _] = [each for each in Parser().parse(decoded) if each.tag == "FTX"]
    assert found.elements == [texts[0], texts[1:]]


@given(marks, st.lists(st.text("ab1.-" + MARKS[:-2], min_size=1, max_size=6), min_size=3, max_size=3))
def test_mock_edi_reads_the_same(marks, texts):
    marks = [mark for mark in marks if mark.isprintable()]
    delimiters = dict(zip(("element", "component", "repetition", "segment"), marks, strict=False))
    partner = edifact_partner(delimiters={**delimiters, "release": marks[4]})
    [(_, message)] = edifact.parse(written(partner, ORDERS, segment("FTX", texts)).decode()).messages()
    assert message.find("FTX").elements == [texts[0], texts[1:]]

    partner = x12_partner(delimiters=delimiters, replace=dict.fromkeys(marks[:4], "x"))
    assume(not faults(partner, CLAIM, segment("ZZ", texts)))
    [(_, message)] = x12.parse(written(partner, CLAIM, segment("ZZ", texts)).decode()).messages()
    replaced = [text.translate(dict.fromkeys(map(ord, marks[:4]), "x")) for text in texts]
    assert message.find("ZZ").elements == [replaced[0], replaced[1:]]
