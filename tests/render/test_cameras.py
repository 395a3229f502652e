"""What each camera draws, and what `Appearance` hides from all of them."""

import numpy as np
import pytest

import cinder
from cinder import (
    Appearance,
    Camera,
    Component,
    DirectionalLight,
    Environment,
    Material,
    Mesh,
    Model,
    PointLight,
    Transform,
)
from tests.gltf_builder import tentacle
from tests.support import only_fault, run


class Held(Component):
    pass


class Secret(Component):
    pass


def block(app, color, *more, position=(0, 0, 0), scale=1, **options):
    material = Material(base_color=color, unlit=True)
    return app.world.spawn(Transform(position=position, scale=scale), Mesh(), material, *more, **options)


def test_tints_multiply_down_the_tree_and_hiding_is_inherited(flat, hdr):
    app = flat()
    root = app.world.spawn(Transform(), Appearance(tint=(1, 0.5, 1)))
    middle = app.world.spawn(Transform(), parent=root)
    leaf = block(app, (0.8, 0.8, 0.8), Appearance(tint=(0.5, 1, 1)), parent=middle)
    assert hdr(app)[32, 32] == pytest.approx((0.4, 0.4, 0.8), abs=2e-3)
    root[Appearance].tint = (1, 1, 1, 0.5)
    assert hdr(app)[32, 32] == pytest.approx((0.2, 0.4, 0.4), abs=2e-3)
    root[Appearance].visible = False
    assert not hdr(app).any() and not app.read_frame("entity_id").any()
    app.world.set_parent(middle, None)
    assert hdr(app)[32, 32] == pytest.approx((0.4, 0.8, 0.8), abs=2e-3)
    app.world.remove(leaf, Appearance)
    assert hdr(app)[32, 32] == pytest.approx(0.8, abs=2e-3)


def test_what_is_hidden_neither_shades_nor_shines(overhead, hdr):
    app = overhead()
    app.world.spawn(Transform(rotation=(-45, 0, 0)), DirectionalLight(intensity=2, shadows=True))
    before, root = hdr(app), app.world.spawn(Transform(position=(0, 2, 0)), Appearance())
    block(app, (1, 0, 0), parent=root)
    app.world.spawn(Transform(position=(2, 0, 2)), PointLight(intensity=9), parent=root)
    assert (hdr(app) < before - 0.1).any() and (hdr(app) > before + 0.1).any()
    root[Appearance].visible = False
    assert hdr(app) == pytest.approx(before, abs=1e-3)


def test_model_is_tinted_and_picked_by_its_owner(facing, hdr, write, tmp_path):
    tentacle(tmp_path / "t.gltf")
    app = facing()
    app.world.spawn(Environment(ambient=(1, 1, 1)))
    model = app.world.spawn(Transform(), Model(source="t.gltf"), Appearance())
    plain, model[Appearance].tint = hdr(app), (0, 1, 1)
    tinted, covered = hdr(app), app.read_frame("entity_id") != 0
    assert np.median(tinted[covered, 0] / plain[covered, 0]) < 0.2  # what is left is its shine
    assert tinted[..., 1:] == pytest.approx(plain[..., 1:], abs=0.01)
    app.world.entity("camera")[Camera].query = "without Held"
    app.world.add(model, Held())
    assert not hdr(app).any()


def test_pass_leaves_out_a_tagged_child_of_the_camera(facing, hdr, write):
    write("p.toml", 'kind = "pipeline"\nextends = "cinder:fast"\npasses.opaque.query = "without GameTimer"')
    app = facing(pipeline="p.toml")
    gun = app.world.spawn(Transform(position=(0, 0, -2)), parent=app.world.entity("camera"))
    block(app, (1, 0, 0), parent=gun)
    assert hdr(app).any()
    app.world.add(gun, cinder.GameTimer())
    assert not hdr(app).any()


