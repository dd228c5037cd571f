import io
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.interchanges import CLAIM, ORDER, ORDERS, body, edifact_partner, faults, isa, read, written, x12_partner

from edibatch import edi
from edibatch.core import limits
from edibatch.core.problems import InputError
from edibatch.edi.reading import buffer, scanner

BODIES = [body("BEG|00|SA|U1", "Z1|ST|AB¦C D"), body("BEG|00|SA|U2")]
X12 = (
    f"{isa()}GS*PO*MYCO*ACME*20270104*1530*1*X*004010~"
    "ST*850*0001~BEG*00*SA*U1~Z1*ST*AB>C D~SE*4*0001~ST*850*0002~BEG*00*SA*U2~SE*3*0002~GE*2*1~IEA*1*000000001~"
)
EDIFACT = (
    "UNA:+.? 'UNB+UNOC:3+MYCO:14+ACME:14+270104:1530+12+WORD'"
    "UNH+1+ORDERS:D:96A:UN'BEG+00+SA+U1'Z1+ST+AB:C D'UNT+4+1'UNH+2+ORDERS:D:96A:UN'BEG+00+SA+U2'UNT+3+2'UNZ+2+12'"
)
TWO_GROUPS = X12.replace("IEA*1", "GS*IN*MYCO*ACME*20270104*1530*2*X*004010~ST*810*0001~BIG*1~SE*3*0001~GE*1*2~IEA*2")


def wrap(text, width, end="\n"):
    return end.join(text[start : start + width] for start in range(0, len(text), width))


def sound_bodies(content):
    documents = read(content)
    assert [problem for document in documents for problem in document.problems] == []
    return [document.body for document in documents]


def refusal(content):
    chunks = edi.read(io.BytesIO(content.encode() if isinstance(content, str) else content), "in.edi")
    with pytest.raises(InputError) as raised:
        next(chunks)
    assert raised.value.problems[0].place == "in.edi"
    return raised.value.problems[0].code


def test_x12_kinds_and_properties():
    first, second = read(X12.replace("*00*          *ZZ", "*01*SECRET    *ZZ"))
    assert (first.body, second.body) == tuple(BODIES)
    assert first.kind == ORDER._replace(group="PO")
    assert first.kind is second.kind
    assert second.properties.items() >= {"isa06": "MYCO", "isa13": "000000001", "gs03": "ACME", "st02": "0002"}.items()
    assert "SECRET" not in str(first.properties)
    assert first.properties.keys() <= edi.ENVELOPE_PROPERTIES


def test_edifact_kinds_and_properties():
    first, _ = read(EDIFACT.replace("96A:UN'", "96A:UN:EAN008+REF+1:C'", 1))
    assert first.kind == ORDERS._replace(version="D:96A:UN:EAN008", header=body("REF|1¦C")[:-1])
    assert first.properties.items() >= {"unb1_1": "UNOC", "unb3_1": "ACME", "unb5": "12", "unh1": "1"}.items()
    assert "WORD" not in str(first.properties)


def test_a_key_is_the_envelope_the_position_and_the_content():
    text = X12.replace("AB>C D", "A B>C")
    keys = [document.key for document in read(text)]
    # The ledger remembers documents by these, so a change to them would send old files again.
    assert keys == ["MYCO/000000001/1/d3742ee4f6e5a898", "MYCO/000000001/2/bdce470e6742f8c2"]
    assert [document.key for document in read(text.replace("~", "~\r\n").replace("*", "|"))] == keys
    for old, new in [("U1", "U9"), ("*P*", "*T*"), ("ACME ", "ACMF "), ("000000001", "000000002"), ("*850", "*860")]:
        assert read(text.replace(old, new))[0].key != keys[0]


@pytest.mark.parametrize("text", [X12, EDIFACT])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text, end: text.replace(end, end + "\n"),
        lambda text, end: text.replace(end, end + "\r\n"),
        lambda text, end: text.replace(end, end + " \r\n\r\n\t  "),
        lambda text, end: text.replace(end, "\n"),
        lambda text, end: text.replace(end, "\r"),
        lambda text, end: text.replace(end, "\r\n").replace("\nB", "\n  B"),
        lambda text, end: text.replace(end, "…"),
        lambda text, end: text.replace(end, "\x85").encode("latin-1"),
        lambda text, end: text.replace(end, "\x04"),
        lambda text, end: text.replace("*", "\t").replace("+", "\t"),
        lambda text, end: text.replace("*", "\x02").replace("+", "\x02"),
        lambda text, end: text.replace("U2", "U2" + ("**>" if end == "~" else "++:")),
        lambda text, end: text.replace("U2" + end, "U2" + end * 2),
        lambda text, end: text.removesuffix(end),
        lambda text, end: f"\r\n  {text}{end}   \0\0\x1a",
        lambda text, end: text.encode("utf-8-sig"),
        lambda text, end: text.encode("utf-16"),
        lambda text, end: ("\ufeff" + text).encode("utf-16-be"),
        lambda text, end: text.encode("utf-32"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text, saved):
    assert sound_bodies(saved(text, text[-1])) == BODIES


