"""Cameras as observations, alone and for many copies at once."""

import numpy as np
import pytest

import cinder
from cinder.render.execute import tiles
from tests.plugins.environments.tasks import BALL, FLOOR, GOAL, PUSH, SCATTER, runs_side_by_side, still, write_task
from tests.support import changed_share, lines_of

CAMERA = "camera = { Transform = { position = [0, 3, 6], look_at = [0, 0, 0] }, Camera = {} }\n"
SUN = "sun = { Transform.rotation = [-50, 30, 0], DirectionalLight = { intensity = 3, shadows = true } }\n"
LAMP = "lamp = { Transform.position = [0, 2, 0], PointLight.intensity = 10 }\n"
EYE = 'observations.eye = { camera = "camera", size = [41, 30] }\n'
MORE = "".join(
    f'observations.{name} = {{ camera = "camera", resource = "{name}", size = [41, 30] }}\n'
    for name in ("linear_depth", "entity_id", "normals", "hdr")
)
STAGE = FLOOR + BALL + GOAL.replace("Mesh = {}", "Mesh = {}, Material = {}") + CAMERA


def assert_alike(pairs):
    """A tile's place in the texture can change the rounding of a pixel on an edge."""
    for ours, theirs in pairs:
        seen = (ours[0], theirs[0]) if isinstance(ours[0], dict) else ({"": ours[0]}, {"": theirs[0]})
        for name, pictures in seen[0].items():
            assert pictures.dtype == seen[1][name].dtype and len({each.tobytes() for each in pictures}) > 1
            close = np.isclose(pictures, seen[1][name], atol=1 if pictures.dtype == np.uint8 else 0.004, rtol=0.004)
            assert close.mean() > 0.997, name


def test_a_camera_gives_colour_depth_and_ids(write, make):
    wall = 'wall = { Transform.position = [0, 0, -4], Mesh = {}, Material = { base_color = "red", unlit = true } }\n'
    camera = "camera = { Transform = {}, Camera = { active = false, far = 50, viewport = [0, 0, 0.1, 0.1] } }\n"
    write_task(write, "agent = { RigidBody = {} }\n" + wall + camera, PUSH + EYE + MORE)
    env = make()
    seen = env.reset()[0]
    assert seen in env.observation_space and seen["eye"].shape == (30, 41, 3) and seen["eye"].dtype == np.uint8
    assert seen["hdr"][15, 20].tolist() == [1, 0, 0] and seen["eye"][15, 20, 0] > 230 and not seen["eye"][0, 0].any()
    assert seen["linear_depth"][[15, 0], [20, 0]] == pytest.approx([3.5, 50])
    assert env.app.world.entity_at(seen["entity_id"][15, 20]).name == "wall" and seen["entity_id"][0, 0] == 0
    assert seen["normals"][15, 20].tolist() == [0, 0, 1]


@pytest.mark.slow
def test_the_picture_is_much_as_the_game_draws_it(write, make):
    write_task(write, STAGE + SUN, PUSH + 'observations.eye = { camera = "camera", size = [96, 96] }')
    with cinder.App("main.toml", headless=True, width=96, height=96, pipeline="cinder:fast") as app:
        assert changed_share(make().reset()[0], app.render(), levels=12) < 0.03


def test_copies_drawn_together_each_see_their_own_things_lights_and_shadows(write, make):
    varied = """reset."camera.Transform.position.x" = "random(-2, 2)"
reset."sun.Transform.rotation" = "vec3(-50, random(0, 360), 0)"
reset."lamp.Transform.position.x" = "random(-3, 3)"
reset."lamp.PointLight.color" = "vec3(random(), random(), 1)"
reset."goal.Material.base_color" = "vec3(random(), random(), random())"
"""
    glass = "glass = { Transform.position = [1, 0, 3], Mesh = {}, Material.base_color = [0, 0, 1, 0.5] }\n"
    write_task(write, STAGE + SUN + LAMP + glass, f"max_steps = 2\n{PUSH}{EYE}{MORE}{SCATTER}{varied}")
    together, pairs = runs_side_by_side(make, copies=2, steps=3)
    assert together.why_drawn_apart == ""
    assert_alike(pairs)


@pytest.mark.slow
def test_more_copies_than_fit_take_turns_under_the_sky(write, make, monkeypatch):
    monkeypatch.setattr(tiles, "_MOST_DRAWS", 6)
    write_task(write, STAGE + 'sky.Environment = { map = "sky", fog_density = 0.01 }\n' + SUN, PUSH + EYE + SCATTER)
    together, pairs = runs_side_by_side(make, copies=3, steps=1)
    assert together.why_drawn_apart == ""
    assert_alike(pairs)


