import pytest
from support.schemas import faults, library

from edibatch.core.documents import DocumentType
from edibatch.core.problems import ConfigError
from edibatch.edi.schema import Library

ORDER = DocumentType("x12", "850", "004010VICS")
OWN = "standard: x12\ntype: 850\nversion: 004010\nstructure: [BEG M]\n"
ACME = """
    extends: x12-004010-850
    segments:
      BEG:
        elements:
          BEG02: {codes: SA}
          BEG03: {length: 1/4}
    change:
      CUR: unused
      REF*DP: M 1
      CSH: {after: FOB, usage: required}
      N1*ST: required
      N1*ST/N4: {usage: required, elements: {3: M}}
      PO1: {elements: {2: M}, rules: P0304}
      CTT: required
"""


def error_of(action):
    with pytest.raises(ConfigError) as caught:
        action()
    return [(problem.code, problem.place) for problem in caught.value.problems]


def test_the_order_of_choice(tmp_path):
    schemas = library(tmp_path, own=OWN, acme=ACME, mapped=f"default: false\n{OWN}", invoice="extends: x12-004010-810")
    named = ORDER._replace(schema="mapped")
    assert schemas.find(named, ["invoice", "acme"]).name == "acme"
    assert schemas.find(named, ["invoice"]).name == "mapped"
    assert schemas.find(ORDER).name == "own"
    assert schemas.find(ORDER._replace(version="005010")).name == "x12-005010-850"
    assert schemas.find(ORDER._replace(version="003040")) is None
    assert schemas.validator(ORDER) is schemas.validator(ORDER._replace(version="004010"))
    assert schemas.check() == []


def test_a_partners_schema_is_not_used_for_others_unless_it_says_so(tmp_path):
    assert library(tmp_path, acme=f"{ACME}    standard: x12\n    type: 850\n").find(ORDER).built_in
    assert library(tmp_path, acme=f"{ACME}    default: true\n").find(ORDER).name == "acme"


def test_of_a_partners_schemas_the_one_for_the_version_wins(tmp_path):
    schemas = library(tmp_path, old="extends: x12-004010-850", new="extends: x12-005010-850")
    assert schemas.find(ORDER, ["new", "old"]).name == "old"


def test_the_closest_version_wins_and_a_tie_is_an_error(tmp_path):
    schemas = library(tmp_path, one=OWN, two=OWN, vics=OWN.replace("004010", "004010VICS"))
    assert schemas.find(ORDER).name == "vics"
    tie = [("ambiguous-schema", "schemas/two.yaml:2")]
    assert error_of(lambda: schemas.find(ORDER._replace(version="004010"))) == tie
    assert [(problem.code, problem.place) for problem in schemas.check()] == tie


@pytest.mark.parametrize("name", ["guides/own", "Guides/OWN", "guides/own.yaml", "schemas\\guides\\own.yaml"])
def test_a_name_as_people_write_it(tmp_path, name):
    assert library(tmp_path, guides__own=OWN).get(name).name == "guides/own"


def test_naming_a_schema_that_is_missing_or_for_another_type(tmp_path):
    schemas = library(tmp_path, own=OWN, shared="elements: {a: AN}")
    assert error_of(lambda: schemas.find(ORDER, ["onw"])) == [("unknown-schema", None)]
    assert error_of(lambda: schemas.find(DocumentType("x12", "810", schema="own"))) == [
        ("wrong-schema", "schemas/own.yaml")
    ]
    assert error_of(lambda: schemas.get("shared")) == [("wrong-schema", "schemas/shared.yaml")]


def test_a_schema_that_is_not_used_is_not_parsed(tmp_path):
    schemas = library(tmp_path, own=OWN, other="standard: x12\ntype: 810\nstructure: [[[")
    assert schemas.find(ORDER).name == "own"
    assert [problem.place[:18] for problem in schemas.check()] == ["schemas/other.yaml"]


