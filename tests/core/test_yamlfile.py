from datetime import timedelta

import pytest
from pydantic import Field

from edibatch.core.problems import ConfigError
from edibatch.core.settings import Duration, OneOrMany, Settings
from edibatch.core.yamlfile import YamlFile


class Inner(Settings):
    name: str
    count: int = 0
    age: Duration | None = None


class Outer(Settings):
    items: dict[str, Inner] = Field(default_factory=dict)
    key: OneOrMany[str] = ()


def problems(text):
    with pytest.raises(ConfigError) as caught:
        YamlFile(text, "f.yaml").validate(Outer)
    return caught.value.problems


def test_scalars_stay_text():
    data = YamlFile("a: 004010\nb: NO\nc: ~\nd: [01, 1e3]\ne:\nf: x  # why\n", "f").data
    assert data == {"a": "004010", "b": "NO", "c": "~", "d": ["01", "1e3"], "e": None, "f": "x"}


def test_values_take_their_types():
    outer = YamlFile("key: id\nitems: {a: {name: x, count: 007, age: 1h30m}}", "f").validate(Outer)
    assert outer.key == ("id",)
    assert outer.items["a"] == Inner(name="x", count=7, age=timedelta(minutes=90))


def test_every_mistake_is_reported_with_its_line():
    found = problems("items:\n  a:\n    nmae: x\n    count: many\n  b:\n    age: 5\n")
    assert [(p.place, p.code) for p in found] == [
        ("f.yaml:3", "unknown-key"),
        ("f.yaml:4", "bad-setting"),
        ("f.yaml:5", "missing-key"),
        ("f.yaml:6", "bad-setting"),
    ]
    assert found[0].remedy == "Did you mean name?"


def test_a_no_break_space_is_named_on_its_own_line():
    [problem] = problems("items:\n  a:\xa0x\n  b: y\n")
    assert (problem.place, "no-break space" in problem.message) == ("f.yaml:2", True)


def test_repeated_key():
    [problem] = problems("key: a\nkey: b\n")
    assert (problem.code, problem.place) == ("repeated-key", "f.yaml:2")


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("s:\n  - N1*ST*Store #4", '- "N1*ST*Store #4"'),
        ("s:\n  - MSG*Item # {n}", '- "MSG*Item # {n}"'),
        ("s:\n  - optional: N1*ST*Store # 4", '- optional: "N1*ST*Store # 4"'),
        ("totals: {a: f(x, 2)}", 'totals: {a: "f(x, 2)"}'),
        ("d:\n  component: >\n  segment: x", 'component: ">"'),
        ("d: {element: x, component: >}", 'd: {element: x, component: ">"}'),
        ("schedule: */15 * * * *", 'schedule: "*/15 * * * *"'),
        ("element: *", 'element: "*"'),
        ("release: !", 'release: "!"'),
        ("segment: '\nb: c", 'segment: "\'"'),
        ("name: {partner}-{n}.edi", 'name: "{partner}-{n}.edi"'),
        ("sender: {id: ${ID}}", 'sender: {id: "${ID}"}'),
    ],
)
def test_swallowed_text_shows_the_quoted_form(text, quoted):
    assert problems(text)[0].remedy == f"Quote it: {quoted}"


def test_merge_keys_take_the_first_value_and_never_replace_the_mappings_own():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n"
    file = YamlFile(text, "f")
    assert file.data["c"] == {"x": "3", "y": "1", "z": "2"}
    assert [file.place("c", key) for key in "xyz"] == ["f:4", "f:1", "f:2"]


def test_a_mistake_in_an_anchor_is_reported_once_on_its_own_line():
    [problem] = problems("items:\n  a: &a\n    name: x\n    count: many\n  b: {<<: *a}\n  c: *a\n")
    assert (problem.place, problem.code) == ("f.yaml:4", "bad-setting")


@pytest.mark.parametrize(("text", "said"), [("a:\n  <<: *absent", "&name"), ("a:\n  <<: text", "<<: *name")])
def test_a_merge_of_nothing_says_how_to_write_one(text, said):
    [problem] = problems(text)
    assert (problem.place, said in problem.remedy) == ("f.yaml:2", True)


@pytest.mark.parametrize(
    "text",
    [
        'x: {to: "http://u:HUSH@host/p?k=HUSH',
        "x: {to: sftp://u:HU,SH@host/p}",
        "password: HUSH #1",
        "x: {password: HU,SH}",
        "X-Api-Key: !HUSH",
        "sftp://u:HUSH@host: x",
    ],
)
def test_a_line_that_may_hold_a_secret_is_not_repeated(text):
    assert [each.code for each in problems(text)] == ["yaml-quoting"]
    assert "SH" not in problems(text)[0].describe()


def test_environment(monkeypatch):
    monkeypatch.setenv("HOST", "db")
    monkeypatch.delenv("ABSENT", raising=False)
    assert YamlFile("a: x://${HOST}/$${HOST}", "f").data == {"a": "x://db/${HOST}"}
    assert problems("key: ${ABSENT}")[0].code == "missing-variable"


@pytest.mark.parametrize("text", ["a: " + "[" * 300 + "]" * 300, "a: &a [*a]"])
def test_nesting_is_limited(text):
    assert problems(text)[0].code == "too-large"
