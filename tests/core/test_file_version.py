import os
import sys

import pytest

from edibatch.core.file_version import file_version, is_being_written


def test_a_file_replaced_by_one_of_the_same_size_and_time_has_another_version(tmp_path):
    first, second = tmp_path / "a", tmp_path / "b"
    for path in (first, second):
        path.write_text(path.name)
        os.utime(path, (1, 1))
    before = file_version(first)
    second.replace(first)
    assert file_version(first) != before
    assert file_version(second) is None


@pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="the system cannot tell")
@pytest.mark.parametrize(("mode", "expected"), [("a", True), ("r+", True), ("r", False)])
def test_only_a_writer_counts(tmp_path, mode, expected):
    (path := tmp_path / "a").touch()
    with path.open(mode):
        assert is_being_written(path) is expected
    assert not is_being_written(path)
