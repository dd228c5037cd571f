import re

import pytest
from pydantic import ValidationError
from support.interchanges import edifact_partner, x12_partner

from edibatch import edi


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"sender": {"qualifier": "ZZ", "id": "A" * 16}}, "1 to 15 characters, and has 16"),
        ({"sender": {"qualifier": "1", "id": "AB"}}, "exactly 2"),
        ({"sender": {"qualifier": "ZZ", "id": "A*B"}}, "sender.id holds"),
        ({"sender": {"qualifier": "ZZ", "id": "A\x01B"}}, "control character"),
        ({"sender": {"qualifier": "ZZ", "id": "AB "}}, "space"),
        ({"sender": {"qualifier": "ZZ", "id": "MÖ"}, "encoding": "utf-8"}, "ASCII"),
        ({"delimiters": {"element": "|", "segment": "|"}}, "must differ"),
        ({"delimiters": {"component": "^"}}, "repetition by default"),
        ({"delimiters": {"element": "A"}}, "a letter, a digit or a space"),
        ({"delimiters": {"repetition": "U"}}, "a letter, a digit or a space"),
        ({"delimiters": {"component": "7"}}, "a letter, a digit or a space"),
        ({"delimiters": {"segment": " "}}, "a letter, a digit or a space"),
        ({"delimiters": {"segment": "\\n"}}, "double quotes"),
        ({"delimiters": {"element": "\n"}}, "line break"),
        ({"delimiters": {"segment": "\n", "suffix": "\n"}}, "line break"),
        ({"delimiters": {"suffix": "x"}}, "double quotes"),
        ({"delimiters": {"segment": "…"}}, "cannot be written in ascii"),
        ({"encoding": "klingon"}, "not an encoding"),
        ({"encoding": "base64"}, "not an encoding"),
        ({"encoding": "utf-16"}, "cannot be written in utf-16"),
        ({"version": "004010"}, "five digits"),
        ({"document_types": {"PO": {}}}, "not a transaction set"),
        ({"group": {"sender": "A~B"}}, "group.sender holds"),
        ({"replace": {"*": "~"}}, "segment terminator"),
        ({"replace": {".": ""}}, "tags, codes or numbers"),
        ({"numbers": {"interchange": {"prefix": "A"}}}, "takes no prefix"),
        ({"numbers": {"interchange": {"start": "1000000000"}}}, "above 999999999"),
        ({"numbers": {"group": {"start": "9", "end": "8"}}}, "after their end"),
        ({"numbers": {"document": {"prefix": "ABCDEFGHI"}}}, "leave none"),
        ({"numbers": {"interchange": {"run_on": "false"}}}, "unknown_key"),
    ],
)
def test_an_x12_mistake_is_refused_on_loading(settings, said):
    with pytest.raises(ValidationError, match=re.escape(said)):
        x12_partner(**settings)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"syntax": "UNOC"}, "UNOC:3"),
        ({"syntax": "UNOC:5"}, "1 to 4"),
        ({"syntax": "UNOZ:3"}, "not a character set"),
        ({"delimiters": {"release": "+"}}, "must differ"),
        ({"delimiters": {"element": "*"}, "syntax": "UNOC:4"}, "repetition"),
        ({"delimiters": {"element": ","}, "decimal": ","}, "decimal mark"),
        ({"delimiters": {"element": "|"}, "una": "false"}, "without UNA"),
        ({"syntax": "UNOA:2", "sender": {"id": "lower"}}, "UNOA does not have"),
        ({"sender": {"id": "A", "sub_id": "B"}}, "syntax version 4"),
        ({"group": {"agency": "UN"}}, "ung: true"),
        ({"numbers": {"interchange": {"prefix": "AB", "end": str(10**12)}}}, "above 999999999999"),
    ],
)
def test_an_edifact_mistake_is_refused_on_loading(settings, said):
    with pytest.raises(ValidationError, match=re.escape(said)):
        edifact_partner(**settings)


def test_a_password_stays_out_of_messages_and_reprs():
    with pytest.raises(ValidationError) as raised:
        x12_partner(security={"qualifier": "01", "value": "far-too-secret"})
    assert "secret" not in raised.value.errors()[0]["msg"]
    assert "secret" not in repr(x12_partner(security={"qualifier": "01", "value": "secret"}))
    assert "secret" not in repr(edifact_partner(password={"value": "secret"}))


def test_a_star_is_free_for_other_uses_before_syntax_4():
    assert edifact_partner(delimiters={"element": "*"}).delimiters.element == "*"


def test_the_plain_fields_and_the_address():
    partner = x12_partner(schema="strict", test="true", party_id="7", acknowledge_within="2h")
    assert (partner.schemas, partner.party_id, partner.acknowledge_within.seconds) == (("strict",), "7", 7200)
    assert partner.writer().address == edi.EnvelopeAddress("x12", "ZZ:MYCO", "ZZ:ACME", True)


def test_numbers_fill_their_fields_unless_told_otherwise():
    writer = x12_partner(numbers={"document": {"prefix": "PO", "run_on": "true"}}).writer()
    assert writer.interchange_numbers == edi.Numbering(1, 999_999_999)
    assert writer.document_numbers == edi.Numbering(1, 9_999_999, prefix="PO", digits=4)
    assert not x12_partner().writer().document_numbers.run_on
    assert edifact_partner().writer().group_numbers is None
