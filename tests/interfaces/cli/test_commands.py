import json

import pytest
from click.testing import CliRunner
from support.workspaces import x12

from edibatch import Workspace
from edibatch.interfaces.cli.app import app


@pytest.fixture
def shop(local_shop):
    local_shop.add(1)
    local_shop.add(2, qty="12,5O")
    return local_shop


@pytest.fixture
def edibatch(shop):
    def invoke(*arguments, status=0):
        shop.save()
        result = CliRunner().invoke(app, ["-C", str(shop.root), *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def test_a_run_says_what_went_where_and_what_needs_attention(edibatch):
    said = edibatch("run", "--flush", status=1).stdout
    for part in ("maps/order.yaml:", "850 2 for acme (orders.csv, row 3)", '"12,5O"', "[not-a-number]", "acme-1.edi"):
        assert part in said


def test_documents_as_json_are_one_object_a_line(edibatch):
    edibatch("run", status=1)
    waiting, suspended = map(json.loads, edibatch("documents", "--json").stdout.splitlines())
    assert (
        waiting.items() >= {"key": "1", "type": "850", "partner": "acme", "batch": "orders", "state": "waiting"}.items()
    )
    assert suspended["problems"][0].items() >= {"code": "not-a-number", "segment": "PO1", "element": "PO102"}.items()


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["check"], 0, "No mistakes"),
        (["status"], 1, "a trigger"),
        (["documents", "--state", "suspended"], 0, "12,5O"),
        (["trace", "1"], 0, "from orders.csv, row 2"),
        (["resume", "2"], 1, "still suspended"),
        (["discard", "--all"], 0, "1 document discarded"),
        (["release", "orders"], 0, "acme-1.edi"),
        (["stop", "orders"], 0, "acme-1.edi"),
        (["start", "orders"], 0, "Nothing"),
        (["numbers", "acme", "--interchange", "77"], 0, "77"),
        (["render", "order"], 1, "ST*850*0001~"),
        (["run", "--baseline"], 0, "1 document recorded as sent"),
        (["release", "odrers"], 2, "Did you mean orders?"),
        (["documents", "--state", "sent"], 2, "not a state"),
        (["trace", "9"], 2, "no document 9"),
        (["resend", "1"], 2, "no interchange 1"),
        (["settle", "1", "--lost"], 2, "no delivery 1"),
        (["submit", "absent.edi"], 2, "absent.edi"),
    ],
)
@pytest.mark.parametrize("as_json", [False, True])
def test_each_command_reports_in_words_and_as_json(edibatch, arguments, status, said, as_json):
    edibatch("run", status=1)
    result = edibatch(*arguments, *["--json"] * as_json, status=status)
    if as_json:
        assert isinstance(json.loads(result.stdout), dict)
    else:
        assert said in result.output


def test_validate_and_show_need_no_workspace(tmp_path):
    def invoke(*arguments):
        return CliRunner().invoke(app, ["-C", str(tmp_path), *map(str, arguments)], catch_exceptions=False)

    good, bad, cut = (tmp_path / name for name in ("good", "bad", "cut"))
    good.write_text(x12("A"))
    bad.write_text(x12("A", "\x1b[2J").replace("20270102", "20270231", 1))
    cut.write_text(x12("A")[:-30])
    assert [invoke("validate", path).exit_code for path in (good, bad, cut)] == [0, 1, 2]
    [report] = json.loads(invoke("validate", bad, "--json").stdout)["files"]
    assert [each["problems"][0]["element"] for each in report["invalid"]] == ["BEG05", "BEG03"]
    assert "BEG*00*SA*A**20270102" in invoke("show", good).stdout
    assert "\x1b" not in invoke("show", bad).output + invoke("validate", bad).output


def test_validate_takes_a_schema_by_name_or_path(edibatch, shop):
    schema = shop.write(
        "schemas/strict.yaml", "standard: x12\ntype: 850\ndefault: false\nstructure:\n  - segment: BEG\n"
    )
    file = shop.write("a.edi", x12("A"))
    edibatch("validate", file)
    for named in ("strict", schema):
        assert "PO1" in edibatch("validate", file, "--schema", named, status=1).stdout


def test_each_command_is_a_method_and_has_an_example():
    for name, command in app.commands.items():
        assert name == "demo" or hasattr(Workspace, name) or hasattr(Workspace, f"{name}_")
        assert f"edibatch {name}" in command.epilog
