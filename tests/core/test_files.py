"""The atomic write, its temporaries, and the rule for outputs."""

import os
import signal
import stat
import subprocess
import sys
import time

import pytest

from cinder.core.errors import FileError
from cinder.core.files import FileChangedError, copy_atomic, open_atomic, write_atomic
from cinder.core.outputs import OutputKind, check_output, first_bytes

NOTE = OutputKind("a note", lambda path: first_bytes(path).startswith(b"note"))
KILLED_WRITER = """
import os, pathlib, sys
from cinder.core.files import write_atomic
os.fsync = lambda _: os.kill(os.getpid(), 9)
write_atomic(pathlib.Path(sys.argv[1]), b"new" * 1000)
"""


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def make_old(path):
    os.utime(path, (time.time() - 3600,) * 2, follow_symlinks=False)


@pytest.mark.parametrize("mode", [0o444, 0o600, 0o640, 0o666, 0o755])
def test_a_replaced_file_keeps_its_mode_and_gets_a_new_time(tmp_path, mode):
    (path := tmp_path / "a").write_bytes(b"old")
    path.chmod(mode)
    make_old(path)
    (link := tmp_path / "link").symlink_to(path)
    write_atomic(link, b"new")
    assert (path.read_bytes(), mode_of(path), link.is_symlink()) == (b"new", mode, True)
    assert path.stat().st_mtime > time.time() - 1800


def test_a_new_file_has_the_mode_of_any_other(tmp_path):
    (tmp_path / "plain").touch()
    write_atomic(tmp_path / "a", b"new")
    assert mode_of(tmp_path / "a") == mode_of(tmp_path / "plain")


def test_a_private_file_is_private_while_it_is_written(tmp_path):
    (path := tmp_path / "a").touch(0o600)
    with open_atomic(path):
        assert [mode_of(each) for each in tmp_path.iterdir()] == [0o600, 0o600]


def test_a_copy_has_the_mode_and_time_of_its_source(tmp_path):
    (source := tmp_path / "a").write_bytes(b"secret")
    source.chmod(0o600)
    make_old(source)
    copy_atomic(source, copy := tmp_path / "a.bak")
    assert (copy.read_bytes(), mode_of(copy), copy.stat().st_mtime_ns) == (b"secret", 0o600, source.stat().st_mtime_ns)


def test_a_file_that_changed_since_it_was_read_is_kept(tmp_path):
    (path := tmp_path / "a").write_bytes(b"read")
    with pytest.raises(FileChangedError), open_atomic(path, unchanged_from=b"read"):
        path.write_bytes(b"edit")
    assert (path.read_bytes(), names_in(tmp_path)) == (b"edit", ["a"])
    write_atomic(path, b"new", unchanged_from=b"edit")
    assert path.read_bytes() == b"new"
    with pytest.raises(FileChangedError):
        write_atomic(tmp_path / "removed", b"new", unchanged_from=b"")


def test_the_next_write_removes_what_a_killed_writer_left(tmp_path):
    write_atomic(path := tmp_path / "a", b"old")
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, path]).returncode == -signal.SIGKILL
    assert (path.read_bytes(), len(names_in(tmp_path))) == (b"old", 2)
    write_atomic(tmp_path / "b", b"")
    assert names_in(tmp_path) == ["a", "b"]


def test_a_live_writer_keeps_its_temporary_however_slow_it_is(tmp_path):
    with open_atomic(tmp_path / "slow") as file:
        file.write(b"slow")
        file.flush()
        make_old(*tmp_path.iterdir())
        write_atomic(tmp_path / "quick", b"quick")
    assert (tmp_path / "slow").read_bytes() == b"slow"


def test_old_temporaries_with_no_lock_go_and_the_users_files_stay(tmp_path):
    own = [".notes.tmp", "0123456789ab.tmp", ".0123456789ab.tmp.txt", ".0123456789abc.tmp"]
    for name in [*own, ".0123456789ab.tmp"]:
        (tmp_path / name).write_bytes(b"data")
        make_old(tmp_path / name)
    (tmp_path / ".ba9876543210.tmp").write_bytes(b"being written")
    write_atomic(tmp_path / "a", b"")
    assert names_in(tmp_path) == sorted([*own, ".ba9876543210.tmp", "a"])


def test_the_entries_listed_for_a_write_do_not_grow_with_the_folder(tmp_path, monkeypatch):
    for number in range(3000):
        (tmp_path / str(number)).touch()
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.extend(names := listdir(folder)) or names)
    for _ in range(100):
        write_atomic(tmp_path / "0", b"")
    assert 3000 <= len(listed) <= 3000 + 100 * 64


def test_an_output_replaces_its_own_kind_or_nothing(tmp_path):
    for name, content in {"earlier": b"note 1", "empty": b""}.items():
        (tmp_path / name).write_bytes(content)
        check_output(tmp_path / name, NOTE)
    (tmp_path / "other").write_bytes(b"diary")
    with pytest.raises(FileError, match="not a note"):
        check_output(tmp_path / "other", NOTE)


@pytest.mark.parametrize("spelling", ["input", "soft", "hard", "folder/../input"])
def test_an_output_never_replaces_an_input(tmp_path, spelling):
    (source := tmp_path / "input").write_bytes(b"note 1")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    with pytest.raises(FileError, match="being read"):
        check_output(tmp_path / spelling, NOTE, inputs=[source])