def test_descendants_follow_the_nearest_tagged_ancestor(flat, hdr):
    app = flat()
    held = block(app, (1, 1, 1), Held(), position=(-3, 0, 0))
    secret = block(app, (1, 1, 1), Secret(), position=(2, 0, 0), parent=held)
    block(app, (1, 1, 1), Held(), position=(2, 0, 0), parent=secret)
    block(app, (1, 1, 1), position=(3, 0, 0))
    for query, seen in [
        ("", [1, 1, 1, 1]),
        ("with Held", [1, 1, 1, 0]),
        ("with Held, without Secret", [1, 0, 1, 0]),
        ("without Secret", [1, 0, 0, 1]),
    ]:
        app.world.entity("camera")[Camera].query = query
        assert hdr(app)[32, 8::16, 0].tolist() == seen


@pytest.mark.parametrize("settings", [{}, {"msaa": True}, {"taa": True}, {"scale": 0.5}], ids=str)
def test_camera_that_clears_only_depth_draws_over_the_one_before(facing, settings):
    app = facing(
        overrides={f"settings.render.{k}": v for k, v in (settings | {"tonemap": "none", "quality": "low"}).items()}
    )
    app.world.entity("camera")[Camera].query = "without Held"
    app.world.spawn(Environment(background=(0, 0, 1)))
    block(app, (0, 1, 0), position=(-2, 0, 2), scale=(4, 9, 1))
    block(app, (1, 0, 0), Held(), position=(0, 0, -6), scale=2)
    app.world.spawn(Transform(position=(0, 3, -5)), cinder.Sprite(color=(1, 1, 1, 0.5), size=2), Held())
    front = Camera(fov=np.degrees(2 * np.arctan(0.4)), query="with Held", clear="depth", order=1)
    app.world.spawn(Transform(position=(0, 0, 5)), front)
    picture = run(app, 3).read_frame("ldr")[..., :3]
    assert picture[32, [20, 30, 34, 44]] == pytest.approx(
        np.array([(0, 1, 0), (1, 0, 0), (1, 0, 0), (0, 0, 1)]), abs=0.02
    )
    assert picture[8, [28, 36]] == pytest.approx(np.array([(0.5, 1, 0.5), (0.5, 0.5, 1)]), abs=0.02)


def test_each_camera_has_its_own_pipeline_and_outputs(facing, write):
    write(
        "invert.wgsl",
        "fn fragment(uv: vec2f) -> vec4f {return vec4f(1.0 - textureSample(ldr, linear_clamp, uv).rgb, 1.0); }",
    )
    write(
        "invert.toml",
        'kind = "pipeline"\nextends = "cinder:flat"\n[passes.invert]\n'
        'type = "fullscreen"\nshader = "invert.wgsl"\nmodifies = "ldr"',
    )
    app = facing()
    cube = block(app, (1, 0, 0))
    corner = app.world.spawn(
        Transform(position=(0, 0, 2)), Camera(viewport=(0.75, 0, 0.25, 0.25), order=1, pipeline="invert.toml")
    )
    screen = app.world.spawn(Transform(position=(0, 0, 3)), Camera(texture_size=(10, 6)), name="screen")
    picture = run(app).read_frame()
    assert picture[8, 56].tolist() == [0, 255, 255, 255] and picture[32, 32, 0] > 200 > picture[32, 32, 1]
    for camera, shape, metres in [(corner, (16, 16), 1.5), ("screen", (6, 10), 2.5), (None, (64, 64), 4.5)]:
        depth = app.read_frame("linear_depth", camera=camera)
        assert depth.shape == shape and depth.min() == pytest.approx(metres, abs=1e-3)
    assert app.read_frame(camera=screen).shape == (6, 10, 4)
    with pytest.raises(cinder.CinderError, match="amera"):
        app.read_frame("hdr", camera=cube)


