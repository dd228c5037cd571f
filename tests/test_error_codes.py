"""The list of error codes agrees with the source, and docs/errors.md with the list."""

import ast
import re
import runpy
from collections import Counter
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(CHECKOUT / "scripts/error_codes.py"))
LISTED = Counter(code for subject in SCRIPT["subjects"]() for code in subject["codes"])

WORD = re.compile(r"[a-z]+")
HYPHENATED = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)+")
NOT_CODES = re.compile(
    r"""
    (utf|iso8859|latin|windows|sha)-\d.* | euc-kr | x-.* | edibatch-.* | eancom-.*
    | as2-(from|to) | content-(disposition|length|transfer-encoding|type) | disposition-notification-options
    | idempotency-key | message-id | receipt-delivery-option | smime-type | (compressed|enveloped)-data
    | biztalk-xml | built-in | csv-verbatim | sub-component
    | (normalize|preserve|strip)-space | starts-with | string-length | substring-(after|before) | in-full
    | decimal-(format|separator) | implements-prefix | processing-instruction
    """,
    re.VERBOSE,
)
"""Encodings, headers, the words of XSLT and other names that are spelled as codes are."""


def codes_in(sources):
    """Each string with a hyphen, and each plain word that is passed as a leading parameter named `code`.

    A string that is only compared with, or is a key of a dict, reads a code and does not raise it.
    """
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    only_read = {id(each) for node in nodes for each in _compared_or_keys(node)}
    strings = {node.value for node in nodes if _is_string(node) and id(node) not in only_read}
    codes = {each for each in strings if HYPHENATED.fullmatch(each) and not NOT_CODES.fullmatch(each)}

    takes_a_code = {node.name for node in nodes if _first_parameter(node) == "code"}
    calls = [node for node in nodes if isinstance(node, ast.Call) and _name(node.func) in takes_a_code]
    passed = [call.args[0] for call in calls if len(call.args) > 1]
    constants = {_name(each) for each in passed if _name(each).isupper()}
    passed += [node.value for node in nodes if isinstance(node, ast.Assign) and _name(node.targets[0]) in constants]
    return codes | {each.value for each in passed if _is_string(each) and WORD.fullmatch(each.value)}


def _is_string(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _name(node):
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _compared_or_keys(node):
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    return node.keys if isinstance(node, ast.Dict) else []


def _first_parameter(node):
    """Of a function, or the first field of a dataclass."""
    names = []
    if isinstance(node, ast.FunctionDef):
        names = [each.arg for each in node.args.args if each.arg not in ("self", "cls")]
    elif isinstance(node, ast.ClassDef):
        names = [_name(each.target) for each in node.body if isinstance(each, ast.AnnAssign)]
    return names[0] if names else None


@pytest.fixture(scope="module")
def raised():
    package = CHECKOUT / "src/edibatch"
    made_up_traffic = package / "interfaces/web/demo/history.py"
    return codes_in(path.read_text("utf-8") for path in package.rglob("*.py") if path != made_up_traffic)


def test_every_code_in_the_source_is_listed(raised):
    assert raised - set(LISTED) == set(), "Add each to core/error_codes.toml or, if it is no code, to NOT_CODES."


def test_every_listed_code_is_in_the_source(raised):
    assert set(LISTED) - raised == set(), "Remove each from core/error_codes.toml."


def test_no_code_has_two_meanings():
    assert [code for code, count in LISTED.items() if count > 1] == []


def test_the_page_is_up_to_date():
    assert SCRIPT["PAGE"].read_text("utf-8") == SCRIPT["page"](), "Run `python scripts/error_codes.py`."


def test_codes_are_found_however_they_are_passed():
    source = """
class Problem:
    code: str
def refuse(code, message): ...
LATE = "late"
STALE = "too-old"
Problem("broken", "it is broken")
Problem(LATE, "it is late")
reader.refuse("empty", "it is empty")
report(place, "cut-off" if short else "run-on")
if problem.code == "only-compared":
    print("hello", {"only-a-key": "utf-8"})
"""
    assert codes_in([source]) == {"broken", "late", "too-old", "empty", "cut-off", "run-on"}
