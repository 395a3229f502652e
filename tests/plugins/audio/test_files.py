import struct
import tracemalloc

import miniaudio
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import AssetError, AudioSource
from cinder.plugins.audio import decoder
from tests.plugins.audio.signals import DELAY, RATE, amplitude, largest_jump, listen, own_jump, residue, sine, wav
from tests.support import ROOT, faults, only_fault

FIXTURES = ROOT / "tests" / "plugins" / "audio" / "fixtures"
"""Written by libsndfile. Each `tone` is a quarter of a second of 200 Hz at amplitude 0.5, at 44.1 kHz."""


@pytest.fixture
def streamed(monkeypatch):
    """Makes even the short sounds of a test stream."""
    monkeypatch.setattr(decoder, "STREAMED_AFTER", 0)


@pytest.mark.parametrize("kind", ["u1", "<i2", "<i4", "<f4", "<f8"])
def test_each_kind_of_wav_plays(game, write, kind):
    write("dossier sonore/é à.WAV", wav(sine(1000, rate=32000), 32000, kind))
    (app := game()).audio.play("dossier sonore/é à.WAV")
    assert amplitude(listen(app, 3, skip=1), 1000) == pytest.approx(0.5, abs=0.01)


def test_surround_is_mixed_down_with_each_speaker_on_its_side(game, write):
    tones = [500, 1000, 1500, 2000, 2500, 3000]  # front left, front right, centre, bass, left, right
    write("six.wav", wav(np.stack([sine(hertz, amplitude=0.1) for hertz in tones], axis=1)))
    (app := game()).audio.play("six.wav")
    heard = listen(app, 6, skip=1)
    left, right, centre, _, side_left, side_right = (amplitude(heard, hertz) for hertz in tones)
    assert left[0] > 0.02 > left[1] and right[1] > 0.02 > right[0]
    assert centre[0] == pytest.approx(centre[1], abs=0.001) and centre[0] == pytest.approx(0.0707, abs=0.001)
    assert side_left[0] > 0.02 > side_left[1] and side_right[1] > 0.02 > side_right[0]


@pytest.mark.parametrize("stream_after", [10, 0])
@pytest.mark.parametrize(("name", "error"), [("tone.flac", 0.001), ("tone.ogg", 0.03), ("tone.mp3", 0.1)])
def test_compressed_file_loops_with_no_gap(game, write, monkeypatch, name, error, stream_after):
    monkeypatch.setattr(decoder, "STREAMED_AFTER", stream_after)
    write(name, (FIXTURES / name).read_bytes())
    (app := game()).audio.play(name, loop=True)
    heard = listen(app, 60, skip=1)
    assert amplitude(heard, 200) == pytest.approx(0.5, abs=0.01) and residue(heard, 200) < error


@pytest.mark.parametrize("name", ["coin.wav", "target.flac", "target.ogg", "jump.ogg", "walking.ogg", "country.mp3"])
def test_real_file_sounds_as_miniaudio_decodes_it(game, write, shared, name):
    path = write(name, (shared / "corpus" / "audio" / name).read_bytes())
    header = miniaudio.get_file_info(str(path))
    stream = miniaudio.stream_file(str(path), miniaudio.SampleFormat.FLOAT32, 2, header.sample_rate, 16384)
    samples = np.concatenate([np.reshape(chunk, (-1, 2)) for chunk, _ in zip(stream, range(3), strict=False)])
    (app := game()).audio.play(name, volume=0.5)
    heard = listen(app, 60)[DELAY:, 0]
    places = np.arange(len(heard)) * header.sample_rate / RATE
    expected = 0.5 * np.interp(places, np.arange(len(samples)), samples[:, 0], right=0)
    assert np.corrcoef(heard, expected)[0, 1] > 0.97 and heard.std() == pytest.approx(expected.std(), rel=0.1)
    assert app.audio.load(name) == pytest.approx(header.duration)


@pytest.mark.parametrize("name", ["target.flac", "target.ogg", "sound.wav"])
def test_stream_loops_and_seeks_exactly_as_the_whole_file_does(game, write, shared, monkeypatch, name):
    write(name, (shared / "corpus" / "audio" / name).read_bytes())

    def heard():
        (app := game()).audio.play(name, loop=True, time=0.3, pitch=4)
        return listen(app, 150, skip=1), len(app.audio._playback.output.streams)

    whole, _ = heard()
    monkeypatch.setattr(decoder, "STREAMED_AFTER", 0)
    stream, count = heard()
    assert count == 1 and np.array_equal(stream, whole)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"not a sound at all" * 99, "is damaged, or is not a sound"),
        (wav(sine(100))[:30], "is damaged"),
        (wav(sine(100))[:44], "holds no sound"),
        (b"OggS" + bytes(24) + b"OpusHead" + bytes(99), "is Ogg Opus"),
        (b"version https://git-lfs.example/spec/v1\n", "is a Git LFS pointer"),
    ],
    ids=range(6),
)
def test_bad_sound_in_a_scene_is_located(write, content, words):
    write("a.wav", content)
    write("scene.toml", 'kind = "scene"\n[entities.a]\nAudioSource.sound = "a.wav"')
    assert faults() == ["scene.toml:3 E205"] and words in str(only_fault())


