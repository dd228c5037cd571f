import os
import subprocess
import sys
from pathlib import Path

TESTS = """
import pytest

@pytest.fixture
def shared():
    pytest.skip("no folder")

def test_needs_the_folder(shared): ...

def test_needs_a_server():
    pytest.skip("no server")
"""


def test_only_a_test_that_needs_the_shared_folder_may_skip(tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    (tmp_path / "conftest.py").write_text((Path(__file__).parent / "support/skips.py").read_text())
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "--fail-on-skip"]
    printed = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTEST_ADDOPTS": ""}, capture_output=True, text=True, check=False
    ).stdout
    assert "FAILED test_it.py::test_needs_a_server" in printed
    assert "1 failed, 1 skipped" in printed
