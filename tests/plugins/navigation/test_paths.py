import numpy as np
import pytest

from cinder import Assets, CinderError, Collider, Navigation, NavLink, NavMesh, RigidBody, Transform
from tests.plugins.navigation.levels import Walls, along, box, doorway, length, level
from tests.support import only_fault

WIDEST = 0.59
"""The radius and a cell's diagonal: a slanting gap that only a smaller agent fits through may be closed."""


def path(app, start, end):
    return app.get(Navigation).path(start, end)


def test_open_ground_gives_a_straight_line_and_none_leads_off_it(start):
    app = level(start)
    assert path(app, (-8, 0, -7), (9, 0.5, 3)) == pytest.approx(np.array([(-8, 0, -7), (9, 0, 3)]), abs=1e-4)
    assert path(app, (0, 0, 0), (15, 0, 0)) is None and path(app, (0, 0, 0), (np.nan, 0, 0)) is None
    places = app.get(Navigation).nearest([(10, 0, 0), (30, 0, 0)])
    assert places[0] == pytest.approx((9.6, 0, 0), abs=0.06) and np.isnan(places[1]).all()
    with pytest.raises(CinderError, match="`end`"):
        path(app, (0, 0, 0), (1, 2))
    app.world.despawn(app.world.entity("mesh"))
    with pytest.raises(CinderError, match="no entity has a NavMesh"):
        path(app, (0, 0, 0), (1, 0, 0))


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(each, marks=pytest.mark.slow) for each in range(3, 25))])
def test_paths_keep_clear_of_walls_and_are_nearly_the_shortest(start, seed):
    app, walls = level(start, 24), Walls(random := np.random.default_rng(seed), 16, 24)
    walls.spawn(app)
    points = random.uniform(-12, 12, (100, 2))
    for first, last in points[walls.clearance(points) > 0.6][:10].reshape(-1, 2, 2):
        found = path(app, np.insert(first, 1, 0), np.insert(last, 1, 0))
        if found is None:
            assert walls.shortest(first, last, WIDEST) == np.inf
        else:
            assert walls.clearance(along(found)[:, ::2]).min() > 0.3 and abs(found[:, 1]).max() < 1e-4
            shortest = walls.shortest(first, last, 0.4)
            assert length(found) < 1.05 * shortest or length(found) < 1.02 * walls.shortest(first, last, WIDEST)


@pytest.mark.parametrize(("width", "passes"), [(0.7, False), (0.95, True)])
def test_gap_passes_only_if_the_agent_fits(start, width, passes):
    doorway(app := level(start), width)
    assert (path(app, (-5, 0, 4), (5, 0, 4)) is not None) == passes


@pytest.mark.parametrize(("height", "passes"), [(1.7, False), (1.9, True)])
def test_low_beam_blocks(start, height, passes):
    box(app := level(start), (0, height + 0.5, 0), (1, 1, 20))
    assert (path(app, (-5, 0, 0), (5, 0, 0)) is not None) == passes


@pytest.mark.parametrize(("degrees", "passes"), [(20, True), (44, True), (50, False)])
def test_ramp_leads_to_the_storey_above(start, degrees, passes):
    app, run, slope = level(start, 30), 3 / np.tan(np.radians(degrees)), np.radians(degrees)
    box(app, (5, 2.9, 0), (10, 0.2, 10))
    middle = np.array([-run / 2, 1.5, 0]) + np.array([np.sin(slope), -np.cos(slope), 0]) * 0.1
    box(app, middle, (np.hypot(run, 3), 0.2, 3), (0, 0, degrees))
    found = path(app, (6, 0, 3), (6, 3, 3))
    assert (found is not None) == passes and len(path(app, (6, 0, 3), (6, 0, -8))) == 2
    if passes:
        x, y, z = along(found).T
        on_ramp = (x > -run) & (x < 0) & (abs(z) < 1.2)
        assert found[:, 0].min() < 0.6 - run and y[on_ramp] == pytest.approx(3 + x[on_ramp] * 3 / run, abs=0.35)


