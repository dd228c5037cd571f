"""A file whose separators leave a value in doubt is read rightly, or held."""

import io

import pytest
from support.interchanges import body, isa, read

from edibatch import edi
from edibatch.core.problems import InputError


def interchange(*documents, repetition="^", component=">", extension=""):
    header = isa(version=f"{repetition}*00704").replace(">~", f"{component}~")
    sets = "".join(f"ST*271*000{n}~{text}SE*{text.count('~') + 2}*000{n}~" for n, text in enumerate(documents))
    return f"{header}{extension}GS*HB*MYCO*ACME*20270104*1530*1*X*007040~{sets}GE*{len(documents)}*1~IEA*1*000000001~"


def faults(text):
    return [[(each.code, each.position, each.element, each.value) for each in one.problems] for one in read(text)]


def test_one_character_for_repeats_and_components_holds_the_documents_that_use_it():
    text = interchange("HL*1~EB*1**1^33~", "EB*1**1~", component="^")
    assert faults(text) == [[("ambiguous-delimiter", 3, "EB03", "1^33")], []]


@pytest.mark.parametrize(
    ("segment", "component", "element", "value"),
    [
        ("MSG*OPEN 10:30~", ":", "MSG01", "OPEN 10:30"),
        ("N1*ST*A^B~", ":", "N102", "A^B"),
        ("REF*ZZ*A>1~", ">", "REF02", "A>1"),
        ("ZZZ*1*https://example.com~", ":", "ZZZ02", "https://example.com"),
        ("ZZZ*NOTE: FRAGILE~", ":", "ZZZ01", "NOTE: FRAGILE"),
        ("ZZZ*1*OPEN AT 10:30~", ":", "ZZZ02", "OPEN AT 10:30"),
        ("QTY*01*1:2~", ":", "QTY02", "1:2"),
        ("AMT*T*12.50~", ".", "AMT02", "12.50"),
    ],
)
def test_a_separator_that_stands_in_data_holds_its_document(segment, component, element, value):
    text = interchange("HL*1~", segment, component=component)
    assert faults(text) == [[], [("ambiguous-delimiter", 2, element, value)]]


def test_true_composites_and_repeats_pass():
    assert faults(interchange("REF*ZZ*1**A>B~CLM*1*2***11>B>1~EB*1**1^33~N10*A>B~")) == [[]]
    assert faults(interchange("QTY*01*1*EA>2~CTX*SUBSCRIBER NAME>A~SV1*HC>SOME TEXT>1~")) == [[]]


@pytest.mark.parametrize("end", ["~", "~\r\n", "\n"])
def test_the_release_character_of_isx_is_read(end):
    text = interchange("N1*ST*A\\*B\\>C\\\\*92~", extension="ISX*\\~").replace("~", end)
    [document] = read(text)
    assert (document.body, document.problems) == (body("N1|ST|A*B>C\\|92"), [])
    assert list(edi.show(io.BytesIO(text.encode()), "in.edi"))[1].strip().rstrip("~") == "ISX*\\"


def test_an_isx_without_a_release_character_changes_nothing():
    [document] = read(interchange("N1*ST*A\\*B~", extension="ISX**2~"))
    assert (document.body, document.problems) == (body("N1|ST|A\\|B"), [])


def test_an_isx_out_of_place_holds_all_that_follows():
    text = interchange("N1*ST*A\\*B~", extension="ISB*1~ISX*\\~")
    assert faults(text) == [[("ambiguous-delimiter", None, None, None)]]


@pytest.mark.parametrize(
    "text",
    [
        interchange("HL*1~", extension="ISX*>~"),
        interchange("HL*1~", extension="ISX*A~"),
        "UNA:+.?:'UNB+UNOC:4+A+B+20270104:1530+1'UNH+1+ORDERS:D:01B:UN'BGM+1'UNT+3+1'UNZ+1+1'",
        "UNA,+,? 'UNB+UNOC,3+A+B+270104,1530+1'UNH+1+ORDERS,D,01B,UN'QTY+21,1,5'UNT+3+1'UNZ+1+1'",
    ],
)
def test_a_header_that_gives_one_character_two_meanings_is_refused(text):
    with pytest.raises(InputError, match="bad-envelope"):
        read(text)
