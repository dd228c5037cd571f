import subprocess
import sys

import pytest
from support.maps import HEAD

from edibatch.core.documents import DocumentType
from edibatch.core.problems import ConfigError
from edibatch.data.mapping import MapSettings, VariantSettings, load_maps

BASE = HEAD + "segments:\n  - id: a\n    segments:\n      - {id: b, segment: BEG*1}\n"
CUSTOM = "name: m\nstandard: custom\nfor_each: orders\nkey: id\nsegments: [A|1]\n"


def load(folder, *texts):
    (folder / "maps").mkdir(exist_ok=True)
    for index, text in enumerate(texts):
        (folder / "maps" / f"{index}.yml").write_text(text)
    return load_maps(folder)


def mistakes(folder, *texts):
    with pytest.raises(ConfigError) as raised:
        load(folder, *texts)
    return [problem.describe() for problem in raised.value.problems]


def test_what_a_map_says_of_itself(tmp_path):
    base = (
        BASE
        + "group: PO\nschema: ours\nrenamed_from: old\nproperties: {EDI.BatchId: \"Lookup ('ids', 'a', 'b', x)\"}\n"
    )
    variant = "extends: m\npartner: [x, y]\nafter:\n  b: {for_each: lines, match: id, segments: [LX*1]}\n"
    alone, varied = load(tmp_path, base)["m"], load(tmp_path, base, variant)["m"]
    assert alone.kind == DocumentType("x12", "850", "004010", "PO", schema="ours")
    assert (alone.key, alone.renamed_from, alone.place) == (("id",), ("old",), "maps/0.yml:1")
    assert (alone.property_names, alone.lookups) == ({"edi.batchid"}, {"ids"})
    assert (alone.sources, varied.sources) == ({"orders"}, {"orders", "lines"})
    assert list(varied.variants) == ["x", "y"]
    assert alone.digest != varied.digest


def test_loading_imports_no_duckdb(tmp_path):
    load(tmp_path, BASE)
    code = (
        "import sys, pathlib, edibatch.data.mapping as m; m.load_maps(pathlib.Path()); print('duckdb' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "False"


@pytest.mark.parametrize(
    ("item", "said"),
    [
        ("BEG*{a", "never closed"),
        ("BEG*a}", "Write }}"),
        ("BEG*{ }", "placeholder is empty"),
        ("beg*1", "segment's tag"),
        ("BEG+1", "segment's tag"),
        ("ST*850", "written for you"),
        ("", "item is empty"),
        ("NTE*note: {a}", "Quote it"),
        ("{optinal: REF*1}", "Did you mean optional?"),
        ("{when: a}", "needs one of"),
        ("{where: a, segments: [A1*1]}", "belongs to a loop"),
        ("{optional: true, segments: [A1*1]}", "left out by `when`"),
        ("{for_each: a, match: b}", "needs `segments`"),
        ("{key: a, match: b, segments: [A1*1]}", "need `for_each`"),
        ("{for_each: a, match: b, separated_by: blank_row, segments: [A1*1]}", "not both"),
        ("{key: a, totals: {position: count(*)}}", "is taken"),
        ("{level: ship, segments: [A1*1]}", "not a level code"),
        ("{segments: [" * 40 + "A1*1" + "]}" * 40, "too-large"),
    ],
)
def test_a_bad_item_is_named_with_its_line(tmp_path, item, said):
    (message,) = mistakes(tmp_path, f"{HEAD}segments:\n  - {item}\n")
    assert message.startswith("maps/0.yml:8: ")
    assert said in message


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        ([BASE.replace("004010", "4010")], "version: 004010"),
        ([BASE.replace("type: 850\n", "")], "needs `type`"),
        ([BASE + "truncate: false\n"], "only for custom"),
        ([BASE.replace("id: b", "id: a")], "already used"),
        ([BASE, BASE], "is named m too"),
        ([CUSTOM], "needs `delimiters`"),
        ([CUSTOM + "delimiters: {element: '|', segment: '|'}"], "must all differ"),
        ([CUSTOM + "delimiters: {element: '|', segment: x}"], "a letter"),
        ([CUSTOM + "delimiters: {element: '|', segment: ';'}\nencoding: hex"], "is no encoding"),
        ([BASE, "extends: n\npartner: p"], "there is no map n"),
        ([BASE, "extends: m\npartner: p\nremove: c"], "no item with the id c"),
        ([BASE, "extends: m\npartner: p\nremove: a\nafter: {b: LX*1}"], "lies within"),
        ([BASE, "extends: m\npartner: p", "extends: m\npartner: p"], "already has a variant"),
    ],
)
def test_a_bad_map_or_variant(tmp_path, texts, said):
    (message,) = mistakes(tmp_path, *texts)
    assert said in message


def test_every_files_mistakes_come_at_once(tmp_path):
    bad = HEAD + "segments:\n  - BEG*{\n  - SE*1\n"
    found = mistakes(tmp_path, bad, "name: [", "extends: m\npartner: p")
    assert [message.partition(": ")[0] for message in found] == ["maps/0.yml:8", "maps/0.yml:9", "maps/1.yml:1"]


def test_the_json_schemas_take_a_template_as_an_item():
    for model in (MapSettings, VariantSettings):
        assert model.model_json_schema()["$defs"]["ItemSettings"]["type"] == ["object", "string"]


@pytest.mark.parametrize(
    ("expression", "lookups", "reads_clock"),
    [
        ("lookup(/* ERP to X12 */ 'units', 'a', 'b', unit)", {"units"}, False),
        ("'lookup(''units'', now)'", set(), False),
        ("cast(due as date) <= current_date", set(), True),
        ("ccyymmdd(NOW)", set(), True),
        ("today() - 1", set(), True),
        ("age(born)", set(), True),
        ("age(born, died)", set(), False),
        ("orders.now", set(), False),
    ],
)
def test_lookups_and_the_clock_are_found_in_the_parse_tree(tmp_path, expression, lookups, reads_clock):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "m.yaml").write_text(f'{HEAD}segments: ["REF*{{{expression}}}"]')
    found = load_maps(tmp_path)["m"]
    assert (found.lookups, found.reads_clock) == (lookups, reads_clock)
