"""64 moving spatial voices, against real time.

    ./run python bench/audio.py

Each voice is resampled from 44.1 kHz, with a cone and a Doppler shift, through a filtered and a ducked bus. The time is
the CPU time of all that audio does in a frame: following the sources, choosing the voices, and mixing.
"""

import os
import statistics
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np

import cinder

VOICES, FRAMES, LEAST_RATIO = 64, 600, 50
MIXER = """
kind = "mixer"
buses.far = { parent = "sfx", low_pass = 3000 }
buses.music.duck.by = "sfx"
"""


def write_project(channels: int) -> None:
    Path("cinder.toml").write_text('kind = "project"\nsubsystems.audio.mixer = "mixer.toml"')
    Path("mixer.toml").write_text(MIXER)
    with wave.open("noise.wav", "wb") as file:
        file.setparams((channels, 2, 44100, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).integers(-8000, 8000, (5 * 44100, channels), np.int16))


def frame_seconds(sources: int, channels: int) -> float:
    """The median CPU time of audio's two systems."""
    write_project(channels)
    random, times = np.random.default_rng(0), []
    radii, speeds = random.uniform(3, 30, sources), random.uniform(-1, 1, sources)
    with cinder.App(project="cinder.toml", render=False) as app:
        buses = [("sfx", "far", "music")[number % 3] for number in range(sources)]
        fields = {"time": random.uniform(0, 5, sources), "bus": buses, "cone_inner": 90, "cone_volume": 0.3}
        app.world.spawn_many(sources, cinder.AudioSource(sound="noise.wav", loop=True, **fields), cinder.Transform())
        for frame in range(FRAMES):
            angles = np.arange(sources) + speeds * frame / 60
            for (transform,) in app.world.query("mut Transform"):
                transform.position = np.stack([radii * np.cos(angles), 0 * radii, 10 + radii * np.sin(angles)], 1)
            app.simulation.settle()  # the world's matrices are not audio's work
            started = time.thread_time()
            app.audio._playheads.advance(1 / 60)
            app.audio._sync(1 / 60)
            times.append(time.thread_time() - started)
        mixer = app.audio._playback.mixer
        assert mixer.voices["live"].sum() >= VOICES and mixer.render(800).std() > 0.01
    return statistics.median(times)


def main() -> int:
    runs = {"64 mono sources": (VOICES, 1), "64 stereo sources": (VOICES, 2), "64 of 10,000 sources": (10_000, 1)}
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        seconds = {name: frame_seconds(*arguments) for name, arguments in runs.items()}
        os.chdir(start)
    print(f"{'':22}{'ms a frame':>12}{'times real time':>18}")
    for name, each in seconds.items():
        print(f"{name:22}{1000 * each:12.3f}{1 / 60 / each:18.0f}")
    met = 1 / 60 / seconds["64 mono sources"] >= LEAST_RATIO
    print(f"{VOICES} voices at {LEAST_RATIO} times real time: {'met' if met else 'MISSED'}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
