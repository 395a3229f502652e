import os
import time

import numpy as np
import pytest

from cinder import AssetError
from cinder.assets import progress
from cinder.assets.server import AssetServer
from cinder.manifest.paths import Folders
from tests.assets.files import png


def test_cache_drops_what_was_used_longest_ago_and_nothing_of_anothers(write, cache, monkeypatch, tmp_path):
    def use(name):
        for path in cache.glob("*"):
            os.utime(path, (path.stat().st_atime - 9, path.stat().st_mtime - 9))
        (server := AssetServer(Folders(tmp_path))).texture(tmp_path / name)
        return (
            [name for name in "abcd" if server.cache.find(server.job("color", tmp_path / name))] if name == "d" else []
        )

    monkeypatch.setenv("CINDER_CACHE_LIMIT", "0.3 mb")  # each takes 87 kB
    for name in "abcd":
        write(name, png(np.full((128, 128, 3), ord(name))))
    use("a"), (cache / "notes.txt").write_bytes(bytes(10**6)), use("b"), use("c"), use("a")
    assert use("d") == ["a", "c", "d"] and (cache / "notes.txt").exists()
    monkeypatch.setenv("CINDER_CACHE_LIMIT", "lots")
    with pytest.raises(AssetError, match="CINDER_CACHE_LIMIT is `lots`"):
        use("b")


def test_cooking_that_takes_long_says_so(monkeypatch, capsys, tmp_path):
    with progress.showing_progress(tmp_path / "quick.fbx"):
        pass
    monkeypatch.setitem(progress.PATIENCE, False, 0.001)
    with progress.showing_progress(tmp_path / "slow.fbx"):
        while not (said := capsys.readouterr().err):
            time.sleep(0.01)
    assert "cooking" in said and "slow.fbx" in said and "quick" not in said
