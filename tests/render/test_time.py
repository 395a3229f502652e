"""The time that shaders see, far into a game."""

import numpy as np
import pytest

from cinder import Camera, Transform
from cinder.render.rendering import Rendering

DAY = 86_400
SHADER = """
fn fragment(uv: vec2f) -> vec4f {
    let since = (frame.time_offset - params.moment) + frame.time;
    return vec4f(sin(1.3 * frame.time), fract(0.25 * frame.time), min(frame.time, 60.0), since);
}
"""


@pytest.fixture
def seen(write, start):
    write("clock.wgsl", SHADER)
    write(
        "pipeline.toml",
        f"""
        kind = "pipeline"
        extends = "cinder:fast"
        resources.clock.format = "rgba32float"
        passes.clock = {{ type = "fullscreen", shader = "clock.wgsl", writes = "clock", params.moment = {30 * DAY} }}
        """,
    )
    app = start(pipeline="pipeline.toml", width=8, height=8)
    app.world.spawn(Transform(), Camera())
    app.run(1)
    app.read_frame("clock")

    def seen(time):
        app.get(Rendering).draw(time, 1 / 240)
        return app.read_frame("clock")[0, 0]

    seen.app = app
    return seen


@pytest.mark.parametrize("start_time", [100, 8192 - 0.02, DAY, 8192 + 7100 * 363 - 0.02, 30 * DAY])
def test_shaders_animate_smoothly_at_any_time_and_across_a_wrap(seen, start_time):
    times = start_time + 0.5 * (start_time % 1 == 0) + np.arange(10) / 240
    sine, saw, opening, since = np.array([seen(time) for time in times]).T
    assert np.abs(np.diff(sine)).max() < 1.3 / 240 + 3e-3
    assert np.diff(saw) % 1 == pytest.approx(0.25 / 240, abs=1.3e-4)
    assert np.cos(2 * np.pi * (saw - times / 4)) == pytest.approx(1)
    assert (opening == 60).all()
    assert since == pytest.approx(times - 30 * DAY, rel=1e-6, abs=1e-3)


def test_frames_are_drawn_past_32_bits(seen):
    seen.app.get(Rendering).renderer.index = 2**32
    assert seen(1.0)[1] == 0.25
