import io
import re
import sys
from contextlib import closing
from pathlib import Path
from queue import SimpleQueue

import pytest
from PIL import Image

from cinder.batch import bundle, progress
from cinder.batch.runner import Runner
from cinder.batch.tasks import BatchError, Task


def png():
    Image.new("RGB", (4, 4)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def test_cluster_gets_the_project_and_what_it_uses_and_nothing_else(write, tmp_path):
    wanted = {
        "game/cinder.toml": 'kind = "project"\npython_path = [".."]\ncode = "rules_of_play.parts"',
        "game/main.toml": 'kind = "scene"\nentities.a.prefab = "../common/crate.toml"',
        "game/later.toml": 'kind = "scene"\nentities.a.Material.texture = "../common/sky é.png"',
        "game/data/waves.csv": "1",
        "common/crate.toml": 'kind = "scene"\nentities.crate.Transform = {}',
        "common/sky é.png": png(),
        "rules_of_play/__init__.py": "",
        "rules_of_play/parts.py": "",
        "rules_of_play/late.py": "",
    }
    others = [
        "game/.env",
        "game/.git/config",
        "game/results/old.png",
        "common/notes.txt",
        "other/program.py",
        "art/a.txt",
    ]
    for name, content in (wanted | dict.fromkeys(others, "x")).items():
        write(name, content)
    Path("game/linked").symlink_to(tmp_path / "art")
    Path("art/back").symlink_to(tmp_path / "game")
    Path("game/up").symlink_to(tmp_path)
    files = bundle.files_for([tmp_path / "game/main.toml"], [], leave_out=[Path("game/results")])
    assert {path.relative_to(tmp_path).as_posix() for path in files} == {*wanted, "game/linked/a.txt"}
    bundle.unzip(bundle.zipped(files), tmp_path / "copy")
    assert (tmp_path / "copy" / bundle.name_of(tmp_path) / "common/sky é.png").read_bytes() == png()


def test_project_that_is_too_large_is_refused_by_its_largest_file(write, monkeypatch):
    monkeypatch.setattr(bundle, "MOST_BYTES", 9)
    with pytest.raises(BatchError, match=r"largest are film\.mov, a\.txt"):
        bundle.zipped([write("a.txt", "1"), write("film.mov", "123456789")])


def test_long_run_shows_progress(monkeypatch):
    class Log(io.StringIO):
        def write(self, text):
            lines.put(text)

    lines = SimpleQueue()
    monkeypatch.setitem(progress.SECONDS_BETWEEN, False, 0.001)
    monkeypatch.setattr(sys, "stderr", Log())
    with progress.Progress(2000, "runs", done=1) as shown:
        assert lines.get() == "cinder: 1 of 2,000 runs"
        shown.done = 1500
        assert any(re.fullmatch(r"cinder: 1,500 of 2,000 runs, [\d:]+ left", line) for line in iter(lines.get, None))


def test_task_that_cannot_run_says_why(tmp_path):
    with closing(Runner(tmp_path)) as runner, pytest.raises(BatchError, match="No module named 'nowhere'"):
        runner.run(Task("nowhere:work", {}))
