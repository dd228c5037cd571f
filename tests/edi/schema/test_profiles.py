"""The built-in profiles never suspend what the full standard allows."""

from importlib.resources import files
from random import Random

import pytest
from support.imports import import_file
from support.schemas import faults, made_up

from edibatch import edi
from edibatch.core.documents import DocumentType
from edibatch.edi.schema import Library

PROFILES = Library(None)
MESSAGES = ["ORDERS", "ORDRSP", "DESADV", "INVOIC"]
ORDER = "BEG*00*SA*1**20270104~"

# Each was read, and is a fault under the full standard too.
TRUE_FAULTS = {
    "module-ballerina-edi__multi-txn-834_message.edi": {"missing-element", "missing-segment", "segment-out-of-order"},
    "pyx12__example834_5010.txt": {"too-long"},
    "edifactconverter__ORDERNoName.txt": {"missing-element", "too-long"},
    "module-ballerina-edi__order-batch.edi": {"missing-segment", "wrong-line-count"},
    "staedi__sample837-HL-nested.edi": {"level-number"},
    "vscode-edi-support__bug-edifact-escape.edifact": {"missing-segment"},
    "vscode-edifact__sample_esc_release_char_before_seg_delimiter_single_line.edi": {"unknown-code"},
    "module-ballerina-edi__x12-sender.edi": {"too-long", "conditional-rule"},
    "pydifact__invoice1.edi": {"not-a-date"},
    "staedi__invoic_d93a_una.edi": {"not-a-date"},
    "vscode-edi-support__EDIFACT-interchanges.edifact": {"missing-segment"},
    "vscode-edi-support__X12-interchanges.x12": {"missing-segment"},
    "vscode-edi-support__syntaxVersion4.edifact": {"missing-segment", "wrong-line-count"},
    "vscode-edi-support__x12.minify.edi": {"required-rule", "wrong-line-count"},
}


def test_the_corpus_is_suspended_only_for_its_true_faults(shared):
    found, documents = {}, 0
    for path in [*(shared / "corpus/x12").iterdir(), *(shared / "corpus/edifact").iterdir()]:
        with path.open("rb") as file:
            for chunk in edi.read(file, path.name):
                for kind, document in zip(chunk.kinds, chunk.bodies, strict=True):
                    documents += 1
                    for problem in PROFILES.validator(kind).validate([document]).get(0, []):
                        found.setdefault(path.name, set()).add(problem.code)
    assert documents > 100
    assert found == TRUE_FAULTS


@pytest.mark.parametrize(("directory", "version"), [("d96a", "D:96A:UN"), ("d01b", "D:01B:UN")])
def test_whatever_the_un_directory_allows_passes(shared, tmp_path, directory, version):
    import_file(shared / f"corpus/un/{directory}.zip", tmp_path, MESSAGES)
    imported, random = Library(tmp_path / "schemas"), Random(version)
    for kind in (DocumentType("edifact", message, version) for message in MESSAGES):
        full, profile = imported.validator(kind), PROFILES.validator(kind)
        assert not full.schema.built_in
        compared = 0
        for attempt in range(60):
            segments = made_up(full.schema, random, chance=random.choice([0.15, 0.3, 0.5]))
            # A segment that the profile does not know makes it lenient, so most attempts go without.
            known = [segment for segment in segments if attempt % 4 == 0 or segment[:3] in profile.schema.places]
            by_directory, by_profile = (set(faults(each, "".join(known))) for each in (full, profile))
            if not any("segment" in code for code, _, _ in by_directory):
                compared += 1
                assert by_profile <= by_directory
        assert compared >= 15


@pytest.mark.parametrize(
    ("version", "text"),
    [
        ("004010VICS", f"{ORDER}ZZ9*a:b^c~PO1*1~XYZ~"),
        ("004010", f"ZZ9*1~{ORDER}PO1*1*1*QQ~"),
        ("004010", f"{ORDER}REF*DP*1**ZZ:a:YY:b~PO1*1~"),
        ("004010", f"{ORDER}N1*ST*A~SPI*1~REF*DP*1~DTM*002*20270104~MSG*A~N1*BT*B~G61*IC*C~MSG*B~PO1*1~CTT*1~"),
        ("004010", f"{ORDER}PO1*1~N1*ST*A~LDT*AA*1*DA~MAN*GM*1~QTY*01*1~REF*DP*1~PO1*2~"),
        ("004010", f"{ORDER}PO1*1*1E3*EA~"),
        ("005010", f"{ORDER}REF*DP*{'X' * 50}~PER*IC**UR*{'X' * 256}~N1*ST*A~N4*Oslo**0150*NO***03~PO1*1~MTX**A~"),
    ],
)
def test_an_unusual_order_passes(version, text):
    assert faults(PROFILES.validator(DocumentType("x12", "850", version)), text) == []


def test_each_version_has_its_own_lengths():
    text = f"{ORDER}REF*DP*{'X' * 31}~PO1*1~"
    assert faults(PROFILES.validator(DocumentType("x12", "850", "004010")), text) == [("too-long", 3, "REF02")]


def test_an_unknown_segment_hides_no_missing_segment_or_bad_value():
    assert faults(PROFILES.validator(DocumentType("x12", "810", "004010")), "BIG*20270104*1~ZZ9*1~N4*X~CTT*0~") == [
        ("too-short", 4, "N401"),
        ("missing-segment", 5, "TDS"),
    ]


def test_order_is_judged_again_from_the_next_required_segment():
    text = f"{ORDER}ZZ9*1~PO1*1~N3*Street~"
    assert faults(PROFILES.validator(DocumentType("x12", "850", "004010")), text) == [("segment-out-of-order", 5, "N3")]


def test_the_profiles_hold_no_mistake_that_check_would_find_in_a_users_copy(tmp_path):
    for path in (files("edibatch.edi.schema") / "profiles").iterdir():
        text = path.read_text().replace(": x12-", ": my-x12-").replace(": edifact-", ": my-edifact-")
        (tmp_path / f"my-{path.name}").write_text(text)
    assert Library(tmp_path).check() == []


def test_names_for_people():
    schema = PROFILES.find(DocumentType("edifact", "ORDERS", "D:96A:UN:EAN008"))
    assert schema.segment_name("QTY") == "Quantity"
    assert schema.element_name("QTY", "QTY01-3") == "Unit"
    assert schema.element_name("NAD", "NAD06") == "City"
    assert (
        schema.element_name("NAD", "NAD40") == schema.element_name("ZZZ", "ZZZ01") == schema.segment_name("ZZZ") == ""
    )


def test_each_profile_is_found_by_its_own_type_and_version():
    """The library opens only those whose file name ends with the type."""
    paths = (files("edibatch.edi.schema") / "profiles").iterdir()
    schemas = [PROFILES.get(path.name) for path in paths if "\ntype:" in path.read_text()]
    assert len(schemas) > 20
    for schema in schemas:
        assert PROFILES.find(DocumentType(schema.standard, schema.type, schema.version)) is schema
