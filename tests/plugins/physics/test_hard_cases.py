"""Thin, fast, heavy and crowded bodies, and floors with seams. None of them needs a setting."""

import math

import numpy as np
import PIL.Image
import psutil
import pytest

from cinder import (
    CharacterController,
    CinderError,
    Collider,
    CollisionEnter,
    Physics,
    RigidBody,
    Transform,
    TriggerEnter,
    TriggerExit,
)
from tests.plugins.physics.props import (
    CUBE_TRIANGLES,
    at,
    block,
    body,
    character,
    floor,
    joined,
    model_file,
    modelled,
    terrain,
    trace,
)
from tests.support import faults, lines_run, run

rapier_only = pytest.mark.rapier_only
ELASTIC = {"restitution": 1, "friction": 0}


def tiles(app, xs=range(-2, 26), zs=range(-2, 4), **collider):
    return [block(app, (x, -0.5, z), **collider) for x in xs for z in zs]


@pytest.mark.parametrize("ground", ["triangles", "heightfield", "slab", "sheet", "tiles"])
@pytest.mark.parametrize("size", [(0.8, 0.05, 0.2), (0.3, 0.01, 0.3)])
def test_thin_bodies_rest_on_every_kind_of_floor(app, tmp_path, ground, size):
    PIL.Image.new("L", (9, 9)).save(tmp_path / "flat.png")
    {
        "triangles": lambda: modelled(app, model_file(tmp_path / "flat.gltf", terrain(np.zeros((2, 2)), 60))),
        "heightfield": lambda: block(app, (0, 0, 0), (60, 1, 60), shape="heightfield", source=tmp_path / "flat.png"),
        "slab": lambda: block(app, (0, -0.5, 0), (400, 1, 400)),
        "sheet": lambda: block(app, (0, -0.01, 0), (60, 0.02, 60)),
        "tiles": lambda: [block(app, (3 * x, -0.5, 3 * z), (3, 1, 3)) for x in range(-6, 7) for z in range(-6, 7)],
    }[ground]()
    random = np.random.default_rng(0)
    planks = [
        body(
            app,
            (n % 6 * 4 - 9.7, 2 + n % 5 * 2, n // 6 * 4 - 9),
            scale=size,
            rotation=random.uniform(0, 180, 3) * (n > 5),
        )
        for n in range(36)
    ]
    heights = np.array([at(plank)[1] for plank in run(app, 240) and planks])
    assert heights.min() > 0 and heights.max() < 0.41


@rapier_only
@pytest.mark.parametrize(
    ("shape", "scale", "friction"), [("sphere", 1, 0.7), ("sphere", 0.22, 0.7), ("cylinder", 0.6, 0), ("box", 1, 0)]
)
@pytest.mark.parametrize("laid", ["evenly", "like bricks", "turned", "overlapping"])
def test_floor_of_tiles_is_as_smooth_as_one_slab(start, shape, scale, friction, laid):
    tiled, whole = start(render=False), start(render=False)
    floor(whole)[Transform].scale = (80, 1, 80)
    for x, z in np.ndindex(28, 6):
        position, size, yaw = [x - 2, -0.5, z - 2], (1, 1, 1), 0
        if laid == "like bricks":
            position, size = [x - 2 + z % 2 / 2, -0.1 - z / 10, z - 2], (1, 0.2 + z / 5, 1)
        elif laid == "turned":
            yaw = 90 * (x + z)
        elif laid == "overlapping":
            size, yaw = (1.5, 1, 1.5), 17 * x + 5 * z
        block(tiled, position, size, (0, yaw, 0))
    results = []
    for app in (tiled, whole):
        puck = body(app, (0, scale / 2, 0.2), shape, scale, velocity=(10, 0, 0.6), collider={"friction": friction})
        results.append((trace(app, 120, lambda puck=puck: at(puck)[1]).max() - scale / 2, puck[RigidBody].velocity[0]))
    assert results[0][0] < 0.005 and results[0][1] == pytest.approx(results[1][1], rel=0.01)


@rapier_only
def test_tiles_keep_their_own_friction_events_and_queries(app):
    ice, rough = tiles(app, range(5), friction=0), tiles(app, range(5, 20), friction=0.5, events=True)
    puck = body(app, (0, 0.1, 0), scale=0.2, velocity=(5, 0, 0), collider={"friction": 1})
    met = [event.entity for _ in range(150) for event in run(app).events.read(CollisionEnter)]
    assert at(puck)[0] == pytest.approx(4.5 + 25 / (2 * 0.5 * 9.81), abs=0.15) and met == rough[2:15:6]
    assert app.get(Physics).raycast((1, 5, -2), (0, -1, 0)).entity == ice[6]
    assert app.get(Physics).overlap("sphere", (1, -0.5, -2), size=0.1) == [ice[6]]


@rapier_only
@pytest.mark.parametrize("change", ["despawn", "move"])
def test_hole_in_a_tiled_floor_has_walls(app, change):
    middle = tiles(app, range(-1, 2), range(-1, 2))[4]
    block(app, (0, -1.5, 0), (9, 1, 9))
    ball = body(app, (0, 0.2, 0), "sphere", 0.4)
    run(app, 5).world.despawn(middle) if change == "despawn" else setattr(middle[Transform], "position", (0, 9, 9))
    run(app, 40)
    ball[RigidBody].velocity = (1, 0, 0)
    assert run(app, 40) and at(ball) == pytest.approx((0.3, -0.8, 0), abs=0.02)


@rapier_only
@pytest.mark.parametrize(("mass", "width"), [(60, 1), (200, 1), (200, 0.3), (1000, 1)])
def test_heavy_body_rests_on_a_light_one(app, mass, width):
    floor(app)
    light, heavy = body(app, (0, width / 2, 0), scale=width), body(app, (0.05, width + 0.52, 0), mass=mass)
    assert run(app, 400) and at(light)[::2] == pytest.approx((0, 0), abs=0.03)
    assert at(heavy)[1] == pytest.approx(width + 0.5, abs=0.03 + mass / 15_000) and heavy[RigidBody].sleeping


@rapier_only
@pytest.mark.parametrize("speed", [0.8, 20, 300])
def test_elastic_balls_swap_their_speeds(app, speed):
    options = {"collider": ELASTIC, "gravity_scale": 0}
    balls = [
        body(
            app,
            (side * (0.2 + speed / 10 + n * speed / 1200), 0, 3 * n),
            "sphere",
            0.22,
            velocity=(-side * speed, 0, 0),
            **options,
        )
        for n in range(20)
        for side in (-1, 1)
    ]
    assert [ball[RigidBody].velocity[0] for ball in run(app, 30) and balls] == pytest.approx(
        [-speed, speed] * 20, rel=0.03
    )


@rapier_only
def test_fast_balls_that_nearly_meet_are_not_deflected(app):
    pair = [
        body(app, (side * 2.1, side * 0.12, 0), "sphere", 0.22, velocity=(-side * 20, 0, 0), gravity_scale=0)
        for side in (-1, 1)
    ]
    assert run(app, 20) and pair[0][RigidBody].velocity == pytest.approx((20, 0, 0), abs=0.01)


@rapier_only
@pytest.mark.parametrize("swung", ["by its velocity", "by its transform", "on a hinge"])
def test_fast_bat_meets_every_ball(app, swung):
    bats, balls = [], []
    for n in range(20):
        spin = {} if swung == "by its transform" else {"angular_velocity": (0, 1200, 0)}
        kind = {"mass": 20, "gravity_scale": 0} if swung == "on a hinge" else {"type": "kinematic"}
        bats.append(body(app, (0, 3 * n, 0), scale=(2, 0.07, 0.07), **kind, **spin))
        if swung == "on a hinge":
            joined(app, bats[-1], type="hinge")
        turn = math.radians(50 + n)
        balls.append(
            body(app, (0.9 * math.cos(turn), 3 * n, -0.9 * math.sin(turn)), "sphere", 0.075, mass=0.15, gravity_scale=0)
        )
    for tick in range(1, 7):
        for bat in run(app) and bats if swung == "by its transform" else run(app) and ():
            bat[Transform].rotation = (0, 20 * tick, 0)
    speeds = [np.linalg.norm(ball[RigidBody].velocity) for ball in balls]
    assert min(speeds) > 0.85 * math.radians(1200) and max(speeds) < 1.2 * math.radians(1200)  # it slides outwards


@rapier_only
@pytest.mark.parametrize("moved", ["by its velocity", "by its transform", "as a trigger"])
def test_kinematic_bullet_is_noticed_by_what_it_flies_through(app, moved):
    gate, is_trigger = block(app, (15.2, 0, 0), (0.1, 3, 3), trigger=moved != "as a trigger"), moved == "as a trigger"
    speed = {} if moved == "by its transform" else {"velocity": (200, 0, 0)}
    shot, heard = body(app, (0, 0, 0), "sphere", 0.05, type="kinematic", collider={"trigger": is_trigger}, **speed), []
    for _ in range(9):
        shot[Transform].position[0] += 200 / 60 * (not speed)
        heard += [*run(app).events.read(TriggerEnter), *app.events.read(TriggerExit)]
    pair = (shot, gate) if is_trigger else (gate, shot)
    assert heard == [TriggerEnter(*pair), TriggerExit(*pair)]


def test_teleport_is_not_noticed_by_what_lies_between(app):
    block(app, (15, 0, 0), trigger=True)
    jumper = body(app, (0, 0, 0), type="kinematic")
    run(app, 2)
    jumper[Transform].position = (30, 0, 0)
    assert run(app).events.read(TriggerEnter) == []


@rapier_only
def test_glancing_blow_within_a_tick_is_an_event(app):
    wall = block(app, (0, -0.5, 0), (400, 1, 400), **ELASTIC)
    ball = body(
        app, (0, 0.31, 0), "sphere", 0.2, velocity=(90, -4, 0), gravity_scale=0, collider=ELASTIC | {"events": True}
    )
    (event,) = [event for _ in range(20) for event in run(app).events.read(CollisionEnter)]
    assert (event.entity, event.other) == (ball, wall) and [*event.normal, event.speed] == pytest.approx(
        [0, 1, 0, 4], abs=0.05
    )


@rapier_only
@pytest.mark.parametrize("shape", ["box", "mesh"])
@pytest.mark.parametrize("has_body", [False, True])
def test_collider_that_is_moved_each_tick_carries_its_crate(app, tmp_path, shape, has_body):
    source = model_file(tmp_path / "cube.gltf", CUBE_TRIANGLES) if shape == "mesh" else ""
    lift, crate = block(app, (0, -0.5, 0), (4, 1, 4), shape=shape, source=source), body(app, (0, 0.5, 0))
    if has_body:
        app.world.add(lift, RigidBody(type="kinematic"))
    for tick in range(180):
        lift[Transform].position = run(app) and (tick / 60, -0.5 + tick / 120, 0)
    assert at(run(app) and crate) - at(lift) == pytest.approx((-0.1, 1, 0), abs=0.1)


def test_static_collider_that_is_moved_once_throws_nothing(app):
    ground, crate = floor(app), body(app, (0, 0.5, 0))
    run(app, 30)
    ground[Transform].position[0] += 1.5
    assert run(app, 30) and at(crate) == pytest.approx((0, 0.5, 0), abs=0.01)


@rapier_only
@pytest.mark.parametrize(("weight", "sinks"), [(0, True), (30, True), (120, False)])
def test_character_weighs_on_a_see_saw(app, weight, sinks):
    floor(app)
    plank = joined(app, body(app, (0, 0.4, 0), scale=(4, 0.1, 1), mass=5), type="hinge", axis=(0, 0, 1))
    if weight:
        body(app, (-1.5, 0.7, 0), scale=0.5, mass=weight)
    rider = character(app, (1.5, 0.45, 0))
    assert run(app, 240) and rider[CharacterController].ground == plank
    assert (at(rider)[1] < 0.25) if sinks else (at(rider)[1] > 0.65)


@rapier_only
def test_character_stands_calmly_on_a_light_box(app):
    floor(app)
    box, rider = body(app, (0, 0.25, 0), scale=0.5, mass=0.5), character(app, (0.1, 0.5, 0))
    assert run(app, 300) and [*at(box), *at(rider)] == pytest.approx([0, 0.25, 0, 0.1, 0.5, 0], abs=0.01)
    assert box[RigidBody].sleeping


@pytest.mark.parametrize("locked", ["none", "x"])
def test_weightless_body_stays_while_another_moves(app, locked):
    floating = body(app, (0, 5, 0), gravity_scale=0, lock_position=locked)
    body(app, (9, 0, 0))
    assert run(app, 600) and at(floating) == pytest.approx((0, 5, 0), abs=1e-4) and floating[RigidBody].sleeping


def test_force_that_matches_its_weight_holds_a_body_still(app):
    drone = body(app, (0, 5, 0), mass=2)
    for _ in range(120):
        app.get(Physics).add_force(drone, (0, 2 * 9.81, 0))
        app.run_frame()
    assert at(drone) == pytest.approx((0, 5, 0), abs=1e-3)


@rapier_only
def test_three_hundred_lamps_hang_and_sleep(app):
    lamps = [joined(app, body(app, (2 * n, 0, 0)), type="ball", anchor=(0, 1, 0)) for n in range(300)]
    assert run(app, 150) and [at(lamp)[1] for lamp in lamps] == pytest.approx([0] * 300, abs=1e-3)
    assert all(lamp[RigidBody].sleeping for lamp in lamps)


def test_hull_with_a_child_collider_rests_on_the_hull(app, tmp_path):
    floor(app)
    corners = np.array([[1, 0, 0], [0, 0, 1], [-1, 0, 0], [0, 0, -1], [0, 1, 0], [0, -1, 0]], float)
    faces = corners[[[n, (n + 1) % 4, tip] for n in range(4) for tip in (4, 5)]]
    gem = modelled(
        app,
        model_file(tmp_path / "gem.gltf", faces),
        RigidBody(),
        shape="hull",
        position=(0, 1.2, 0),
        rotation=(30, 0, 30),
    )
    block(app, (0, 0, 0), 0.1, parent=gem)
    assert run(app, 200) and at(gem)[1] == pytest.approx(3**-0.5, abs=0.01)


@pytest.mark.parametrize("jitter", [0, 0.5])
def test_heap_at_one_point_stops_at_once_with_their_names_and_runs_once_spread(start, write, jitter):
    position = f'Transform.position = "vec3(random(), random(), random()) * {jitter}"'
    scene = write(
        "scene.toml", f'kind = "scene"\n[entities.crate]\nrepeat = 1000\nRigidBody = {{}}\nCollider = {{}}\n{position}'
    )
    assert faults() == ["scene.toml:4 W009"]
    app = start(scene, render=False)
    with pytest.raises(CinderError, match=r"1,000 dynamic bodies lie in each other .* `crate\[0\]`"):
        app.run(1)
    for _, (transform,) in app.world.query("mut Transform").batches:
        transform.position[:] = np.argwhere(np.ones((10, 10, 10))) * 1.01
    assert run(app, 3).ticks == 3


@rapier_only
def test_characters_at_one_point_come_apart(app):
    floor(app)
    crowd = [character(app) for _ in range(100)]
    places = np.array([at(each) for each in run(app, 120) and crowd])
    assert np.isfinite(places).all() and len(np.unique(places.round(1), axis=0)) > 90


WORK = {
    "walking characters": lambda app, n: character(app, (n % 10 * 2, 0, n // 10 * 2), move=(0.5, 0, 0)),
    "bodies with events": lambda app, n: body(
        app, (n % 10 * 2, 0.5, n // 10 * 2), can_sleep=False, collider={"events": True}
    ),
    "fast bodies": lambda app, n: body(app, (n % 10, 9, n // 10), "sphere", 0.1, velocity=(30, 0, 0), gravity_scale=0),
    "bodies in a chain": lambda app, n: joined(
        app,
        body(app, (n, 9, 0), scale=0.5),
        type="hinge",
        axis=(0, 0, 1),
        other=n and app.world.ids_with((RigidBody,)).max() - 1,
    ),
    "servos": lambda app, n: joined(
        app, body(app, (2 * n, 9, 0)), type="hinge", motor="position", target=90, strength=0.1
    ),
}


@rapier_only
@pytest.mark.parametrize("work", WORK)
def test_python_is_under_ten_lines_for_each(start, work):
    counts = []
    for count in (20, 200):
        app = start(render=False)
        floor(app)[Transform].scale = (200, 1, 200)
        block(app, (0, 30, 0), trigger=True)
        for n in range(count):
            WORK[work](app, n)
        counts.append(lines_run(run(app, 10)))
    assert (counts[1] - counts[0]) / 180 < 10


@rapier_only
@pytest.mark.parametrize("mass", [20, 90, 200, 1000, 5000])
def test_heavy_cart_stays_on_its_light_wheels(app, mass):
    floor(app)
    cart = body(app, (0, 0.5, 0), scale=(1, 0.2, 2), mass=mass, can_sleep=False)
    for x, z in [(-0.6, -0.8), (0.6, -0.8), (-0.6, 0.8), (0.6, 0.8)]:
        joined(app, body(app, (x, 0.3, z), "cylinder", (0.6, 0.1, 0.6), rotation=(0, 0, 90)), type="hinge", other=cart)
    assert trace(app, 240, lambda: at(cart)[1]) == pytest.approx(0.5, abs=0.015)


@rapier_only
@pytest.mark.parametrize("ground", ["tiles", "mesh"])
@pytest.mark.parametrize(("width", "speed"), [(1, 20), (0.2, 5)])
def test_fast_box_loses_no_distance_at_seams(app, tmp_path, ground, width, speed):
    if ground == "tiles":
        tiles(app, range(-22, 22))
    else:
        modelled(app, model_file(tmp_path / "flat.gltf", terrain(np.zeros((45, 45)), 44)))
    box = body(app, (-20, width / 2, 0.2), scale=width, velocity=(speed, 0, 0), collider={"friction": 0})
    assert run(app, 120) and at(box)[:2] == pytest.approx((2 * speed - 20, width / 2), rel=0.005, abs=0.002)


@rapier_only
@pytest.mark.parametrize(("mass", "shoves"), [(1200, True), (100, False)])
def test_character_is_shoved_by_a_heavy_body_and_stops_a_light_one(app, mass, shoves):
    floor(app)
    idle, sledge = (
        character(app),
        body(app, (-3, 0.5, 0), scale=(2, 1, 2), mass=mass, velocity=(8, 0, 0), collider={"friction": 0}),
    )
    assert run(app, 60) and (at(sledge)[0], at(idle)[0]) == pytest.approx((5, 6.3) if shoves else (-1.3, 0), abs=0.3)


@pytest.mark.slow
@rapier_only
def test_memory_is_flat_while_bodies_come_and_go_and_a_trigger_pulses(app):
    floor(app), character(app)
    zone, sizes = block(app, (0, 0, 0), trigger=True), []
    for round in range(60):
        boxes = app.world.spawn_many(
            1000, Transform(position=np.argwhere(np.ones((10, 10, 10))) * 1.5 + 5), Collider(), RigidBody()
        )
        run(app, 2).world.despawn(boxes)
        for tick in range(60):
            zone[Transform].scale = run(app) and 1 + tick / 20 + round / 1000
        sizes.append(psutil.Process().memory_info().rss)
    assert sizes[-1] - sizes[19] < 2**21