@pytest.mark.parametrize("radiance", [0.004, 1, 60])
def test_auto_exposure_is_adapted_on_the_first_frame_and_then_follows(facing, radiance):
    app = facing(pipeline="cinder:flat")
    app.world.entity("camera")[Camera].auto_exposure = True
    sky = app.world.spawn(Environment(background=(radiance,) * 3))
    assert run(app).read_frame("ldr")[..., :3] == pytest.approx(0.18, abs=0.01)
    sky[Environment].background = (3 * radiance,) * 3
    assert run(app).read_frame("ldr")[0, 0, 0] > 0.45 and run(app, 240).read_frame("ldr")[0, 0, 0] == pytest.approx(
        0.18, abs=0.01
    )


def test_pixels_become_ids_in_bulk_after_a_despawn(flat):
    app = flat()
    app.world.despawn(block(app, (1, 1, 1)))
    cube = block(app, (1, 1, 1), scale=2)
    ids = app.world.entity_at(run(app).read_frame("entity_id"))
    assert (ids == np.where((abs(app.x) < 1) & (abs(app.y) < 1), cube.id, 0)).all() and cube.id > 2**32


@pytest.mark.parametrize(("step", "asks", "shares"), [(100, False, [1]), (1, False, [0.25, 0.5, 0.75]), (1, True, [1])])
def test_jump_is_not_interpolated(start, step, asks, shares):
    def move(ctx, transform):
        if ctx.tick == 3:
            transform.position[:, 0] += step
            ctx.world.jump(ctx.entities) if asks else None

    app = start(render=False, clock=(clock := cinder.ManualClock()))
    entity, shown = app.world.spawn(Transform(), Held()), set()
    app.add_system(move, stage="fixed_update", query="mut Transform, with Held")
    for _ in range(30):
        clock.advance(1 / 240)
        shown.add(round(float(run(app).world.entity(entity.id)[cinder.WorldTransform].shown_position[0]) / step, 2))
    assert shown == {0, 1, *shares}


@pytest.mark.parametrize(
    ("line", "message"),
    [('query = "with Mseh"', "Mseh"), ('query = "mut Mesh"', "only picks"), ('pipeline = "none.toml"', "none.toml")],
)
def test_fault_is_located(write, line, message):
    write("scene.toml", f'kind = "scene"\n[entities.a.Camera]\n{line}\n')
    assert message in only_fault().message and only_fault().location.line == 3


def test_scene_whose_camera_has_a_pipeline_packs_and_its_graph_says_what_runs(write, cli):
    write("cinder.toml", 'kind = "project"')
    write("map.toml", 'kind = "pipeline"\nextends = "cinder:fast"')
    cameras = 'a.Camera.pipeline = "cinder:flat"\nb.Camera.pipeline = "map.toml"'
    write("main.toml", f'kind = "scene"\n[entities]\n{cameras}\nmark.Decal = {{}}')
    packed, graph = cli("pack", "--list"), cli("graph", "frame", "main.toml").out
    assert packed.status == 0 and "map.toml" in packed.out, packed
    assert "project_paint" in graph.partition("Culled")[0] and "map.toml" in graph


@pytest.mark.slow
def test_highest_quality_adapts_its_exposure_and_settles_at_any_frame_rate(facing):
    levels = []
    for fps in (20, 50):
        overrides = {"settings.render.quality": "ultra", "settings.render.taa": True}
        app = facing(width=16, height=16, clock=(clock := cinder.ManualClock()), overrides=overrides)
        sky = app.world.spawn(Environment(background=(0.5,) * 3))
        run(app)
        sky[Environment].background = (8,) * 3
        for seconds in (0.5, 3):
            for _ in range(int(seconds * fps)):
                clock.advance(1 / fps)
                app.run_frame()
            levels.append(np.log2(8 * app.read_frame("adapted_exposure").item() / 0.18))
    assert levels == pytest.approx([4 * np.exp(-0.5 / 0.7), 4 * np.exp(-3.5 / 0.7)] * 2, abs=0.02)
