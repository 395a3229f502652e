import numpy as np
import pytest

from cinder import Camera, CharacterController, Collider, Component, NavAgent, NavLink, NavMesh, Transform
from tests.plugins.navigation.levels import Walls, block, box, crowd, doorway, level
from tests.support import NO_RELOADING, lines_run, run


class Elite(Component):
    pass


def places(app, ids):
    return app.world.gather(ids, Transform.position)


def walked(app, ids, seconds, every=5):
    """Where they were, until all have arrived."""
    track = [places(app, ids)]
    while len(track) < seconds * 60 / every:
        track.append(places(run(app, every), ids))
        if app.world.gather(ids, NavAgent.arrived).all():
            return np.array(track)
    raise AssertionError(f"{(~app.world.gather(ids, NavAgent.arrived)).sum()} have not arrived")


def least_gap(track):
    return min((np.linalg.norm(each[:, None] - each, axis=2) + 9 * np.eye(len(each))).min() for each in track)


@pytest.mark.parametrize("rate", [20, 60])
def test_agent_walks_at_its_speed_faces_its_way_and_stops_on_its_target(start, rate):
    app = level(start, overrides={"tick_rate": rate})
    (id,) = crowd(app, (-6, 0, 0), (6, 0, 0), speed=4)
    agent = run(app, rate).world.entity(id)
    assert agent[Transform].position == pytest.approx((-2, 0, 0), abs=1e-3) and not agent[NavAgent].arrived
    assert abs(agent[Transform].rotation @ (0, -(0.5**0.5), 0, 0.5**0.5)) == pytest.approx(1)
    assert places(run(app, 2 * rate + 2), id)[0] == pytest.approx((6, 0, 0), abs=0.01) and agent[NavAgent].arrived
    agent[NavAgent].target = (6, 0, 5)
    assert not run(app).world.entity(id)[NavAgent].arrived
    assert walked(app, [id], 3)[-1, 0] == pytest.approx((6, 0, 5), abs=0.01)


def test_agent_says_when_there_is_no_way_and_goes_once_there_is(start):
    doorway(app := level(start))
    door, ids = box(app, (0, 1, 0), (0.5, 2, 2)), crowd(app, (-5, 0, 5), (5, 0, 5))
    assert run(app, 30).world.gather(ids, NavAgent.unreachable).all() and (places(app, ids) == (-5, 0, 5)).all()
    app.world.despawn(door)
    assert not run(app, 30).world.gather(ids, NavAgent.unreachable).any()
    door = box(app, (0, 1, 0), (0.5, 2, 2))
    assert run(app, 10).world.gather(ids, NavAgent.unreachable).all()
    app.world.despawn(door)
    walked(app, ids, 10)


@pytest.mark.parametrize("seed", range(3))
def test_agents_with_goals_of_their_own_never_enter_a_wall(start, seed):
    app, walls = level(start, 40), Walls(random := np.random.default_rng(seed), 25, 40)
    walls.spawn(app)
    spots = block((0, 0, 0), 19, 19, 2)
    spots = random.permutation(spots[walls.clearance(spots[:, ::2]) > 1])
    ids = crowd(app, spots[:60], spots[60:120])
    app.world.add(ids[::2], Elite())
    ids = ids[~run(app, 20).world.gather(ids, NavAgent.unreachable)]
    track = walked(app, ids, 45)
    assert len(ids) > 50 and walls.clearance(track[..., ::2]).min() > 0.3 and least_gap(track) > 0.5
    assert np.linalg.norm(track[-1] - app.world.gather(ids, NavAgent.target), axis=1).max() < 0.9


@pytest.mark.parametrize("width", [1.0, 2.0])
def test_200_pass_a_doorway_and_stand_still_round_their_goal(start, width):
    doorway(app := level(start, 40), width, 40)
    ids = crowd(app, block((-10, 0, 0), 10, 20), (11, 0, 0))
    track = walked(app, ids, 150 / width)
    assert np.linalg.norm(track[-1] - (11, 0, 0), axis=1).max() < 10.5 and least_gap(track[::4]) > 0.4
    assert (places(run(app, 240), ids) == places(run(app, 60), ids)).all() and least_gap([places(app, ids)]) > 0.7


def test_two_crowds_pass_each_other_in_a_doorway(start):
    doorway(app := level(start, 40), 2, 40)
    ids = np.concatenate([crowd(app, block((side, 0, 0), 5, 20), (-1.3 * side, 0, 0)) for side in (-10, 10)])
    assert (walked(app, ids, 120)[-1, :, 0] * np.repeat([1, -1], 100) > 4).all()


