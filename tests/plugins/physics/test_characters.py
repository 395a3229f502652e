import math

import numpy as np
import pytest

from cinder import CharacterController, Collider, RigidBody, Transform, WorldTransform
from tests.plugins.physics.props import G, at, block, body, character, floor, model_file, modelled, ramp, terrain, trace
from tests.support import run


def path(app, walker, ticks):
    """Its positions, and whether it was grounded, after each tick."""
    rows = trace(app, ticks, lambda: [*walker[WorldTransform].position, walker[CharacterController].grounded])
    return rows[:, :3], rows[:, 3] > 0


def speeds(positions):
    return np.linalg.norm(np.diff(positions[:, ::2], axis=0), axis=1) * 60


def on_ramp(app, degrees, **fields):
    """Standing at the origin, where the round foot meets the slope."""
    return character(app, (0, 0.3 / math.cos(math.radians(degrees)) - 0.3, 0), **fields)


def test_falls_lands_on_its_feet_and_walks_at_the_wanted_speed(app):
    ground, walker = floor(app), character(app, (0, 2, 0), move=(3, 9, -4))
    positions, grounded = path(app, walker, 60)
    assert positions[29, 1] == pytest.approx(2 - G / 8, abs=1e-3) and grounded.argmax() == 38
    assert positions[-1] == pytest.approx((3, 0, -4), abs=1e-3)
    assert walker[CharacterController].velocity == pytest.approx((3, 0, -4), abs=1e-3)
    assert walker[CharacterController].ground == ground


def test_jump_waits_for_the_ground_is_taken_once_and_peaks_by_the_formula(app):
    floor(app)
    walker = character(app, (0, 0.2, 0), jump=5, gravity_scale=2)
    positions, grounded = path(app, walker, 90)
    assert positions[:, 1].max() == pytest.approx(25 / (4 * G), abs=2e-3)
    assert np.count_nonzero(np.diff(grounded)) == 3 and walker[CharacterController].jump == 0


@pytest.mark.parametrize("degrees", [20, 44])
def test_does_not_creep_on_a_slope(app, degrees):
    ramp(app, degrees)
    positions, grounded = path(app, on_ramp(app, degrees), 300)
    assert grounded.all() and np.ptp(positions, axis=0).max() < 1e-5


def test_slides_off_a_steep_slope_even_when_pushing_and_jumping_up_it(app):
    ramp(app, 50)
    idle, eager = on_ramp(app, 50), on_ramp(app, 50, move=(5, 0, 0), jump=4)
    eager[Transform].position[2] = 5
    positions, grounded = path(app, idle, 60)
    assert not grounded.any() and at(eager)[1] < -2
    assert positions[-1, 1] - positions[0, 1] == pytest.approx(-G * math.sin(math.radians(50)) ** 2 / 2, rel=0.02)


def test_rests_quietly_at_the_foot_of_a_steep_slope(app):
    floor(app)
    ramp(app, 50)
    positions, grounded = path(app, character(app, (-1, 0, 0), move=(4, 0, 0)), 90)
    assert grounded.all() and positions[:, 1].max() < 1e-3 and np.ptp(positions[30:], axis=0).max() < 1e-4


@pytest.mark.parametrize("degrees", [30, 5, 90, 150])
def test_is_still_when_pushed_into_a_corner(app, degrees):
    floor(app)
    half = math.radians(degrees / 2)
    for side in (-1, 1):
        middle = (-9 * math.cos(half), 1, 9 * side * math.sin(half))
        block(app, middle, (20, 2, 0.01), (0, side * degrees / 2, 0))
    stop = -0.305 / math.sin(half)
    positions, grounded = path(app, character(app, (stop - 1, 0, 0.02), move=(6, 0, 0.5)), 90)
    assert grounded.all() and np.ptp(positions[40:], axis=0).max() < 1e-4
    assert positions[-1] == pytest.approx((stop, 0, 0), abs=0.01)


def test_slides_along_a_wall_of_several_blocks(app):
    floor(app)
    for z in range(-1, 9):
        block(app, (1, 1, z), (1, 2, 1))
    positions, _ = path(app, character(app, move=(3, 0, 3)), 120)
    assert positions[-1] == pytest.approx((0.2, 0, 6), abs=0.01)
    assert speeds(positions[10:]) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("speed", [0.5, 4, 12])
@pytest.mark.parametrize(("height", "radius"), [(0.1, 0.3), (0.3, 0.3), (0.3, 0.15), (0.02, 0.5)])
def test_crosses_a_kerb_at_a_steady_speed_without_leaving_the_ground(app, height, radius, speed):
    floor(app)
    block(app, (1, height / 2, 0), (0.6, height, 9))
    positions, grounded = path(app, character(app, move=(speed, 0, 0), radius=radius), round(120 / speed))
    assert grounded.all() and speeds(positions) == pytest.approx(speed, rel=0.02)
    assert (positions[:, 1].max(), positions[-1, 1]) == pytest.approx((height, 0), abs=2e-3)


