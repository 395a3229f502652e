import pytest

from cinder import Timeline, Transform
from tests.plugins.overlay.driver import Driver

SHOW = """kind = "timeline"
tracks."door.Transform.position" = [{ at = 0, value = [0, 0, 0] }, { at = 10, value = [0, 20, 0] }]
cues = [{ at = 1, set.state = "won" }]
"""


def test_panel_pauses_scrubs_with_no_cue_and_skips(write, start, monkeypatch):
    write("show.toml", SHOW)
    write("scene.toml", 'kind = "scene"\nentities.door = { Transform = {}, Timeline.source = "show.toml" }')
    app = start("scene.toml", pipeline="cinder:fast", debug_ui=True, width=960, height=540)
    (driver := Driver(app, monkeypatch)).show("timelines")
    door = app.world.entity("door")
    driver.click("Pause", window="Timelines")
    assert not door[Timeline].playing
    driver.click("time")
    assert door[Timeline].time == pytest.approx(5, abs=0.5) and app.state != "won"
    assert door[Transform].position[1] == pytest.approx(2 * door[Timeline].time, abs=1e-4)
    driver.click("Skip")
    assert door[Transform].position[1] == 20