@pytest.mark.parametrize("text", [X12, EDIFACT])
def test_a_file_wrapped_at_any_width(text):
    for width in range(1, 120):
        assert sound_bodies(wrap(text, width, "\r\n" if width % 2 else "\n")) == BODIES, width


def test_spaces_at_the_end_of_a_line_are_data_unless_isa_has_them_too():
    assert sound_bodies(X12.replace("U2", "U2*").replace("~", "   \r\n")) == BODIES
    assert sound_bodies(X12.replace("U2", "U2 ").replace("~", "\n"))[1] == body("BEG|00|SA|U2 ")


def test_an_isa_without_padding_and_a_una_without_its_space():
    assert sound_bodies(X12.replace(" " * 10, "")) == BODIES
    assert sound_bodies(EDIFACT.replace("? '", "?'")) == BODIES


def test_without_una_the_delimiters_are_the_usual_ones_or_those_of_level_b():
    bare = EDIFACT.removeprefix("UNA:+.? '")
    assert sound_bodies(bare) == sound_bodies(bare.translate(str.maketrans("+:'", "\x1d\x1f\x1c"))) == BODIES


@pytest.mark.parametrize("between", ["", "\r\n", "\ufeff", "\x1a"])
@pytest.mark.parametrize("last", [None, -1])
def test_joined_files_are_each_read_with_their_own_delimiters(between, last):
    files = [X12, X12.translate(str.maketrans("*~>", "|\n*")), EDIFACT.translate(str.maketrans("+:'", "*=~")), EDIFACT]
    assert sound_bodies(between.join(text[:last] for text in [*files, EDIFACT[9:], X12])) == BODIES * 6


@pytest.mark.parametrize(
    ("version", "value"), [("U*00401", "U^1"), ("^*00401", "U^1"), ("U*00501", "U^1"), ("^*00501", "U‖1")]
)
def test_isa11_repeats_only_from_00402_and_never_as_a_letter(version, value):
    assert read(X12.replace("U*00401", version).replace("U2", "U^1"))[1].body == body(f"BEG|00|SA|{value}")


@pytest.mark.parametrize(("level", "value"), [("UNOC:3", "a*b"), ("UNOC:4", "a‖b")])
def test_edifact_repeats_only_in_syntax_4(level, value):
    text = EDIFACT.replace("? '", "?*'").replace("UNOC:3", level).replace("U2", "a*b")
    assert read(text)[1].body == body(f"BEG|00|SA|{value}")


@pytest.mark.parametrize(
    ("released", "value"), [("ok??", "ok?"), ("a?'UNZ?+1", "a'UNZ+1"), ("???'", "?'"), ("?\n'x", "'x"), ("?+?:", "+:")]
)
def test_release_characters(released, value):
    assert sound_bodies(EDIFACT.replace("U2", released))[1] == body(f"BEG|00|SA|{value}")


@pytest.mark.parametrize("text", [X12, EDIFACT, EDIFACT.replace("UNOC", "UNOA")])
@pytest.mark.parametrize("codec", ["utf-8", "windows-1252"])
def test_western_text_is_never_garbled(text, codec):
    assert sound_bodies(text.replace("U2", "Malmö 5€").encode(codec))[1] == body("BEG|00|SA|Malmö 5€")


@pytest.mark.parametrize(
    ("level", "value", "codec"),
    [
        ("UNOE", "\u0422\u0410", "iso8859-5"),
        ("UNOE", "Москва", "utf-8"),
        ("UNOC", "Ø½", "latin-1"),
        ("UNOC", "Москва", "utf-8"),
    ],
)
def test_text_that_is_utf8_by_accident_is_read_as_declared(level, value, codec):
    assert sound_bodies(EDIFACT.replace("UNOC", level).replace("U2", value).encode(codec))[1].endswith(value + "\x04")