@pytest.mark.parametrize("speed", [1, 15, 150])
@pytest.mark.parametrize("height", [0.33, 0.5])
def test_is_stopped_by_a_block_above_its_step_height(app, height, speed):
    floor(app)
    block(app, (1.5, height / 2, 0), (1, height, 9))
    positions, grounded = path(app, character(app, move=(speed, 0, 0)), 60)
    assert grounded.all() and positions[:, 1].max() < 1e-3 and positions[-1, 0] == pytest.approx(0.7, abs=2e-3)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("surface", ["box", "mesh"])
@pytest.mark.parametrize("degrees", [30, 43])
def test_keeps_its_speed_and_the_ground_up_and_down_a_ramp(app, tmp_path, degrees, surface, way):
    grade = math.tan(math.radians(degrees))
    if surface == "box":
        ramp(app, degrees)
    else:
        modelled(app, model_file(tmp_path / "ramp.gltf", terrain(np.tile(np.linspace(-6, 6, 41) * grade, (41, 1)), 12)))
    positions, grounded = path(app, on_ramp(app, degrees, move=(5 * way, 0, 0)), 60)
    assert grounded.all() and speeds(positions) == pytest.approx(5, rel=0.02)
    assert positions[-1, ::2] == pytest.approx((5 * way, 0), abs=0.02)


@pytest.mark.parametrize(("rise", "tread"), [(0.18, 0.28), (0.25, 0.2)])
def test_goes_up_and_down_stairs_and_can_stand_on_them(app, rise, tread):
    floor(app)
    for step in range(8):
        block(app, (3 + step * tread, (step + 0.5) * rise, 0), (4, rise, 9))
    walker = character(app, move=(3, 0, 1))
    up, grounded = path(app, walker, 80)
    assert grounded.all() and up[-1] == pytest.approx((4, 8 * rise, 4 / 3), abs=0.03)
    walker[CharacterController].move = (-3, 0, 0)
    assert path(app, walker, 47)[1].all()
    walker[CharacterController].move = (0, 0, 0)
    resting, grounded = path(app, walker, 30)
    assert grounded.all() and np.ptp(resting, axis=0).max() < 1e-5 and resting[0, 1] > rise


def test_walks_off_a_ledge_into_the_air(app):
    floor(app)
    block(app, (0, 0.5, 0), (2, 1, 2))
    positions, grounded = path(app, character(app, (0, 1, 0), move=(3, 0, 0)), 70)
    assert np.count_nonzero(np.diff(grounded)) == 2 and 1 < positions[grounded.argmin(), 0] < 1.3
    assert np.diff(positions[:, 1]).min() > -math.sqrt(2 * G) / 60


def test_can_jump_out_of_a_groove_between_steep_slopes(app):
    ramp(app, 60)
    ramp(app, -60)
    walker = character(app, (0.2, 2, 0))
    assert path(app, walker, 60)[1][-1] and at(walker) == pytest.approx((0, 0.3, 0), abs=0.01)
    walker[CharacterController].jump = 4
    assert run(app, 20) and at(walker)[1] > 1


def test_head_stops_at_a_ceiling_and_it_falls_at_once(app):
    floor(app)
    block(app, (0, 2.1, 0), (9, 0.2, 9))
    positions, grounded = path(app, character(app, jump=8), 30)
    top = positions[:, 1].argmax()
    assert positions[top, 1] == pytest.approx(0.2, abs=1e-3)
    assert positions[top + 6, 1] == pytest.approx(0.2 - G * 0.01 / 2, abs=1e-3) and grounded[-1]


def test_does_not_step_up_into_a_gap_too_low_for_it(app):
    floor(app)
    block(app, (2, 0.1, 0), (2, 0.2, 9))
    block(app, (0, 2.4, 0), (9, 1, 9))
    positions, grounded = path(app, character(app, move=(2, 0, 0)), 60)
    assert grounded.all() and positions[:, 1].max() < 0.101 and positions[-1, 0] < 1


