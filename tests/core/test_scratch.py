import os
import subprocess
import sys
import tempfile

import pytest

from edibatch.core.scratch import temporary_folder

HOLDER = """
from edibatch.core.scratch import temporary_folder
with temporary_folder() as folder:
    (folder / "rows").write_text("secret")
    print(folder, flush=True)
    input()
"""
RUN_WITHOUT_ROOM = """
import resource, signal, sys
from edibatch.core.scratch import TemporaryFolderFull
from edibatch.data.expression import spill
from edibatch.data.expression.connection import connected
from edibatch.data.sources import Catalog, RequestedColumns
from pathlib import Path
spill.MOST_IN_MEMORY = 0
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
try:
    with connected() as connection:
        Catalog(Path(), {}, files={"rows": Path(sys.argv[1])}).load(connection, {"rows": RequestedColumns(["id"])})
except TemporaryFolderFull as error:
    print(error)
"""


def test_a_killed_process_leaves_nothing_for_good_and_a_living_one_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "edibatch-workspace").mkdir()
    options = {"env": {**os.environ, "TMPDIR": str(tmp_path)}, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], text=True, **options) as holder:
        theirs = tmp_path / holder.stdout.readline().strip()
        with temporary_folder() as ours, temporary_folder():
            assert ours.is_dir()
            assert (theirs / "rows").is_file()
        holder.kill()
    with temporary_folder():
        assert not theirs.exists()
    assert [path.name for path in tmp_path.iterdir()] == ["edibatch-workspace"]


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot limit the size of a process's files")
@pytest.mark.parametrize("gap", ["", "\n"], ids=["written by DuckDB", "written by Python"])
def test_a_full_temporary_folder_is_not_blamed_on_the_file(tmp_path, gap):
    (path := tmp_path / "rows.csv").write_text(f"id,a\n{gap}" + "".join(f"{n},x\n" for n in range(20_000)))
    command = [sys.executable, "-B", "-c", RUN_WITHOUT_ROOM, path]
    printed = subprocess.check_output(command, text=True, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert f"no room in the temporary folder {tmp_path} [temporary-folder-full]" in printed