@pytest.mark.parametrize(
    ("value", "code"), [(b"\x81", "encoding"), (b"\xe9\xc3\xa9", "encoding"), (b"a\x00b\x01", "reserved-character")]
)
def test_unreadable_text_suspends_its_document_alone(value, code):
    first, second = read(X12.encode().replace(b"U2", value))
    assert (first.codes, set(second.codes)) == ([], {code})
    assert "\x00" not in second.body


@pytest.mark.parametrize(("una", "read_as"), [("UNA:+,? '", "1.500"), ("", "1.500"), ("UNA:+.? '", "1,500")])
def test_a_decimal_comma_becomes_a_point_unless_una_denies_it(una, read_as):
    text = una + EDIFACT[9:].replace("BEG+00+SA+U2", "QTY+21:1,500:1,5")
    assert read(text)[1].body == body(f"QTY|21¦{read_as}¦1,5")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("SE*4*0001", "SE*5*0001", [["wrong-count"], [], []]),
        ("SE*3*0002", "SE*3*0003", [[], ["wrong-reference"], []]),
        ("SE*4*0001", "SE*004*1", [[], [], []]),
        ("GE*2*1", "GE*3*1", [["wrong-count"], ["wrong-count"], []]),
        ("GE*1*2", "GE*1*9", [[], [], ["wrong-reference"]]),
        ("GE*2*1~", "", [["missing-envelope"], ["missing-envelope"], []]),
        ("IEA*2", "IEA*3", [["wrong-count"]] * 3),
        ("IEA*2*000000001", "IEA*2*000000002", [["wrong-reference"]] * 3),
        ("SE*4*0001~", "", [["missing-trailer"], [], []]),
        ("SE*4*0001~", "SE*4*0001~REF*1~", [[], ["stray-segment"], [], []]),
        ("ST*810*0001~BIG*1~SE*3*0001~", "", [[], [], ["wrong-count"]]),
        ("IEA*2*000000001~", "IEA*2*000000001~Sent from my phone", [[], [], [], ["stray-text"]]),
        ("ISA", "Dear all,\nISA", [["stray-text"], [], [], []]),
        ("GS*PO", "ISB*1~GS*PO", [[], [], []]),
    ],
)
def test_a_fault_suspends_only_what_it_puts_in_doubt(old, new, expected):
    assert [document.codes for document in read(TWO_GROUPS.replace(old, new))] == expected


def test_a_wrong_count_is_named_and_leaves_the_body_whole():
    first, _ = read(X12.replace("SE*4", "SE*40"))
    [problem] = first.problems
    assert problem.describe().startswith('in.edi, row 1: SE01 counts "40" segments, but document "0001" has 4')
    assert (problem.element, problem.position, first.body) == ("SE01", 4, BODIES[0])
    assert problem.code in edi.ENVELOPE_FAULTS


def test_unz_counts_groups_if_there_are_any():
    grouped = written(edifact_partner(ung="true"), ORDERS, *BODIES)
    assert sound_bodies(grouped) == BODIES
    assert read(grouped.replace(b"UNZ+1", b"UNZ+2"))[0].codes == ["wrong-count"]


@pytest.mark.parametrize("text", [X12, EDIFACT])
def test_a_file_cut_anywhere_is_refused_whole(text):
    for length in range(1, len(text) - 1):
        assert refusal(text[:length]) in ("cut-short", "not-edi"), length
        assert refusal(text + text[:length]) == "cut-short", length
    assert refusal(text[: text.index("BEG")] + text) == "cut-short"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "not-edi"),
        (b"order_id,qty\n1,2\n", "not-edi"),
        (b"ISAAC,NEWTON\n", "not-edi"),
        (bytes(range(256)), "not-edi"),
        (X12.replace("*U*00401", ""), "bad-envelope"),
        (EDIFACT.replace("UNA:+", "UNA++"), "bad-envelope"),
        (X12.encode("utf-16")[:-1], "encoding"),
    ],
)
def test_what_is_no_edi_is_refused(content, code):
    assert refusal(content) == code


@pytest.mark.parametrize("limit", ["SEGMENT_CHARACTERS", "DOCUMENT_CHARACTERS", "SUBMITTED_FILE_BYTES"])
def test_limits(monkeypatch, limit):
    text = X12.replace("U2", "x" * 600_000)
    assert len(read(text)) == 2
    monkeypatch.setattr(limits, limit, 500_000)
    assert refusal(text) == "too-large"


