"""Each way of damaging a valid document is caught, at the place of the damage."""

import pytest
from support.schemas import body, faults
from support.valid_documents import VALID

from edibatch.core.documents import COMPONENT, ELEMENT, SEGMENT, DocumentType
from edibatch.edi.schema import Library
from edibatch.edi.schema.elements import NUMBERS, date_form

PROFILES = Library(None)
each_kind = pytest.mark.parametrize("kind", VALID, ids=lambda kind: f"{kind.type}-{kind.version}")


def segments_of(kind):
    return body(VALID[kind]).split(SEGMENT)[:-1]


def found(kind, segments):
    return faults(PROFILES.validator(kind), SEGMENT.join(segments) + SEGMENT)


def values_of(kind):
    """Each simple value's definition, position and name, and a function that gives the segments with it replaced."""
    segments, schema = segments_of(kind), PROFILES.find(kind)
    for index, segment in enumerate(segments):
        tag, *elements = segment.split(ELEMENT)
        for position, text in enumerate(elements, 1):
            element = schema.element(tag, position)
            for component, value in enumerate(text.split(COMPONENT), 1):

                def replaced(new, index=index, position=position, component=component):
                    fields = [field.split(COMPONENT) for field in segments[index].split(ELEMENT)]
                    fields[position][component - 1] = new
                    changed = ELEMENT.join(COMPONENT.join(field).rstrip(COMPONENT) for field in fields)
                    return [*segments[:index], changed.rstrip(ELEMENT), *segments[index + 1 :]]

                if value and element.components:
                    yield element.components[component], index + 2, f"{tag}{position:02}-{component}", replaced
                elif value:
                    yield element, index + 2, f"{tag}{position:02}", replaced


@each_kind
def test_the_document_is_valid_as_it_stands(kind):
    assert PROFILES.find(kind).built_in
    assert found(kind, segments_of(kind)) == []


@each_kind
def test_a_dropped_repeated_or_moved_heading(kind):
    first, *others = segments_of(kind)
    tag = first.partition(ELEMENT)[0]
    assert found(kind, others) == [("missing-segment", 2, tag)]
    assert found(kind, [first, first, *others]) == [("too-many-segments", 3, tag)]
    assert found(kind, [*others, first]) == [
        ("missing-segment", 2, tag),
        ("segment-out-of-order", len(others) + 2, tag),
    ]


@each_kind
def test_every_lengthened_value(kind):
    for element, position, name, replaced in values_of(kind):
        code = {"DT": "not-a-date", "TM": "not-a-time"}.get(element.type, "too-long")
        longer = ("1" if element.type in NUMBERS else "X") * (element.most + 1)
        assert (code, position, name) in found(kind, replaced(longer))


@each_kind
def test_every_mistyped_value(kind):
    typed = [value for value in values_of(kind) if value[0].type in NUMBERS or date_form(value[0])]
    assert typed
    for element, position, name, replaced in typed:
        code = {"DT": "not-a-date", "TM": "not-a-time"}.get(element.type, "not-a-number")
        assert found(kind, replaced("1O")) == [(code, position, name)]


@each_kind
def test_every_emptied_value_that_is_required(kind):
    # A composite that loses its only value is absent as a whole, which is another matter.
    alone = {"QTY03-1", "GIN02-1"}
    required = [value for value in values_of(kind) if value[0].usage == "required" and value[2] not in alone]
    assert required
    for _, position, name, replaced in required:
        assert ("missing-element", position, name) in found(kind, replaced(""))


ORDER = DocumentType("x12", "850", "004010")


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ([0, 1, 2, 3, 4, 6, 5, 7, 8, 9, 10], [("segment-out-of-order", 8, "N3")]),
        ([0, 1, 2, 3, 5, 4, 6, 7, 8, 9, 10], [("segment-out-of-order", 6, "N3")]),
        ([0, 10, 1, 2, 3, 4, 5, 6, 7, 8, 9], [("segment-out-of-order", 3, "CTT")]),
        ([0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 9], [("segment-out-of-order", 12, "PO1")]),
        ([0, 1, 2, 3, 4, 5, 5, 5, 6, 7, 8, 9, 10], [("too-many-segments", 9, "N3")]),
        ([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10], [("too-many-segments", 13, "CTT")]),
        ([0, 1, 2, 3, 4, 5, 6, 7, 8, 10], [("wrong-line-count", 11, "CTT01")]),
        ([0, 1, 2, 3, 4, 5, 6], [("missing-segment", 9, "PO1")]),
    ],
)
def test_a_rearranged_order_has_one_fault(order, expected):
    segments = segments_of(ORDER)
    assert found(ORDER, [segments[index] for index in order]) == expected


def test_all_the_faults_of_a_document_are_named():
    text = "BEG*00*SA***20270231~N1*ST~PO1*1*12,5O*EA~CTT*3~"
    problems = PROFILES.validator(ORDER).validate([body(VALID[ORDER]), body(text)])
    assert list(problems) == [1]
    assert [(p.code, p.segment, p.position, p.element, p.value) for p in problems[1]] == [
        ("missing-element", "BEG", 2, "BEG03", None),
        ("not-a-date", "BEG", 2, "BEG05", "20270231"),
        ("required-rule", "N1", 3, "N102", None),
        ("not-a-number", "PO1", 4, "PO102", "12,5O"),
        ("wrong-line-count", "CTT", 5, "CTT01", "3"),
    ]
