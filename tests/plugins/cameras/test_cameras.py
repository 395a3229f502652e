import math

import numpy as np
import pytest

from cinder import (
    Camera,
    CameraShake,
    Collider,
    FirstPersonCamera,
    FlyCamera,
    FollowCamera,
    ManualClock,
    Mesh,
    OrbitCamera,
    TopDownCamera,
    Transform,
    WorldTransform,
)
from tests.support import only_fault, run


@pytest.fixture
def rig(start):
    def rig(kind, parent=None, render=False, clock=None, **values):
        app = start(render=render, clock=clock, pipeline="cinder:flat")
        app.target = app.world.spawn(Transform(position=(1, 0, 2)), Collider())
        above = parent and app.world.spawn(parent)
        aimed = {} if kind is FlyCamera else {"target": app.target}
        app.camera = app.world.spawn(Transform(), Camera(), kind(**aimed | values), parent=above)
        return run(app)

    return rig


def place(app):
    return pytest.approx(app.camera[WorldTransform].position.tolist(), abs=2e-3)


@pytest.mark.parametrize("parent", [None, Transform(position=(3, 4, 5), rotation=(10, 50, 20), scale=2)])
def test_orbit_circles_its_target_under_any_parent(rig, parent):
    app = rig(OrbitCamera, parent, distance=10, yaw=90, pitch=-30, offset=(0, 1, 0))
    assert [1 + 10 * math.cos(math.pi / 6), 6, 2] == place(app)
    assert app.view().project((1, 1, 2)) == pytest.approx([32, 32, 10], abs=1e-3)


def test_orbit_is_dragged_and_zoomed_within_its_limits(rig):
    app = rig(OrbitCamera, distance=10, pitch=0, min_distance=9)
    app.input.inject("mouse.delta", (80, 0)), app.step()
    (
        app.input.inject("mouse.right"),
        app.input.inject("mouse.delta", (360, 4000)),
        app.input.inject("mouse.wheel", 3),
        app.step(),
    )
    orbit = app.camera[OrbitCamera]
    assert (orbit.yaw, orbit.pitch, orbit.distance) == (-90, 85, 9)


def test_follow_swings_behind_and_stops_at_a_wall(rig):
    app = rig(FollowCamera, pitch=0, offset=(0, 0, 0))
    assert place(app) == [1, 0, 7]
    app.target[Transform].rotation = (0, 90, 0)
    assert run(app, 18).camera[FollowCamera].yaw == pytest.approx(90 * (1 - 1 / math.e), abs=0.01)
    wall = app.world.spawn(Transform(position=(4.5, 0, 2), scale=(1, 9, 90)), Collider())
    assert place(run(app, 240)) == [3.7, 0, 2]
    app.world.despawn(wall)
    assert place(run(app, 6)) == [4.4, 0, 2] and place(run(app, 60)) == [6, 0, 2]