def test_documents_without_an_envelope():
    messages = EDIFACT[EDIFACT.index("UNH") : EDIFACT.index("UNZ")]
    assert sound_bodies(messages) == BODIES
    assert refusal(messages[:-10]) == "cut-short"
    for first, last, version in [("ST", "GE", ""), ("GS", "IEA", "004010")]:
        doubtful, plain = read(X12[X12.index(first + "*") : X12.index(last + "*")])
        assert (doubtful.codes, plain.codes) == (["unknown-delimiter"], [])
        assert (plain.body, plain.kind.version) == (BODIES[1], version)


PAYLOAD = b"a*b~SE*3*0002~\r\n>" + bytes(range(256))


@pytest.mark.parametrize("lead", [b"BIN*", b"BDS*NOF*"])
def test_a_binary_payload_is_passed_on_untouched(lead):
    segment = lead + b"%d*" % len(PAYLOAD)
    _, document = read(X12.encode().replace(b"BEG*00*SA*U2", segment + PAYLOAD))
    assert document.problems == []
    partner = x12_partner(delimiters={"element": "|"}, replace={"*": " ", "\n": " "}, transliterate="true")
    content = written(partner, document.kind, document.body)
    assert segment.replace(b"*", b"|") + PAYLOAD + b"~SE|3|" in content
    assert read(content)[0].body == document.body


@pytest.mark.parametrize("length", ["2", "99999", "x", "9" * 40])
def test_a_payload_of_another_length_is_refused_by_name(length):
    first, second = read(X12.replace("BEG*00*SA*U2", f"BIN*{length}*abc"))
    assert (first.codes, second.codes, second.problems[0].segment) == ([], ["binary-length"], "BIN")


@pytest.mark.parametrize("st03", ["*005010X222A1", "*005010X222", ""])
def test_st03_survives_rebatching(st03):
    text = written(x12_partner(), CLAIM, BODIES[1]).replace(b"0001*005010X222A1", b"0001" + st03.encode())
    [document] = read(text)
    assert written(x12_partner(), document.kind, document.body) == text


def test_data_is_checked_again_under_other_delimiters():
    _, document = read(X12.replace("U2", "10:30"))
    partner = x12_partner(delimiters={"component": ":"})
    assert faults(partner, document.kind, document.body) == [("delimiter-in-data", "BEG03")]


def test_a_ta1_is_a_document():
    [document] = read(f"{isa()}TA1*000000050*200229*1200*A*000~IEA*0*000000001~")
    assert (document.kind.type, document.body, document.problems) == (
        "TA1",
        body("TA1|000000050|200229|1200|A|000"),
        [],
    )


@given(st.integers(1, 64), st.integers(8, 200), st.integers(1, 90))
def test_where_blocks_and_runs_end_makes_no_difference(block, run, width):
    text = wrap(TWO_GROUPS + EDIFACT.replace("U2", "?'??é?'UNZ?+") + X12.replace("~", "…"), width)
    expected = read(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(buffer, "_BLOCK_BYTES", block)
        patch.setattr(scanner, "_RUN_BYTES", run)
        patch.setattr(scanner, "_SMALL_FILE_BYTES", 0)
        assert read(text) == expected
    assert [document.codes for document in expected] == [[]] * 7


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(count):
        path = tmp_path / f"{count}.edi"
        path.write_bytes(written(x12_partner(), ORDER, *[body("MSG|" + "x" * 1000)] * count))
        tracemalloc.start()
        with path.open("rb") as file:
            assert sum(len(chunk) for chunk in edi.read(file, "big.edi") if not chunk.problems) == count
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(48_000) < 1.2 * peak(12_000)


def test_one_document_of_100_000_members():
    members = body("INS|Y|18|021", "NM1|IL|1|DOE|JOHN") * 100_000
    assert sound_bodies(written(x12_partner(), ORDER._replace(type="834"), members, BODIES[1])) == [members, BODIES[1]]


def test_show_indents_each_envelope():
    lines = list(edi.show(io.BytesIO((wrap(X12, 80) + EDIFACT.replace("U1", "é?+\x1b")).encode()), "in.edi"))
    assert lines[0] == isa()
    assert lines[2:4] == ["    ST*850*0001~", "      BEG*00*SA*U1~"]
    assert lines[9:12] == ["  GE*2*1~", "IEA*1*000000001~", "UNA:+.? '"]
    assert lines[13:15] == ["  UNH+1+ORDERS:D:96A:UN'", "    BEG+00+SA+é?+\\x1b'"]


def test_show_gives_what_there_is_of_a_file_that_is_cut_short():
    lines = []
    with pytest.raises(InputError, match="cut short"):
        lines.extend(edi.show(io.BytesIO(X12[: X12.index("Z1")].encode()), "in.edi"))
    assert lines[-1].strip() == "BEG*00*SA*U1~"
