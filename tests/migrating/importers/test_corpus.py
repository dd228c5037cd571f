"""The importers against files that other people wrote."""

import pytest
from support.imports import import_file

from edibatch import edi
from edibatch.core.documents import DocumentType
from edibatch.edi.schema import Library
from edibatch.migrating.biztalk.layouts import layouts_of

TYPES = ("ORDERS", "INVOIC")
KNOWN_DIFFERENCES = {
    # The directory's notes allow more codes than the XSD lists.
    "Terms of payment identification",
    "Equipment size and type identification",
    "Price qualifier",
    # The XSD has no list.
    "Stages qualifier",
    "Section identification",
}


@pytest.fixture(scope="module")
def d96a(shared, tmp_path_factory):
    """Both imports in one workspace, and the names that each gave to a type's schema."""
    root = tmp_path_factory.mktemp("d96a")
    import_file(shared / "corpus/un/d96a.zip", root, TYPES)
    for path in (shared / "corpus/biztalk-xsd").iterdir():
        import_file(path, root)
    return Library(root / "schemas"), {each: (f"d96a/{each}", f"Integration__EFACT_D96A_{each}") for each in TYPES}


def differing_codes(ours, theirs):
    """Asserts that all else is equal. An XSD gives no length where it lists the codes."""
    assert ours.keys() == theirs.keys()
    for one, other in zip(ours.values(), theirs.values(), strict=True):
        assert (one.usage, one.repeat, one.type) == (other.usage, other.repeat, other.type)
        assert other.codes or (one.least, one.most) == (other.least, other.most)
        yield from [one.name] * (one.codes != other.codes)
        yield from differing_codes(one.components, other.components)


def outline(slot):
    return slot.segment and slot.label, slot.usage, slot.repeat, list(map(outline, slot.nodes))


@pytest.mark.parametrize("message", TYPES)
def test_the_directory_and_the_xsd_say_the_same(d96a, message):
    library, names = d96a
    directory, xsd = map(library.get, names[message])
    assert outline(directory.root) == outline(xsd.root)
    pairs = [(segment.elements, xsd.segments[tag].elements) for tag, segment in directory.segments.items()]
    assert {name for pair in pairs for name in differing_codes(*pair)} <= KNOWN_DIFFERENCES


def test_they_find_the_same_faults_in_real_documents(d96a, shared):
    library, names = d96a
    verdicts = []
    for path in sorted((shared / "corpus/edifact").iterdir()):
        if b"D:96A" not in path.read_bytes():
            continue
        with path.open("rb") as file:
            found = [
                pair for chunk in edi.read(file, path.name) for pair in zip(chunk.kinds, chunk.bodies, strict=True)
            ]
        for kind, body in found:
            if kind.type in TYPES and kind.version.startswith("D:96A"):
                faults = (library.validator(kind, [name]).validate([body]).get(0, []) for name in names[kind.type])
                directory, xsd = ([(fault.code, fault.position, fault.element) for fault in each] for each in faults)
                assert directory == xsd, path.name
                verdicts.append(not directory)
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(("release", "messages"), [("96A", 125), ("01B", 194)])
def test_every_message_of_a_directory_imports(shared, tmp_path, release, messages):
    result = import_file(shared / f"corpus/un/d{release.lower()}.zip", tmp_path)
    assert (len(result.files), result.notes) == (messages + 1, ())
    library = Library(tmp_path / "schemas")
    assert library.check() == []
    # What is known of composites without a schema must not contradict the directory.
    checked = 0
    for message in ("ORDERS", "INVOIC", "DESADV", "IFTMIN", "APERAK"):
        kind = DocumentType("edifact", message, f"D:{release}")
        common = layouts_of(kind, Library(None).find(kind))
        for tag, segment in library.find(kind).segments.items():
            places = {(element.id, at) for at, element in segment.elements.items() if element.components}
            for composite, at in places:
                if known := tag in common and common[tag].composites.get(composite):
                    assert at in known, (tag, composite)
                    checked += 1
    assert checked > 200
