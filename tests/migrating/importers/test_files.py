import os
from pathlib import Path

import pytest
from support.imports import ORDERS_EDIMAP, edimap, fields, import_file, read_yaml

from edibatch.core.problems import InputError, UsageError

FILES = ("maps/orders.yaml", "schemas/orders.yaml")


@pytest.fixture
def root(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


def imported(root, text=ORDERS_EDIMAP, name="orders.xml"):
    (root.parent / name).write_text(text, encoding="utf-8")
    return import_file(root.parent / name, root)


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def test_importing_again_changes_nothing(root):
    assert imported(root).files == FILES
    again = imported(root)
    assert (again.files, again.unchanged) == ((), FILES)


def test_a_newer_file_replaces_what_nobody_edited(root):
    imported(root)
    schema = root / FILES[1]
    schema.write_bytes(schema.read_bytes().replace(b"\n", b"\r\n"))
    assert imported(root, ORDERS_EDIMAP.replace("state", "region")).files == FILES
    assert "region" in schema.read_text()


def test_an_edited_file_stops_the_whole_import(root):
    imported(root)
    with (root / FILES[1]).open("a") as file:
        file.write("# mine\n")
    before = contents(root)
    with pytest.raises(UsageError, match=r"schemas/orders\.yaml.*import-would-overwrite"):
        imported(root, ORDERS_EDIMAP.replace("state", "region"))
    assert contents(root) == before


def test_another_file_of_a_like_name_does_not_replace_the_first(root):
    imported(root)
    with pytest.raises(UsageError, match="import-would-overwrite"):
        imported(root, ORDERS_EDIMAP.replace("state", "region"), "orders.edimap")


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_a_failed_write_leaves_nothing(root, monkeypatch, step):
    (root.parent / "orders.xml").write_text(ORDERS_EDIMAP)
    real = getattr(Path, step)

    def fail_on_schema(path, *arguments, **options):
        if path.parent.name == "schemas":
            raise OSError(28, "No space left on device")
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, step, fail_on_schema)
    with pytest.raises(UsageError, match="No space left"):
        import_file(root.parent / "orders.xml", root)
    assert contents(root) == {}


@pytest.mark.skipif(os.name == "nt", reason="con.xml cannot be made there")
def test_names_from_the_file_stay_names(root):
    text = edimap(
        f'<medi:segment segcode="A" xmltag="../../${{HOME}}: #1" maxOccurs="2">{fields("a}b")}</medi:segment>'
    )
    result = imported(root, text, "con.xml")
    assert result.files == ("maps/con-imported.yaml", "schemas/con-imported.yaml")
    assert result.sources == "sources:\n  HOME-1: data/HOME-1.csv  # a_b\n"
    assert read_yaml(root / result.files[1])["segments"]["A"]["name"] == "../../${HOME}: #1"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "unknown-import"),
        ("ISA*00", "cut-short"),
        ("<X12_00401_850/>", "unknown-import"),
        ("PK", "bad-import"),
    ],
)
def test_other_files_are_refused(root, text, code):
    with pytest.raises(InputError, match=code):
        imported(root, text)
    assert contents(root) == {}


def test_a_missing_file_is_named(root):
    with pytest.raises(InputError, match=r"gone\.xsd.*unreadable"):
        import_file(root / "gone.xsd", root)
