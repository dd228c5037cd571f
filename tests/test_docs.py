"""The manual's examples run, and it leaves out no command or key."""

import re
import shlex
from pathlib import Path

import click
import pytest
from support.manual import BLOCK, follow

from edibatch import Workspace
from edibatch.config import WorkspaceSettings
from edibatch.core.settings import Settings
from edibatch.core.yamlfile import YamlFile
from edibatch.interfaces.cli.app import app

CHECKOUT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]}
CHANGELOG = CHECKOUT / "CHANGELOG.md"
MANUAL = "\n".join(PAGES.values())


def page(name):
    return PAGES[CHECKOUT / "docs" / name]


def blocks(language):
    return [
        pytest.param(text, id=path.name)
        for path in PAGES
        for kind, text in BLOCK.findall(PAGES[path])
        # A test follows this page, whose files are whole only together.
        if kind == language and path.name != "how-to-add-a-partner.md"
    ]


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page("tutorial.md"))


def test_the_python_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(BLOCK.search(page("python.md"))[2], {})
    assert "BEG*00*SA" in capsys.readouterr().out


@pytest.mark.parametrize("text", blocks("yaml"))
def test_yaml_examples_load(text, monkeypatch):
    for variable in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(
            variable, "sqlite:///x" if re.search(rf"database: \${{{variable}", text) else "https://example.com/x"
        )
    file = YamlFile(text, "example")
    assert file.data
    if isinstance(file.data, dict) and file.data.keys() <= WorkspaceSettings.model_fields.keys() - {"properties"}:
        file.validate(WorkspaceSettings)


@pytest.mark.parametrize(
    "line",
    sorted(
        {
            *re.findall(
                r"^edibatch ((?:-C \S+ )?[a-z].*)",
                "\n".join(text for kind, text in BLOCK.findall(MANUAL) if kind == "sh"),
                re.MULTILINE,
            )
        }
    ),
)
def test_commands_shown_are_commands(line):
    words = shlex.split(re.sub(r"^-C \S+ ", "", line), comments=True)
    known = {name for option in app.commands[words[0]].params for name in option.opts + option.secondary_opts}
    assert {word for word in words if word.startswith("-")} <= {*known, "--env"}


@pytest.mark.parametrize("name", app.commands)
def test_each_command_and_option_is_documented(name):
    rows = [line for line in page("commands.md").splitlines() if re.match(rf"\|[^|]*`{name}\b", line)]
    assert rows
    options = {option.opts[-1] for option in app.commands[name].params if isinstance(option, click.Option)}
    assert {option for option in options - {"--json"} if option not in rows[0]} == set()


def test_each_method_is_documented():
    methods = {name for name, value in vars(Workspace).items() if callable(value) and not name.startswith("_")}
    assert {name for name in methods if f"`{name}" not in page("python.md")} == set()


def test_each_key_is_documented():
    def models(base):
        return [each for child in base.__subclasses__() for each in [child, *models(child)]]

    ours = [model for model in models(Settings) if model.__module__.startswith("edibatch.")]
    keys = {field.alias or name for model in ours for name, field in model.model_fields.items()}
    assert len(keys) > 100
    assert {key for key in keys if not re.search(rf"`[\w.]*\b{key}[`:.]", MANUAL)} == set()


def test_each_page_is_linked_from_the_readme():
    linked = set(re.findall(r"\]\(docs/([^)#]+)", PAGES[CHECKOUT / "README.md"]))
    assert {path.name for path in PAGES} - linked == {"README.md"}


@pytest.mark.parametrize("path", [*PAGES, CHANGELOG], ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", path.read_text("utf-8"))):
        linked = (path.parent / target).resolve() if target else path
        assert linked.exists()
        headings = re.findall(r"^#+ (.*)", PAGES.get(linked, ""), re.MULTILINE)
        assert not anchor or anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}, (
            anchor
        )