def test_ring_swaps_sides_without_running_into_each_other(start):
    turns = np.arange(16) * np.pi / 8
    ring = np.column_stack([np.cos(turns), 0 * turns, np.sin(turns)]) * 7
    track = walked(app := level(start), crowd(app, ring, -ring), 10, every=1)
    assert least_gap(track) > 0.6 and track[-1] == pytest.approx(-ring, abs=0.45)


def test_stopped_agent_stays_and_is_walked_round(start):
    app = level(start)
    post, walker = crowd(app, (0, 0, 0), (5, 0, 5), stopped=True), crowd(app, (-5, 0, 0), (5, 0, 0))
    assert np.linalg.norm(walked(app, walker, 5, every=1), axis=2).min() > 0.75 and not places(app, post).any()


@pytest.mark.parametrize("is_character", [False, True])
def test_agent_climbs_stairs_and_jumps_a_link(start, is_character):
    app = level(start, 10)
    for step in range(5):
        box(app, (2.5 + step * 0.2, 0.2 * step + 0.1, 0), (5 - step * 0.4, 0.2, 3))
    box(app, (12, 0, 0), (10, 1, 10))
    app.world.spawn(Transform(position=(4.4, 1, 0)), NavLink(end=(3.5, -0.5, 0)))
    ids = crowd(app, (-3, 0, 4), (12, 0.5, 3))
    app.world.add(ids, CharacterController() if is_character else Collider(shape="capsule"))
    x, y, _ = walked(app, ids, 10, every=1)[:, 0].T
    assert y[(x > 5) & (x < 7)].min() > 0.9 and places(app, ids)[0] == pytest.approx((12, 0.5, 3), abs=0.06)
    assert y[(x > 2.5) & (x < 3.8)] == pytest.approx(1, abs=0.06)


def test_agent_under_a_turned_parent_walks_in_the_world(start):
    app = level(start)
    squad = app.world.spawn(Transform(position=(2, 0, 0), rotation=(0, 90, 0), scale=2))
    agent = app.world.spawn(Transform(), NavAgent(target=(2, 0, -6)), parent=squad)
    assert walked(app, [agent.id], 3)[-1, 0] == pytest.approx((3, 0, 0), abs=0.01)


def test_crowd_goes_on_exactly_from_a_snapshot_a_save_and_a_recording(start, write):
    scene = """
        kind = "scene"
        [entities]
        floor = { Transform = { position = [0, -0.5, 0], scale = [30, 1, 30] }, Collider.shape = "box", NavMesh = {} }
        wall = { Transform = { position = [0, 1, 0], scale = [1, 2, 12] }, Collider.shape = "box" }
        [entities.units]
        repeat = 60
        Transform.position = "vec3(random(-12, -3), 0, random(-8, 8))"
        NavAgent.target = "vec3(8, 0, i % 3 * 4)"
        """
    write("level.toml", scene)
    app = run(start("level.toml", render=False, record="run.replay"), 90)
    before = app.snapshot()
    app.save("save.toml")
    expected = run(app, 120).stats()["state_hash"]
    app.close()
    (other := start("level.toml", render=False)).restore(before)
    assert run(other, 120).stats()["state_hash"] == expected
    assert run(start("save.toml", render=False), 120).stats()["state_hash"] == expected
    assert run(start("level.toml", render=False, replay="run.replay"), None).stats()["state_hash"] == expected


def test_playtest_goes_round_a_wall(write, cli):
    write("cinder.toml", 'kind = "project"\ninput = "input.toml"\nschedule = "schedule.toml"')
    write("input.toml", 'kind = "input"\ncontexts.play.move = "dpad(key.w, key.a, key.s, key.d)"')
    entry = '{ run = "logic:walk", stage = "fixed_update", query = "mut CharacterController" }'
    write("schedule.toml", f'kind = "schedule"\nextends = "cinder:schedule"\nsystems.walk = {entry}')
    write("logic.py", "def walk(ctx, body):\n    x, y = ctx.input.value('move')\n    body.move = (4 * x, 0, -4 * y)")
    scene = """
        kind = "scene"
        [entities]
        floor = { Transform = { position = [0, -0.5, 0], scale = [30, 1, 30] }, Collider.shape = "box", NavMesh = {} }
        wall = { Transform = { position = [0, 1, 0], scale = [1, 2, 12] }, Collider.shape = "box" }
        player = { Transform.position = [-5, 0, 0], CharacterController = {} }
        """
    write("level.toml", scene)
    write(
        "go.toml", 'kind = "playtest"\nscene = "level.toml"\nsteering.camera = false\nsteps = [{ go_to = [5, 0, 0] }]'
    )
    assert (result := cli("playtest")).status == 0, result
    write("level.toml", scene.replace(", NavMesh = {}", ""))
    assert cli("playtest").status == 1