@pytest.mark.parametrize(("rise", "passes"), [(0.18, True), (0.3, True), (0.4, False)])
def test_stairs_are_climbed_if_their_steps_are_low_enough(start, rise, passes):
    app = level(start)
    for step in range(10):
        box(app, (2.5 + step * 0.15, rise * (step + 0.5), 0), (5 - step * 0.3, rise, 2))
    assert (path(app, (-5, 0, 0), (4, 10 * rise, 0)) is not None) == passes


def test_every_shape_is_an_obstacle_but_triggers_and_moving_bodies_are_not(start):
    app = level(start)
    for collider, body, blocks in [
        *((Collider(shape=shape), [], True) for shape in ("sphere", "capsule", "cylinder")),
        (Collider(shape="box", trigger=True), [], False),
        (Collider(shape="box"), [RigidBody()], False),
    ]:
        thing = app.world.spawn(Transform(position=(0, 1, 0), scale=3), collider, *body)
        assert (len(path(app, (-5, 0, 0), (5, 0, 0))) > 2) == blocks
        app.world.despawn(thing)


def test_path_follows_a_hill(start):
    app, (z, x) = start(render=False), np.mgrid[-1:1:65j, -1:1:65j]
    source = app.get(Assets).add_texture("hill", np.exp(-8 * (x * x + z * z)).astype(np.float32))
    app.world.spawn(Transform(scale=(40, 3, 40)), Collider(shape="heightfield", source=source), NavMesh())
    x, y, z = along(path(app, (-15, 0, 0), (15, 0, 1))).T
    assert y == pytest.approx(3 * np.exp(-(x * x + z * z) / 50), abs=0.25)


def test_change_rebuilds_only_near_it_and_gives_the_mesh_of_a_fresh_build(start):
    def with_door(z):
        doorway(app := level(start, 80), size=80)
        return app, box(app, (0, 1, z), (0.5, 2, 2))

    (app, door), navigation = (made := with_door(0)), made[0].get(Navigation)
    assert navigation.path((-5, 0, 0), (5, 0, 0)) is None
    built, door[Transform].position = navigation.tiles.built, (0, 1, 2.5)
    assert len(navigation.path((-5, 0, 0), (5, 0, 0))) == 2 and 0 < navigation.tiles.built - built <= 4
    assert navigation.mesh.checksum == with_door(2.5)[0].get(Navigation).mesh.checksum
    cached = with_door(2.5)[0].get(Navigation)
    assert cached.mesh.checksum == navigation.mesh.checksum and cached.tiles.built == 0
    app.world.entity("mesh")[NavMesh].agent_radius = 1.2
    assert navigation.path((-5, 0, 0), (5, 0, 0)) is None


def test_link_joins_islands_one_way_or_both(start):
    box(app := level(start, 10), (12, 0.5, 0), (10, 1, 10))
    assert path(app, (0, 0, 3), (12, 1, 3)) is None
    link = app.world.spawn(Transform(position=(4, 0, 0)), NavLink(end=(4, 1, 0), both_ways=False))
    corners, jumps = app.get(Navigation).path_with_jumps((0, 0, 3), (12, 1, 3))
    assert corners == pytest.approx(np.array([(0, 0, 3), (4, 0, 0), (8, 1, 0), (12, 1, 3)]), abs=1e-3)
    assert jumps.tolist() == [False, False, True, False] and path(app, (12, 1, 3), (0, 0, 3)) is None
    link[NavLink].both_ways = True
    assert path(app, (12, 1, 3), (0, 0, 3)) == pytest.approx(corners[::-1], abs=1e-3)


@pytest.mark.parametrize(
    ("entities", "message"),
    [("a.NavMesh = {}\nb.NavMesh = {}", "second NavMesh"), ("a.NavMesh.step_height = 2", "agent_height")],
)
def test_senseless_settings_are_refused(write, entities, message):
    write("level.toml", f'kind = "scene"\n[entities]\n{entities}')
    assert message in str(only_fault())
