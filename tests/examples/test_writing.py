import json
import re

import jsonschema
import pytest
import yaml

from edibatch import examples
from edibatch.core.problems import UsageError


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def editor_errors(path):
    """What an editor would mark, reading scalars by YAML's rules and following the file's own link."""
    text = path.read_text(encoding="utf-8")
    link = re.match(r"# yaml-language-server: \$schema=(.*)", text)[1]
    schema = json.loads((path.parent / link).read_text())
    data = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in jsonschema.Draft202012Validator(schema).iter_errors(data)]


@pytest.mark.parametrize("name", examples.names())
def test_editors_find_no_fault_in_an_example(tmp_path, name):
    examples.write(name, tmp_path)
    assert (tmp_path / "README.md").is_file()
    errors = {path.name: editor_errors(path) for path in tmp_path.rglob("*.yaml")}
    assert errors == {"edibatch.yaml": [], **{path.name: [] for path in tmp_path.glob("maps/*")}}


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("edibatch.yaml", "batches:", "batchs:"),
        ("edibatch.yaml", "documents:", "document:"),
        ("edibatch.yaml", "receiver:", "reciever:"),
        ("edibatch.yaml", "orders: data/orders.csv", "orders: {fil: data/orders.csv}"),
        ("maps/purchase-order.yaml", "properties:", "propertys:"),
        ("maps/purchase-order.yaml", "order_by:", "orderby:"),
        ("maps/purchase-order.yaml", "- optional: REF", "- optinal: REF"),
    ],
)
def test_editors_mark_a_misspelled_key(tmp_path, file, right, wrong):
    examples.write("orders", tmp_path)
    path = tmp_path / file
    path.write_text(path.read_text().replace(right, wrong))
    assert editor_errors(path)


def test_editors_accept_a_variant_and_a_schema(tmp_path):
    examples.write("orders", tmp_path)
    variant, schema = tmp_path / "maps/variant.yaml", tmp_path / "schema.yaml"
    variant.write_text(
        "# yaml-language-server: $schema=../.schemas/map.json\nextends: purchase-order\npartner: acme\nremove: note\n"
    )
    schema.write_text(
        "# yaml-language-server: $schema=.schemas/schema.json\n"
        "standard: x12\ntype: 850\nversion: 004010\nsegments:\n  N1: {elements: [M ID 2/3], rules: [R0203]}\n"
        "structure:\n  - BEG M\n  - {segment: REF, qualifier: [DP, 01], repeat: 12}\n"
    )
    assert editor_errors(variant) == editor_errors(schema) == []
    schema.write_text(schema.read_text().replace("repeat", "repeats"))
    assert editor_errors(schema)


def test_the_editors_schemas_are_valid_and_carry_help(tmp_path):
    examples.write("orders", tmp_path)
    schemas = {path.stem: json.loads(path.read_text()) for path in tmp_path.glob(".schemas/*")}
    for schema in schemas.values():
        jsonschema.Draft202012Validator.check_schema(schema)
    assert "byte-order mark" in schemas["edibatch"]["$defs"]["SourceSettings"]["properties"]["encoding"]["description"]


def test_nothing_is_overwritten_or_half_written(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/lines.csv").write_text("mine")
    with pytest.raises(UsageError, match=r"already holds data/lines\.csv"):
        examples.write("orders", tmp_path)
    assert contents(tmp_path) == {"data/lines.csv": b"mine"}


def test_a_repositorys_own_readme_and_gitignore_are_kept(tmp_path):
    for name in ("README.md", ".gitignore"):
        (tmp_path / name).write_text("mine")
    examples.write("orders", tmp_path)
    written = contents(tmp_path)
    assert written["README.md"] == written[".gitignore"] == b"mine"
    assert "edibatch.yaml" in written


def test_an_alias_writes_the_same_files(tmp_path):
    examples.write("edifact", tmp_path / "a")
    examples.write("EANCOM-ORDERS", tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_an_unknown_name_and_a_bad_folder_are_named(tmp_path):
    with pytest.raises(UsageError, match="Did you mean dvd-shop"):
        examples.write("dvdshop", tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="unwritable"):
        examples.write("orders", tmp_path / "file")