@pytest.mark.parametrize("rate", [30, 240])
def test_lag_and_stick_are_the_same_at_any_frame_rate(rig, rate):
    app = rig(OrbitCamera, clock=(clock := ManualClock()), lag=0.5, slack=9, turn="pad.right_stick | scale(40)")
    app.target[Transform].position = (5, 0, 2)
    app.input.inject("pad.right_stick", (1, 0))
    for _ in range(rate // 2):
        clock.advance(1 / rate), app.step()
    assert app.camera[OrbitCamera].aim[0] == pytest.approx(5 - 4 / math.e, abs=1e-3)
    assert app.camera[OrbitCamera].yaw == pytest.approx(-20, abs=1e-3)


def test_first_person_hears_only_its_player(rig):
    app = rig(FirstPersonCamera, player=1)
    app.input.player(0).inject("pad.right_stick", (0, 1)), app.input.player(1).inject("pad.right_stick", (1, 0))
    assert place(run(app, 30)) == [1, 1.6, 2] and app.camera[Transform].forward == pytest.approx([1, 0, 0], abs=1e-4)


def test_top_down_pans_with_no_target_and_fly_goes_where_it_looks(rig):
    app = rig(TopDownCamera, target=None, pitch=-90, yaw=90, lag=0, distance=10)
    app.input.inject("key.w")
    assert place(run(app, 30)) == [-5, 10, 0]
    app = rig(FlyCamera)
    app.camera[Transform].euler = (30, 0, 0)
    app.input.inject("key.w"), app.input.inject("key.shift")
    assert [0, 6, -12 * math.cos(math.pi / 6)] == place(run(app, 30))


def test_blend_moves_the_picture_and_survives_a_save_and_another_cut(start):
    app = start(render=False)
    for name, x, fov, active in (("a", 0, 40, True), ("b", 10, 80, False), ("c", -10, 40, False)):
        app.world.spawn(
            Transform(position=(x, 0, 0), rotation=(0, 6 * x, 0)), Camera(fov=fov, active=active), name=name
        )
    minimap = app.world.spawn(Transform(), Camera(viewport=(0, 0, 0.2, 0.2), order=1))
    app.cut_to("b", blend=1), app.step(15), app.save("a.toml")
    for each in (app, start("a.toml", render=False)):
        origin, ahead = run(each, 15).view().ray((32, 32))
        assert origin == pytest.approx([5, 0, 0], abs=1e-4) and ahead == pytest.approx(
            [-0.5, 0, -(0.75**0.5)], abs=1e-4
        )
        assert each.view().intrinsics[0, 0] == pytest.approx(32 / math.tan(math.pi / 6), rel=1e-4)
    app.cut_to("c", blend=1)
    assert run(app, 30).view().ray((32, 32))[0] == pytest.approx([-2.5, 0, 0], abs=1e-3)
    assert run(app, 30).view().ray((32, 32))[0].tolist() == [-10, 0, 0] and minimap[Camera].active
    assert app.world.entity("b")[Transform].position.tolist() == [10, 0, 0]


def test_shake_moves_what_is_drawn_within_its_bounds_and_dies_away(start):
    app = start(pipeline="cinder:flat")
    camera = app.world.spawn(Transform(position=(0, 0, 5)), Camera(), CameraShake(angle=0, distance=1, decay=2))
    app.world.spawn(Transform(), Mesh(shape="sphere"))
    still, camera[CameraShake].trauma, moves = run(app).read_frame("entity_id"), 1, []
    for _ in range(8):
        rows, columns = np.nonzero(run(app).read_frame("entity_id"))
        assert [columns.mean() + 0.5, rows.mean() + 0.5] == pytest.approx(app.view().project((0, 0, 0))[:2], abs=0.6)
        moves.append(abs(app.view().ray((0, 0))[0][:2]).max())
    assert 0.3 < max(moves) <= 1 and camera[Transform].position.tolist() == [0, 0, 5]
    assert (run(app, 25).read_frame("entity_id") == still).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('OrbitCamera.look = "lok"', "no action `lok`"),
        ('OrbitCamera.zoom = "mouse.delta"', "one axis"),
        ('FlyCamera.boost = "key.shfit"', "key.shfit"),
        ("OrbitCamera = { min_pitch = 20, max_pitch = 10 }", "more than"),
    ],
)
def test_fault_is_located(write, line, message):
    write("scene.toml", f'kind = "scene"\n[entities.a]\n{line}\n')
    assert message in only_fault().message and only_fault().location.line == 3


def test_rig_heeds_its_cameras_player_and_only_while_it_is_active(start):
    app = start(render=False)
    cameras = [Camera(player=0), Camera(player=1), Camera(active=False)]
    rigs = [app.world.spawn(Transform(), each, OrbitCamera())[OrbitCamera] for each in cameras]
    app.input.inject("mouse.wheel", 1)
    app.step()
    assert [each.distance for each in rigs] == pytest.approx([5.4, 6, 6])


def test_first_person_begins_as_it_is_turned(start):
    camera = (app := start(render=False)).world.spawn(Transform(rotation=(-10, 120, 0)), Camera(), FirstPersonCamera())
    app.step(2)
    assert camera[Transform].euler == pytest.approx([-10, 120, 0], abs=1e-3)
