import hashlib
import subprocess
import sys

import pytest

from objectives.errors import FewestError
from studies.export.folder import MANIFEST, fill
from tests.conftest import ROOT


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != MANIFEST}


def test_a_second_export_replaces_only_the_first(tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"mine")
    fill(tmp_path, {"model.py": lambda: b"1", "model.onnx": lambda: b"1", "a.data": lambda: b"1"})
    fill(tmp_path, {"model.py": lambda: b"2", "model.onnx": lambda: None})
    assert contents(tmp_path) == {"notes.txt": b"mine", "model.py": b"2", "a.data": b"1"}
    assert f"{hashlib.sha256(b'2').hexdigest()}  model.py\n" in (tmp_path / MANIFEST).read_text()


@pytest.mark.parametrize("name", ["model.py", MANIFEST])
@pytest.mark.parametrize("exported_before", [False, True])
def test_a_file_that_the_user_wrote_or_edited_is_kept(tmp_path, name, exported_before):
    makers = {"report.md": lambda: b"ours", "model.py": lambda: b"ours"}
    if exported_before:
        fill(tmp_path, makers)
    (tmp_path / name).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(FewestError, match=name):
        fill(tmp_path, makers)
    assert contents(tmp_path) == before
    assert (tmp_path / name).read_bytes() == b"mine"


def test_a_link_is_never_written_through(tmp_path):
    (tmp_path / "model.py").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(FewestError, match=r"model\.py"):
        fill(tmp_path, {"model.py": lambda: b"ours"})
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("failing", [{"b": lambda: 1 / 0}, {"a/in a file": lambda: b"2"}])
def test_a_failure_leaves_nothing_half_written(tmp_path, failing):
    fill(tmp_path / "old", {"a": lambda: b"1"})
    for folder in ("old", "new/deeper"):
        with pytest.raises((ZeroDivisionError, OSError)):
            fill(tmp_path / folder, {"a": lambda: b"2"} | failing)
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
    assert contents(tmp_path / "old") == {"a": b"1"}


# Dies without any cleaning up, on reaching the file "b" at the given step.
KILLED = """
import os, pathlib, sys
from studies.export.folder import fill

real = getattr(pathlib.Path, sys.argv[2])
dying = lambda path, other: os._exit(9) if path.name == "b" else real(path, other)
setattr(pathlib.Path, sys.argv[2], dying)
fill(pathlib.Path(sys.argv[1]), {"a": lambda: b"2", "b": lambda: b"2"})
"""


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
@pytest.mark.parametrize("exported_before", [False, True])
def test_a_killed_export_leaves_nothing_after_the_next(tmp_path, step, exported_before):
    if exported_before:
        fill(tmp_path, {"a": lambda: b"1", "b": lambda: b"1"})
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, step], cwd=ROOT).returncode == 9
    fill(tmp_path, {"a": lambda: b"3", "b": lambda: b"3"})
    assert contents(tmp_path) == {"a": b"3", "b": b"3"}