@pytest.mark.parametrize(
    "text",
    [
        '{standard: x12, type: "850", structure: [BEG]}',
        '---\r\n"standard": x12\r\ntype:\r\n  850\r\nstructure: [BEG]\r\n',
        "\ufeffstandard: 'x12'  # a comment\ntype : 850\nstructure:\n- BEG\n",
        "# type: 810\nstandard: x12\ntype: 850\nversion: 00401\nstructure: [BEG]",
    ],
)
def test_a_schema_is_found_however_its_yaml_is_laid_out(tmp_path, text):
    assert library(tmp_path, own=text).find(ORDER).name == "own"


def test_the_digest_follows_the_users_files(tmp_path):
    digests = [Library(tmp_path / "none").digest, library(tmp_path, own=OWN).digest, Library(tmp_path).digest]
    digests.append(library(tmp_path, own=OWN.replace("BEG M", "BEG O")).digest)
    assert digests[1] == digests[2] and len(set(digests)) == 3


def test_tightening_a_profile(tmp_path):
    schemas = library(tmp_path, acme=ACME)
    validator = schemas.validator(ORDER, ["acme"])
    good = "BEG*00*SA*1**20270104~REF*IA*1~REF*DP*1~CSH*Y~N1*BT*A~N1*ST*B~N4*Oslo**0150~PO1*1*1*EA*2~CTT*1~"
    assert faults(validator, good) == []
    bad = "BEG*00*NE*12345**20270104~CUR*BY*USD~N1*BT*A~N4*Oslo~N1*ST*B~N4*Oslo~PO1*1**EA~"
    assert faults(schemas.validator(ORDER), bad) == [("conditional-rule", 8, "PO102")]
    assert faults(validator, bad) == [
        ("unknown-code", 2, "BEG02"),
        ("too-long", 2, "BEG03"),
        ("unused-segment", 3, "CUR"),
        ("missing-segment", 4, "REF"),
        ("missing-segment", 4, "CSH"),
        ("missing-element", 7, "N403"),
        ("missing-element", 8, "PO102"),
        ("conditional-rule", 8, "PO102"),
        ("paired-rule", 8, "PO104"),
        ("missing-segment", 9, "CTT"),
    ]


def test_a_shared_element_can_be_tightened_wherever_it_is_used(tmp_path):
    validator = library(tmp_path, acme="extends: x12-004010-850\nelements: {unit: {codes: EA}}").validator(
        ORDER, ["acme"]
    )
    assert faults(validator, "BEG*00*SA*1**20270104~PO1*1*1*CA~") == [("unknown-code", 3, "PO103")]


def test_check_finds_every_mistake_with_its_line(tmp_path):
    schemas = library(
        tmp_path,
        a="""
            standard: x12
            structure:
              - BEG often
              - {segment: REF, repat: 2}
              - {loop: N1}
            segments:
              BEG:
                elements:
                  - M AN 9/2
                rules: [X0102]
        """,
        b="""
            standard: x12
            elements:
              loop: {components: [loop]}
            segments:
              BEG:
                elements:
                  - M AN 1/2
                  - M DATE 8
                rules: P0203
            structure:
              - ST M
              - beg
              - {segment: REF, level: S}
        """,
        c="extends: x12-004010-850\nchange:\n  P01/PID: required\n  BEG/X: unused",
        d="extends: e",
        e="extends: d",
        f="extends: x12-4010-850",
        g="name: f\nelements: {}",
        h="standard: x13",
    )
    assert sorted((problem.place, problem.code) for problem in schemas.check()) == sorted(
        [
            *((f"schemas/a.yaml:{line}", "bad-setting") for line in (3, 5, 9, 10)),
            ("schemas/a.yaml:4", "unknown-key"),
            *((f"schemas/b.yaml:{line}", "bad-schema") for line in (3, 8, 9, 11, 12, 13)),
            *((f"schemas/{place}", "bad-schema") for place in ("c.yaml:3", "c.yaml:4", "d.yaml:1", "e.yaml:1")),
            ("schemas/f.yaml:1", "unknown-schema"),
            ("schemas/g.yaml", "repeated-schema"),
            ("schemas/h.yaml:1", "bad-setting"),
        ]
    )
