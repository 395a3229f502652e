import sys
import threading
import time

import numpy as np
import pytest
from miniaudio import lib

from cinder import AudioSource
from cinder.plugins.audio import device, output
from tests.plugins.audio.signals import RATE, sine, wav


@pytest.fixture
def live(write, start):
    write("tone.wav", wav(sine(1000)))

    def live(backend="null"):
        app = start(render=False, overrides={"subsystems.audio.backend": backend})
        app.world.spawn(AudioSource(sound="tone.wav", loop=True))
        app.run_frame()
        return app, app.audio._playback

    return live


def wait_for(condition, step=lambda: None):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        step()
        time.sleep(0.005)


def warnings(app):
    return [record.message for record in app.log.records if record.level.name == "WARNING"]


def test_no_block_is_missed_while_python_holds_the_gil(live, write):
    write("long.wav", wav(sine(1000, 11)))
    app, playback = live()
    app.audio.play_music("long.wav")
    app.run_frame()
    state, positions = playback.mixer.state, playback.mixer.voices["position"]
    wait_for(lambda: positions[1] > 0)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that no other thread is given the GIL until the counts have been read
    try:
        counts = [(time.perf_counter() * RATE, state["mixed"], positions[0], positions[1])]
        while counts[-1][0] < counts[0][0] + RATE:
            now = time.perf_counter() * RATE
            counts[1:] = [(now, state["mixed"], positions[0], positions[1])]
    finally:
        sys.setswitchinterval(interval)
    elapsed, *played = np.subtract(counts[1], counts[0])
    assert played == pytest.approx([elapsed] * 3, abs=0.1 * RATE)  # the null device runs in bursts on a busy machine
    assert state["starved"] == 0 and device.PERIOD / RATE <= 0.02


def test_stream_is_fed_while_no_frame_runs(live, write):
    write("long.wav", wav(sine(1000, 11, 16000), 16000))
    app, playback = live()
    app.audio.play_music("long.wav", pitch=4)
    app.run_frame()
    wait_for(lambda: playback.mixer.voices["position"][1] > 2.5 * 16000)  # past what the main thread decoded
    assert len(playback.output.streams) == 1


def test_frames_far_faster_than_the_device_lose_no_command(live):
    app, playback = live()
    voices = [app.audio.play("tone.wav", loop=True) for _ in range(63)]
    app.run(400)
    for voice in voices:
        voice.stop()
    wait_for(lambda: playback.mixer.voices["live"].sum() == 1, app.run_frame)
    assert playback.output.device is not None


def test_with_no_device_the_game_goes_on_after_one_warning(live):
    app, playback = live("coreaudio" if sys.platform == "win32" else "wasapi")
    app.audio.play("tone.wav")
    app.run(70)
    assert len(warnings(app)) == 1 and "there is no audio device" in warnings(app)[0]
    assert playback.mixer.voices["live"].sum() == 1  # the one-shot has still come to its end


def test_when_the_device_stops_the_game_goes_on_after_one_warning_until_there_is_another(live, monkeypatch):
    app, playback = live()
    absent = "coreaudio" if sys.platform == "win32" else "wasapi"
    monkeypatch.setattr(output, "Device", lambda mixer, _: device.Device(mixer, absent))
    monkeypatch.setattr(output, "_SECONDS_BETWEEN_TRIES", 0.05)
    monkeypatch.setattr(device, "_PATIENCE", 0.05)
    lib.ma_device_stop(playback.output.device._device)
    wait_for(lambda: warnings(app), app.run_frame)
    mixed = int(playback.mixer.state["mixed"])
    app.run(60)
    assert len(warnings(app)) == 1 and "has gone" in warnings(app)[0]
    assert playback.mixer.state["mixed"] == mixed + RATE
    monkeypatch.setattr(output, "Device", device.Device)
    wait_for(lambda: playback.output.device, app.run_frame)
    mixed = int(playback.mixer.state["mixed"])
    wait_for(lambda: playback.mixer.state["mixed"] > mixed, lambda: None)


def test_device_that_will_not_close_holds_up_neither_the_game_nor_its_mixer(live, monkeypatch):
    app, playback = live()
    hung, release = playback.output.device, threading.Event()
    monkeypatch.setattr(device, "_CLOSING_TIME", 0.01)
    hung._uninit = lambda uninit=hung._uninit: (release.wait(), uninit())
    recording = app.audio.record()
    try:
        app.run(3)
        wait_for(lambda: hung._mixer is not playback.mixer and hung._mixer.state["mixed"] > 0)
    finally:
        release.set()
    wait_for(lambda: all(thread.name != "cinder-audio-closing" for thread in threading.enumerate()))
    assert len(recording.read()) == 2400 and recording.read().any()


def test_device_that_is_dropped_stops_before_its_memory_goes(live):
    _, playback = live()
    native, playback.output.device = playback.output.device._device, None
    assert not lib.ma_device_is_started(native)


def test_closing_fades_out_and_leaves_no_thread(live, write):
    write("long.wav", wav(sine(1000, 11, 8000), 8000))
    before = set(threading.enumerate())
    app, playback = live()
    app.audio.play_music("long.wav")
    app.run_frame()
    app.close()
    playback.mixer.render(400)  # in case the device was late
    assert set(threading.enumerate()) <= before and playback.output.device is None
    assert not playback.mixer.render(400)[64:].any() and playback.mixer.voices["live"].any()
