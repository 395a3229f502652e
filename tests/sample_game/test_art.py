"""The committed assets are what the generator makes."""

import io
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from sample_game.art.catalog import assets

FOLDER = Path(__file__).parents[2] / "content" / "assets"


def test_committed_assets_are_what_the_generator_makes():
    """Compressed files are compared by content, since their bytes depend on the release of the encoder."""
    made = dict(assets())
    assert set(made) == {path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("[!.]*.*")}
    for name, data in made.items():
        files = FOLDER / name, io.BytesIO(data)
        if name.endswith(".glb"):
            same = files[0].read_bytes() == data
        elif name.endswith(".png"):
            old, new = (np.array(Image.open(file), np.int16) for file in files)
            same = old.shape == new.shape and abs(old - new).max() <= 1
        else:
            old, new = (soundfile.read(file)[0] for file in files)
            same = old.shape == new.shape and (old - new).std() < old.std() * (0.1 if name.endswith(".ogg") else 0.001)
        assert same, f"{name} is stale; run `python -m sample_game.art`"


@pytest.mark.parametrize("name", ["fire.wav", "sentinel.wav", "wind.ogg", "music.ogg"])
def test_loop_has_no_click_at_its_seam(name):
    sound = soundfile.read(FOLDER / "sounds" / name)[0]
    assert abs(sound[0] - sound[-1]).max() < 3 * np.diff(sound, axis=0).std()