@pytest.mark.parametrize("velocity", [(0, 1, 0), (0, -6, 0), (0, 25, 0), (1, 0, 0), (4, 2, -3)])
@pytest.mark.parametrize("parented", [False, True])
def test_keeps_its_place_on_a_moving_platform(app, velocity, parented):
    lift = app.world.spawn(Transform(), Collider(size=(4, 0.2, 4), offset=(0, -0.1, 0)), RigidBody(type="kinematic"))
    rider = character(run(app), (1, 0, 0), lift if parented else None)
    run(app)
    for tick in range(1, 91):
        lift[Transform].position = np.multiply(velocity, tick / 60)
        assert run(app) and rider[CharacterController].grounded
        assert rider[WorldTransform].position - at(lift) == pytest.approx((1, 0, 0), abs=1e-3)


def test_turns_with_a_turning_platform(app):
    table = body(app, (0, -0.5, 0), "cylinder", (6, 1, 6), type="kinematic")
    rider = character(app, (1, 0, 0))
    run(app)
    table[RigidBody].angular_velocity = (0, 90, 0)
    assert path(app, rider, 300)[1].all() and at(rider) == pytest.approx((0, 0, -1), abs=1e-3)
    assert abs(rider[Transform].rotation @ table[Transform].rotation) == pytest.approx(1, abs=1e-5)


def test_jump_on_a_moving_platform_lands_where_it_left(app):
    train = body(app, (0, -0.5, 0), scale=(4, 1, 4), type="kinematic", velocity=(5, 0, 0))
    rider = character(app)
    offset = at(run(app, 5) and rider) - at(train)
    rider[CharacterController].jump = 4
    assert not path(app, rider, 60)[1].all() and at(rider) - at(train) == pytest.approx(offset, abs=0.01)


def test_is_shoved_by_a_moving_wall_and_falls_when_its_floor_goes(app):
    ground, idle = floor(app), character(app)
    wall = body(app, (-2, 1, 0), scale=(1, 2, 4), type="kinematic", velocity=(3, 0, 0))
    assert run(app, 60) and at(idle) == pytest.approx((1.8, 0, 0), abs=0.01)
    run(app).world.despawn(wall)
    run(app, 5).world.despawn(ground)
    assert run(app, 30) and at(idle)[1] < -1


@pytest.mark.parametrize(("mass", "least", "most"), [(5, 3, 4), (500, 0.69, 0.71)])
def test_pushes_a_crate_that_is_light_enough(app, mass, least, most):
    floor(app)
    crate, walker = body(app, (1.5, 0.5, 0), mass=mass), character(app, move=(2, 0, 0))
    assert path(app, walker, 120)[1].all() and least < at(walker)[0] < most
    assert (at(crate) - at(walker))[:2] == pytest.approx((0.8, 0.5), abs=0.05)


def test_stands_on_a_crate_and_bears_one(app):
    floor(app)
    body(app, (0, 0.5, 0))
    walker, hat = character(app, (0, 1.2, 0)), body(app, (0, 3.6, 0), lock_rotation="xyz")
    assert run(app, 90) and (at(walker)[1], at(hat)[1]) == pytest.approx((1, 3.3), abs=0.02)


def test_characters_block_each_other_unless_their_layers_pass(layered):
    floor(layered, layer="net")
    walker, _ = character(layered, move=(2, 0, 0)), character(layered, (1.5, 0, 0))
    ghost, _ = character(layered, (0, 0, 5), move=(2, 0, 0), layer="ghost"), character(layered, (1.5, 0, 5))
    assert run(layered, 60) and (at(walker)[0], at(ghost)[0]) == pytest.approx((0.9, 2), abs=0.01)


@pytest.mark.parametrize("depth", [0.05, 0.4, 0.85])
@pytest.mark.parametrize("surface", ["box", "mesh"])
def test_rises_out_of_the_ground(app, tmp_path, surface, depth):
    if surface == "box":
        floor(app)
    else:
        modelled(app, model_file(tmp_path / "flat.gltf", terrain(np.zeros((21, 21)), 8)))
    walker = character(app, (0.1, -depth, 0.15))
    assert path(app, walker, 30)[1][-1] and at(walker) == pytest.approx((0.1, 0, 0.15), abs=0.01)


def test_leaves_a_wall_that_appears_around_it_by_the_nearest_side(app):
    floor(app)
    walker = character(app)
    block(run(app, 3), (-0.3, 2, 0), (1, 4, 9))
    assert run(app) and at(walker) == pytest.approx((0.5, 0, 0), abs=0.01)


def test_teleport_and_a_change_of_size_take_effect(app):
    floor(app)
    block(app, (12, 1.7, 0), (2, 1, 9))
    walker = character(app, move=(3, 0, 0))
    run(app, 5)
    walker[Transform].position = (10, 0, 0)
    assert run(app, 30) and at(walker)[0] == pytest.approx(10.7, abs=0.01)
    walker[CharacterController].height = 1.1
    assert run(app, 60) and at(walker)[0] == pytest.approx(13.7, abs=0.01)
