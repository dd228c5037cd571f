"""The package works from outside the checkout, and with no more than `pip install .` brings."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[3]


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a git repository of its own, so that uncommitted work is tested too."""
    folder = tmp_path / "repository"
    shutil.copytree(CHECKOUT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
        call("git", *command, cwd=folder)
    return folder


def test_init_then_run_from_git_and_from_a_wheel(repository, tmp_path):
    """They share one environment, since fetching the libraries is most of the time."""
    call(sys.executable, "-m", "build", "--outdir", tmp_path, repository)
    [wheel] = tmp_path.glob("*.whl")
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv"]
    command = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "edibatch"
    for way, package in {"git": f"git+{repository.as_uri()}", "wheel": wheel}.items():
        call(*pip, "install", "--no-compile", package)
        call(command, "init", way, cwd=tmp_path)
        call(command, "-C", way, "run", "--flush", cwd=tmp_path)
        assert [path.read_text()[:3] for path in (tmp_path / way / "out").rglob("*.edi")] == ["ISA"], way
        call(*pip, "uninstall", "--yes", "edibatch")


def test_help_imports_no_heavy_library():
    program = "import sys, edibatch.interfaces.cli; print(*{name.partition('.')[0] for name in sys.modules})"
    assert not {"duckdb", "sqlalchemy", "pydantic", "fastapi", "rich"} & {*call(sys.executable, "-c", program).split()}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to send")
def test_serve_stops_cleanly_on_a_signal(local_shop):
    local_shop.batch["release"] = {"documents": 1}
    local_shop.settings["settle"] = "0s"
    local_shop.add(1)
    local_shop.save()
    with subprocess.Popen([sys.executable, "-m", "edibatch", "-C", local_shop.root, "serve", "--no-http"]) as server:
        deadline = time.monotonic() + 60
        while not local_shop.sent() and time.monotonic() < deadline:
            time.sleep(0.1)
        server.send_signal(signal.SIGTERM)
    assert (server.returncode, local_shop.sent()) == (0, [["P1"]])