def test_debug_draws_the_edge_of_the_mesh(start):
    app = level(start, 8, NavMesh(debug=True), render=True, width=100, height=100)
    camera = Camera(projection="orthographic", height=10)
    app.world.spawn(Transform(position=(0, 9, 0), rotation=(-90, 0, 0)), camera)
    red, _, blue, _ = np.moveaxis(run(app, 2).read_frame().astype(int), 2, 0)
    lit = np.argwhere(blue - red > 100)
    assert lit.min(axis=0) == pytest.approx(14, abs=1) and lit.max(axis=0) == pytest.approx(86, abs=1)


def test_python_does_not_grow_with_the_agents(start):
    def lines(rows):
        doorway(app := level(start, 100, overrides=NO_RELOADING), 4, 100)
        crowd(app, block((-25, 0, 0), rows, rows), (25, 0, 9))
        return lines_run(run(app, 5))

    assert lines(40) <= lines(17) + 10


def yard(start, *walls):
    app = start(render=False)
    app.world.spawn(Transform(position=(0, -0.5, 0), scale=(40, 1, 40)), Collider(), NavMesh())
    for position, scale in walls:
        app.world.spawn(Transform(position=position, scale=scale), Collider())
    return app


def walker(app, place, target, **more):
    return app.world.spawn(Transform(position=place), NavAgent(target=target, **more))


@pytest.mark.parametrize(("count", "gap"), [(2, 0.9), (2, 1.4), (7, 0.9), (4, 1.4)])
def test_row_of_stopped_agents_is_walked_round(start, count, gap):
    app, row = yard(start), np.outer((np.arange(count) - (count - 1) / 2) * gap, (1, 0, 0))
    app.world.spawn_many(count, Transform(position=row), NavAgent(stopped=True))
    agent = walker(app, (0.1, 0, 5), (0.1, 0, -5))
    places = np.array([(app.step(), agent[Transform].position)[1] for _ in range(420)])
    assert agent[NavAgent].arrived and np.linalg.norm(places[:, None] - row, axis=2).min() > 0.75


@pytest.mark.parametrize("width", [1.1, 1.5, 2])
def test_idle_agent_in_a_doorway_gives_way_and_returns(start, width):
    app = yard(start, *(((side * (10 + width / 2), 1, 0), (20, 2, 0.5)) for side in (-1, 1)))
    agents = walker(app, (0, 0, 5), (0, 0, -5)), walker(app, (0, 0, 0), (0, 0, 0))
    app.step(600)
    assert app.world.gather(agents, NavAgent.arrived).all()


def test_close_formation_turns_inside_out(start):
    app, (x, z) = yard(start), np.divmod(np.arange(36.0), 6)
    places = np.column_stack([x, 0 * x, 8 + z])
    ids = app.world.spawn_many(36, Transform(position=places), NavAgent(target=places * (1, 1, -1)))
    app.step(2400)
    assert app.world.gather(ids, NavAgent.arrived).all()


@pytest.mark.parametrize(("height", "kept"), [(3, 0), (-2, 0), (0.9, 0.9)])
def test_agent_comes_to_the_ground_unless_its_origin_is_in_its_body(start, height, kept):
    agent = walker(app := yard(start), (0, height, 0), (5, 0, 0))
    app.step(120)
    assert agent[Transform].position == pytest.approx([5, kept, 0], abs=0.06)


def test_agent_leaves_a_building_that_is_put_on_it_and_goes_beside_one_within_its_tolerance(start):
    app = yard(start, ((0, 1, 0), (4, 2, 4)))
    inside, near, far = (
        walker(app, *each, tolerance=reach)
        for *each, reach in (((0.5, 0, 0), (9, 0, 0), 0), ((-9, 0, 0), (0, 0, 0), 3), ((0, 0, 9), (0, 0, 0), 2))
    )
    app.step(240)
    assert inside[NavAgent].arrived and near[NavAgent].arrived and far[NavAgent].unreachable
    assert abs(near[Transform].position).max() == pytest.approx(2.45, abs=0.1)