def test_header_that_claims_gigabytes_gives_what_the_file_has(game, write):
    whole = wav(sine(1000, 12, 8000), 8000)
    write("cut.wav", whole[:40] + struct.pack("<I", 2**32 - 100) + whole[44:])
    assert game().audio.load("cut.wav") == 12


def test_long_file_with_the_wrong_ending_has_its_length(game, write):
    write("song.ogg", wav(sine(1000, 11, 8000), 8000))
    assert game().audio.load("song.ogg") == 11


def test_samples_that_are_not_numbers_do_not_spoil_the_mix(game, write):
    write("bad.wav", wav(np.tile([np.nan, np.inf, -1e30, 0], 200), kind="<f4"))
    (app := game("buses.sfx.low_pass = 20000")).audio.play("bad.wav")
    app.audio.play("tone.wav")
    assert amplitude(listen(app, 3, skip=50), 1000) == pytest.approx(0.5, abs=0.005)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.dictionaries(st.integers(0, 43), st.integers(0, 255), min_size=1, max_size=3))
def test_damaged_header_gives_a_sound_or_an_error(write, damage):
    content = bytearray(wav(sine(1000, 0.01)))
    for place, value in damage.items():
        content[place] = value
    try:
        sound = decoder.read_sound(write("a.wav", bytes(content)))
    except AssetError as error:
        assert "a.wav" in str(error)
    else:
        assert sound.channels in (1, 2) and sound.frames > 0 and sound.rate > 0


def test_missing_file_in_play_is_one_error_and_the_game_goes_on(game, source, capsys):
    source(app := game(), sound="tome.wav")
    for _ in range(3):
        app.audio.play("tome.wav", loop=True)
        assert not listen(app, 1).any()
    assert capsys.readouterr().err.count("did you mean `tone.wav`?") == 1


def test_long_file_is_never_held_whole(game, write, source):
    write("long.wav", wav(np.tile(sine(1000, rate=8000), 600), 8000))  # 19 MB as floats
    app = game()
    tracemalloc.start()
    source(app, sound="long.wav", pitch=8)
    app.run(200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000 and residue(listen(app, 10), 8000) < 0.002 and app.heard.read()[-99:].any()


@pytest.mark.usefixtures("streamed")
def test_stream_loops_with_no_seam_and_ends_when_it_does_not_loop(game, write, source):
    write("short.wav", wav(sine(1000, 0.35, 44100, phase=1), 44100))
    entity = source(app := game(), sound="short.wav")
    assert residue(listen(app, 300, skip=1), 1000) < 0.001
    entity[AudioSource].loop = False
    app.run(30)
    assert np.flatnonzero(app.heard.read()[:, 0])[-1] == pytest.approx(15 * 0.35 * RATE + DELAY, abs=5)
    assert app.audio._playback.output.streams == {}


@pytest.mark.usefixtures("streamed")
def test_music_crossfades_at_even_power(game):
    (app := game()).audio.play_music("low.wav", fade=0)
    app.run(10)
    app.audio.play_music("tone.wav", fade=2)
    parts = np.split(listen(app, 120), 20)
    old, new = (np.array([amplitude(part, hertz)[0] for part in parts]) for hertz in (100, 1000))
    angles = np.pi / 2 * (np.arange(20) + 0.5) / 20
    assert old == pytest.approx(0.5 * np.cos(angles), abs=0.005)
    assert new == pytest.approx(0.5 * np.sin(angles), abs=0.005)
    app.audio.stop_music(0.1)
    assert not listen(app, 3, skip=7).any() and app.audio._playback.output.streams == {}


@pytest.mark.usefixtures("streamed")
def test_stream_that_runs_dry_fades_out_and_goes_on_later(game, source):
    source(app := game(), sound="low.wav")
    app.run(1)
    stalled = app.audio._playback.mixer.render(3 * RATE)  # as a device would, with nobody decoding
    assert not stalled[-RATE:].any() and amplitude(listen(app, 6, skip=2), 100) == pytest.approx(0.5, abs=0.005)
    heard = app.heard.read()
    assert largest_jump(np.concatenate([heard[:800], stalled, heard[800:]])) < 1.5 * own_jump(100)


@pytest.mark.usefixtures("streamed")
def test_streamed_file_that_was_deleted_is_one_error(game, tmp_path, capsys):
    (app := game()).audio.load("tone.wav")
    app.audio.play("tone.wav").stop()
    (tmp_path / "tone.wav").unlink()
    app.audio.play("tone.wav")
    assert not listen(app, 3).any() and capsys.readouterr().err.count("cannot read tone.wav") == 1
