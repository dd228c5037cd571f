"""The 837P, 837I and 834 profiles, held against pyx12's verdicts on the same damaged documents."""

import io
import re

import pytest
from pyx12.params import params
from pyx12.x12n_document import x12n_document
from support.health_documents import ENROLLMENT, HEALTH_DOCUMENTS, INSTITUTIONAL, PROFESSIONAL
from support.interchanges import written, x12_partner
from support.schemas import BothPaths, body, faults

from edibatch.edi.schema import Library

PROFILES = Library(None)


def mutants(text):
    """By what was done: each segment left out and doubled, and each value emptied and made too long."""
    segments = re.sub(r"\n +", "", text).split("~")[:-1]
    for index, segment in enumerate(segments):
        changes = {"dropped": [], "doubled": [segment] * 2}
        for value in re.finditer(r"(?<=[*:])[^*:]+", segment):
            for name, new in (("emptied", ""), ("lengthened", "9" * 300)):
                changed = re.sub(r":+(?=\*|$)", "", segment[: value.start()] + new + segment[value.end() :])
                changes[f"{name} at {value.start()}"] = [changed.rstrip("*")]
        for name, new in changes.items():
            yield f"{index} {segment} {name}", "~".join([*segments[:index], *new, *segments[index + 1 :], ""])


def accepted_by_pyx12(kind, texts):
    content = written(x12_partner(delimiters={"component": ":"}), kind, *map(body, texts))
    answer = io.StringIO()
    x12n_document(params(), io.StringIO(content.decode()), answer, None)
    verdicts = [verdict == "A" for verdict in re.findall(r"IK5\*(\w)", answer.getvalue())]
    assert len(verdicts) == len(texts)
    return verdicts


@pytest.mark.parametrize("kind", HEALTH_DOCUMENTS, ids=lambda kind: kind.version)
def test_the_profile_and_pyx12_agree(kind):
    texts = {"whole": HEALTH_DOCUMENTS[kind], **dict(mutants(HEALTH_DOCUMENTS[kind]))}
    theirs = dict(zip(texts, accepted_by_pyx12(kind, list(texts.values())), strict=True))
    ours = {name: not faults(PROFILES.validator(kind), text) for name, text in texts.items()}
    assert ours["whole"] and theirs["whole"]
    stricter = [name for name in texts if theirs[name] and not ours[name]]
    laxer = [name for name in texts if ours[name] and not theirs[name]]
    assert len(texts) > 150
    # pyx12 misses a loop that has only its first segment, and a composite that lacks its first component.
    assert all(re.search(r"^\d+ (CLM|SBR|SVD|LX|INS|HD)\*.* doubled|(HI|SV2)\*.* emptied", name) for name in stricter)
    # The profiles do not count references and dates by their qualifiers.
    assert all(re.match(r"\d+ (REF|DTP)\*.* doubled|17 INS.* dropped", name) for name in laxer)
    assert len(stricter) + len(laxer) < 10


@pytest.mark.parametrize(
    ("kind", "old", "new", "expected"),
    [
        (PROFESSIONAL, "QC*1*SAMPLE", "QC*1*", ("missing-element", "NM103", "2010CA")),
        (PROFESSIONAL, "HC:99213:25", "HC::25", ("missing-element", "SV101-2", "2400")),
        (PROFESSIONAL, "D8*20150412", "D8*", ("missing-element", "DMG02", "2010CA")),
        (PROFESSIONAL, "OH*45402~", "OHIO*45402~", ("too-long", "N402", "2010CA")),
        (PROFESSIONAL, "11:B:1", ":B:1", ("missing-element", "CLM05-1", "2300")),
        (PROFESSIONAL, "HL*3*2", "HL*4*2", ("level-number", "HL01", None)),
        (INSTITUTIONAL, "CL1*1*1*01~", "", ("missing-segment", None, "2300")),
        (ENROLLMENT, "19800412*F", "19800412*X", ("unknown-code", "DMG03", "2100A")),
    ],
)
def test_a_fault_is_named_with_its_loop(kind, old, new, expected):
    [problem] = PROFILES.validator(kind).validate([body(HEALTH_DOCUMENTS[kind].replace(old, new))])[0]
    assert (problem.code, problem.element, problem.loop) == expected


@pytest.mark.parametrize("kind", HEALTH_DOCUMENTS, ids=lambda kind: kind.version)
def test_the_fast_path_passes_the_document_and_no_bad_mutant(kind):
    paths, whole = BothPaths(PROFILES.find(kind)), body(HEALTH_DOCUMENTS[kind])
    documents = [body(text) for _, text in mutants(HEALTH_DOCUMENTS[kind])]
    passes = paths.fast_path_after([whole, *documents])
    assert passes(whole)
    assert not [document for document in documents if passes(document) and paths.problems(document)]
