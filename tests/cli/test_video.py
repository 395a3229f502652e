import io
import sys
import wave
from pathlib import Path

import av
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

import cinder
from cinder.app.video import Video

RATE = 48_000
COLORS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0), (200, 120, 40)]


@pytest.fixture
def film(write):
    """Each tick has the next of `COLORS` in its top half. The tick `beep` starts a tone."""
    with wave.open(str(write("beep.wav", b"")), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes((16000 * np.cos(np.arange(4800) * 2 * np.pi * 1000 / RATE)).astype("<i2").tobytes())
    write(
        "cinder.toml",
        """
        kind = "project"
        pipeline = "pipeline.toml"
        schedule = "schedule.toml"
        settings = { beep = 20, fail = -1, color = [0.0, 0.0, 0.0] }
        """,
    )
    write(
        "pipeline.toml",
        """
        kind = "pipeline"
        extends = "cinder:fast"
        [passes.paint]
        type = "fullscreen"
        shader = "paint.wgsl"
        after = "tonemap"
        modifies = "ldr"
        params.color = "settings.color"
        """,
    )
    write(
        "paint.wgsl",
        "fn fragment(uv: vec2f) -> vec4f { return vec4f(select(vec3f(0.2), params.color, uv.y < 0.5), 1.0); }",
    )
    write("schedule.toml", 'kind = "schedule"\nextends = "cinder:schedule"\nsystems.show.run = "show:show"')
    write(
        "show.py",
        f"""
        def show(ctx):
            ctx.settings["color"] = [level / 255 for level in {COLORS}[ctx.tick % 6]]
            if ctx.tick == ctx.settings["beep"]:
                ctx.audio.play("beep.wav")
            assert ctx.tick != ctx.settings["fail"]
        """,
    )
    write("scene.toml", 'kind = "scene"\nentities.camera = { Transform = {}, Camera = {} }')
    return ["play", "scene.toml", "--headless", "--width", 64, "--height", 48, "--video", "out.mp4"]


def pictures(path="out.mp4"):
    """Their times, and their pixels by BT.709's own formula."""
    times, found = [], []
    with av.open(path) as video:
        for frame in video.decode(video=0):
            planes = [np.frombuffer(p, np.uint8).reshape(p.height, p.line_size)[:, : p.width] for p in frame.planes]
            y = (planes[0] - 16.0) / 219
            cb, cr = ((plane.repeat(2, 0).repeat(2, 1) - 128.0) / 224 for plane in planes[1:])
            red, blue = y + 1.5748 * cr, y + 1.8556 * cb
            found.append(255 * np.stack([red, (y - 0.2126 * red - 0.0722 * blue) / 0.7152, blue], axis=-1).clip(0, 1))
            times.append(frame.time)
    return times, np.array(found)


def sound(path="out.mp4"):
    """When it starts, and how long the track is."""
    with av.open(path) as video:
        frames = list(video.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return frames[0].time + np.argmax(np.abs(samples) > 0.5 * np.abs(samples).max()) / RATE, len(samples) / RATE


@pytest.mark.parametrize(("rate", "width", "height"), [(60, 64, 48), (47, 65, 47)])
def test_video_has_every_frame_in_its_colours_with_the_sound_in_step(film, cli, start, rate, width, height):
    flags = ["--frames", 40, "--width", width, "--height", height, "--set", f"tick_rate={rate}"]
    assert cli(*film, *flags, "--audio-out", "mix.wav").status == 0
    app, drawn = start("scene.toml", width=width, height=height, audio=False), []
    for _ in range(40):
        app.run(1)
        drawn.append(app.read_frame()[..., :3])
    times, decoded = pictures()
    assert times == pytest.approx(np.arange(40) / rate) and decoded.shape[1:3] == (48, width + width % 2)
    for top in (4, 36):
        part = np.s_[:, top : top + 8, :width]
        assert np.abs(decoded[part].mean(axis=(1, 2)) - np.array(drawn)[part].mean(axis=(1, 2))).max() < 4
    onset, length = sound()
    assert onset == pytest.approx(times[19], abs=0.004) and length == pytest.approx(40 / rate, abs=1024 / RATE)
    with av.open("out.mp4") as video:
        codec = (stream := video.streams.video[0]).codec_context
        assert (stream.average_rate, stream.frames, codec.name, codec.pix_fmt) == (rate, 40, "h264", "yuv420p")
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 13, 1)


def test_uneven_frames_and_a_new_size_keep_the_sound_in_step(film, start):
    app = start("scene.toml", clock=(clock := cinder.ManualClock()))
    video, ends = Video(app, Path("out.mp4")), np.cumsum([1, 3, 0.5, 0.5, 0, 5] * 4) / 60
    for number, seconds in enumerate(np.diff(ends, prepend=0)):
        clock.advance(seconds)
        app.resize(*{12: (32, 64), 13: (0, 0)}.get(number, (64, 64)))
        app.run(1)
        video.add_frame()
    video.save()
    video.close()
    times, decoded = pictures()
    assert times == pytest.approx([0, *ends[:-1]], abs=1e-4) and sound()[0] == pytest.approx(times[11], abs=0.004)
    with av.open("out.mp4") as file:
        assert (stream := file.streams.video[0]).duration * stream.time_base == pytest.approx(ends[-1], abs=1e-4)
    assert decoded[12, :, :12].max() < 12 < decoded[12, 40:, 20:44].min()
    assert np.abs(decoded[13] - decoded[12]).mean() < 2


def test_failed_run_keeps_its_video_and_no_audio_has_no_track(film, cli):
    result = cli(*film, "--no-audio", "--set", "settings.fail=5")
    assert result.status == 1 and "--video wrote out.mp4" in result.err and len(pictures()[0]) == 4
    with av.open("out.mp4") as video:
        assert not video.streams.audio


def test_video_replaces_only_an_earlier_one(film, cli):
    assert [cli(*film, "--frames", frames).status for frames in (1, 2, 0)] == [0, 0, 1] and len(pictures()[0]) == 2
    Path("out.mp4").write_bytes(theirs := Path("out.mp4").read_bytes().replace(b"Cinder", b"Camera"))
    assert "not a video that Cinder wrote" in cli(*film).err and Path("out.mp4").read_bytes() == theirs


def test_missing_extra_is_named_before_the_game_starts(film, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    result = cli(*film)
    assert result.status == 1 and "pip install 'cinder-engine[video]'" in result.err and not result.out
    assert cli(*film, "--no-render").status == 2


def test_notebook_shows_an_app_as_it_is(film, start):
    app = start("scene.toml", audio=False)
    app.step(2)
    shown, _ = DisplayFormatter().format(app)
    assert np.array_equal(Image.open(io.BytesIO(shown["image/png"])), app.render()[..., :3]) and app.ticks == 2
    app.close()
    for blind in (app, start("scene.toml", render=False)):
        assert DisplayFormatter().format(blind)[0].keys() == {"text/plain"}
