import zipfile

import pytest
from support.imports import DIRECTORY, import_file, read_yaml, zipped

from edibatch.core import limits
from edibatch.core.problems import InputError, UsageError


def imported(root, data, types=()):
    (root / "in.zip").write_bytes(data)
    return import_file(root / "in.zip", root, types)


@pytest.mark.parametrize("nested", [False, True])
def test_a_directory_becomes_definitions_and_messages(tmp_path, nested):
    members = {f"../d55a/{name.lower()}": text.replace("\n", "\r\n") for name, text in DIRECTORY.items()}
    result = imported(tmp_path, zipped({"EDMD.ZIP": zipped(members)} if nested else DIRECTORY))
    assert (result.files, result.notes) == (("schemas/d55a/definitions.yaml", "schemas/d55a/THINGS.yaml"), ())
    definitions, message = (read_yaml(tmp_path / name) for name in result.files)
    inner = {"loop": "SG2", "usage": "required", "repeat": "99", "structure": ["AAA M", "BBB C 5"]}
    outer = {"loop": "SG1", "usage": "optional", "repeat": "9", "structure": ["BBB M", inner]}
    assert (message["version"], message["structure"]) == ("D:55A", ["AAA M", outer, "UNS M"])
    assert definitions["segments"]["AAA"]["elements"] == {
        "01": "M 1111 A kind of thing whose name does not fit on one line",
        "02": {"use": "C900", "name": "Pair", "usage": "C", "repeat": "2"},
    }
    assert definitions["elements"]["1111"]["codes"] == "1 X ZZZ"
    assert definitions["elements"]["C900"]["components"] == {"01": "M n..5 Amount", "02": "C an3 Terms"}


def test_a_table_that_does_not_close_is_left_out_and_named(tmp_path):
    broken = DIRECTORY["THINGS_D.55A"].replace("┴┘", "┘│")
    result = imported(tmp_path, zipped({**DIRECTORY, "BROKEN_D.55A": broken}))
    assert len(result.files) == 2
    assert result.notes == ("BROKEN was left out: its segment table cannot be read.",)


def test_messages_can_be_imported_one_at_a_time(tmp_path):
    data = zipped({**DIRECTORY, "OTHERS_D.55A": DIRECTORY["THINGS_D.55A"]})
    assert imported(tmp_path, data, ["things"]).files[1:] == ("schemas/d55a/THINGS.yaml",)
    assert imported(tmp_path, data, ["OTHERS"]).files == ("schemas/d55a/OTHERS.yaml",)
    with pytest.raises(UsageError, match="Did you mean THINGS"):
        imported(tmp_path, data, ["THING"])


@pytest.mark.parametrize(
    "data",
    [
        zipped({"notes.txt": "hello"}),
        zipped(DIRECTORY)[:-30],
        zipped({"EDMD.ZIP": "not a zip"}),
        zipped(DIRECTORY, zipfile.ZIP_BZIP2),
        zipped({**DIRECTORY, "THINGS_D.55B": DIRECTORY["THINGS_D.55A"]}),
    ],
    ids=["no directory", "cut short", "inner damage", "bzip2", "two releases"],
)
def test_other_zips_are_refused(tmp_path, data):
    with pytest.raises(InputError, match="bad-import"):
        imported(tmp_path, data)
    assert not (tmp_path / "schemas").exists()


@pytest.mark.parametrize(("limit", "value"), [("ARCHIVE_EXPANDED_BYTES", 100_000), ("ARCHIVE_MEMBERS", 4)])
def test_limits_count_the_inner_zips(tmp_path, monkeypatch, limit, value):
    data = zipped({"EDMD.ZIP": zipped({**DIRECTORY, "LARGER_D.55A": " " * 100_000})})
    assert imported(tmp_path, data).files
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="too-large"):
        imported(tmp_path, data)


def test_zips_nest_only_so_deep(tmp_path):
    data = zipped(DIRECTORY)
    for _ in range(3):
        data = zipped({"EDMD.ZIP": data})
    with pytest.raises(InputError, match="too-large"):
        imported(tmp_path, data)


def test_importing_again_restores_a_deleted_file(tmp_path):
    imported(tmp_path, zipped(DIRECTORY))
    (tmp_path / "schemas/d55a/definitions.yaml").unlink()
    assert imported(tmp_path, zipped(DIRECTORY)).files == ("schemas/d55a/definitions.yaml",)


@pytest.mark.parametrize(("old", "new"), [("020 +  C900", "020 +  ?900"), ("M      n..5", "M      n.,5")])
def test_a_segment_with_an_unreadable_line_is_not_shifted(tmp_path, old, new):
    result = imported(tmp_path, zipped({**DIRECTORY, "EDSD.55A": DIRECTORY["EDSD.55A"].replace(old, new)}))
    assert result.notes == ("THINGS: no definition could be read of AAA, so any elements pass there.",)
