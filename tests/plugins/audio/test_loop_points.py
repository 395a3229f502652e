import struct

import numpy as np
import pytest
import soundfile

from cinder import AudioSource
from cinder.plugins.audio import decoder
from cinder.plugins.audio.loop_points import loop_points
from tests.plugins.audio.signals import RATE, amplitude, listen, residue, sine, wav
from tests.support import ROOT, only_fault

TONES = (500, 1000, 2000)
PARTS = np.concatenate([sine(hertz, 0.2) for hertz in TONES])  # an intro, a loop and an ending


def sampler(start, last):
    return struct.pack("<4sI28xI4x8xII8x", b"smpl", 60, 1, start, last)


def tones(heard):
    return [bool(amplitude(heard, hertz)[0] > 0.05) for hertz in TONES]


@pytest.mark.parametrize("stream_after", [10, 0])
@pytest.mark.parametrize("name", ["marked.wav", "a.flac"])
def test_intro_plays_once_the_loop_has_no_seam_and_the_ending_follows_it(
    game, write, source, monkeypatch, name, stream_after
):
    monkeypatch.setattr(decoder, "STREAMED_AFTER", stream_after)
    write("marked.wav", wav(PARTS) + sampler(9600, 19199)), soundfile.write("a.flac", PARTS, RATE)
    own = source(app := game(), sound=name, **{"loop_start": 0.2, "loop_end": 0.4} if "flac" in name else {})[
        AudioSource
    ]
    assert tones(listen(app, 9)) == [True, False, False]
    assert residue(heard := listen(app, 60, skip=6), 1000) < 0.001 and tones(heard) == [False, True, False]
    own.playing = False
    assert not listen(app, 3, skip=3).any()
    own.playing = True
    assert residue(heard := listen(app, 30, skip=3), 1000) < 0.001 and tones(heard) == [False, True, False]
    own.loop = False
    assert tones(listen(app, 30))[::2] == [False, True] and not listen(app, 3).any()


@pytest.mark.parametrize(
    ("tags", "points"), [(["LOOPSTART=44", "LOOPLENGTH=100"], (44, 144)), (["loop_start=0.5"], (24000, 0))]
)
def test_tags_give_loop_points(write, tags, points):
    data = b"OggS" + bytes(99) + b"".join(struct.pack("<I", len(tag)) + tag.encode() for tag in tags) + b"1"
    assert loop_points(write("a.ogg", data), RATE) == points


def test_loop_that_ends_before_it_starts_is_refused(write):
    write("a.toml", 'kind = "scene"\nentities.a.AudioSource = { loop_start = 2, loop_end = 1 }')
    assert "after `loop_start`" in str(only_fault())


def test_vorbis_in_5_1_is_mixed_down_as_the_itu_says(game, write):
    write("six.ogg", (ROOT / "tests/plugins/audio/fixtures/surround.ogg").read_bytes())
    (app := game()).audio.play("six.ogg", loop=True)
    heard = listen(app, 6, skip=1)
    levels = (
        np.array([amplitude(heard, hertz) for hertz in (500, 1000, 1500, 2000, 2500)]) * 10
    )  # L, C, R, and the rear
    assert levels == pytest.approx(np.array([(1, 0), (0.71, 0.71), (0, 1), (0.71, 0), (0, 0.71)]), abs=0.12)