@pytest.mark.slow
def test_what_cannot_be_drawn_together_is_drawn_one_by_one(write, make, capsys):
    write_task(write, STAGE + LAMP, PUSH + EYE + SCATTER + 'reset."camera.Camera.fov" = "random(30, 90)"')
    together, pairs = runs_side_by_side(make, copies=2, steps=1)
    assert together.why_drawn_apart == "`Camera.fov` differs from copy to copy" in capsys.readouterr().err
    assert_alike(pairs)


@pytest.mark.slow
def test_render_shows_each_copy_as_it_is_alone(write, make):
    write("cinder.toml", 'kind = "project"\npipeline = "cinder:fast"')
    write_task(write, STAGE + LAMP, f"width = 40\nheight = 24\n{PUSH}{EYE}{SCATTER}")
    env, single = make(copies=2, render_mode="rgb_array"), make(render_mode="rgb_array")
    before = env.reset(seed=0)[0]
    single.reset(seed=1)
    first, second = env.render()
    assert second.shape == (24, 40, 3) and (second == single.render()).all() and (first != second).any()
    assert (env.reset(seed=0)[0] == before).all()


@pytest.mark.slow
def test_python_for_pictures_does_not_grow_with_the_copies(write, make):
    write_task(write, STAGE + SUN + LAMP, PUSH + EYE.replace("41, 30", "8, 8") + SCATTER)
    lines = []
    for copies in (2, 24):
        env = make(copies=copies)
        env.reset(seed=0)
        env.step(still(env))
        lines.append(lines_of(lambda env=env: env.step(still(env))))
    assert lines[1] <= lines[0] + 10


@pytest.mark.slow
def test_a_pipeline_that_builds_on_earlier_frames_starts_each_episode_afresh(write, make):
    write("cinder.toml", 'kind = "project"\nsettings.render = { taa = true, auto_exposure = true }')
    write_task(write, STAGE + LAMP, PUSH + EYE + SCATTER)
    together, pairs = runs_side_by_side(make, copies=2, steps=2)
    assert_alike(pairs)
    assert (together.reset(seed=7)[0] == pairs[0][0][0]).all()


TALLY = """kind = "pipeline"
extends = "cinder:fast"
resources.tally = { format = "r32float", size = 1, keep = true }
passes.count = { type = "fullscreen", shader = "count.wgsl", before = "opaque", modifies = "tally" }
passes.show = { type = "fullscreen", shader = "show.wgsl", after = "transparent", reads = "tally", writes = "hdr" }
"""


@pytest.mark.parametrize("owner", ["project", "camera"])
def test_a_kept_resource_is_stepped_by_each_picture_of_its_own_episode(write, make, owner):
    write("tally.toml", TALLY)
    write("count.wgsl", "fn fragment(uv: vec2f) -> vec4f { return textureLoad(tally, vec2i(0), 0) + 1.0; }")
    write("show.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(textureLoad(tally, vec2i(0), 0).r); }")
    write("cinder.toml", 'kind = "project"\n' + 'pipeline = "tally.toml"' * (owner == "project"))
    camera = CAMERA.replace("Camera = {}", 'Camera.pipeline = "tally.toml"') if owner == "camera" else CAMERA
    write_task(write, BALL + camera, PUSH + 'observations.eye = { camera = "camera", resource = "hdr", size = [8, 8] }')
    env = make(copies=2)
    for _ in range(2):
        seen = [env.reset()[0], env.step(still(env))[0], env.step(still(env))[0]]
        assert [each[:, 4, 4, 0].tolist() for each in seen] == [[1, 1], [2, 2], [3, 3]]
    assert env.reset(options={"reset_mask": np.array([True, False])})[0][:, 4, 4, 0].tolist() == [1, 3]


@pytest.mark.slow
@pytest.mark.parametrize(
    "project", ["settings.render.gi = true", "settings.render.reflections = true", 'pipeline = "cinder:pathtrace"']
)
def test_rays_of_one_copy_meet_no_other(write, make, project):
    write("cinder.toml", f'kind = "project"\n{project}')
    mirror = FLOOR.replace("Mesh = {}", "Mesh = {}, Material = { metallic = 0.5, roughness = 0.1 }")
    write_task(write, STAGE.replace(FLOOR, mirror) + SUN, PUSH + EYE + SCATTER)
    together, pairs = runs_side_by_side(make, copies=2, steps=1)
    assert together.why_drawn_apart.startswith("the pipeline")
    assert_alike(pairs)
