import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import CinderError, Physics, Transform
from tests.plugins.physics.props import at, block, body, character, floor, model_file, modelled, terrain
from tests.support import run

DOWN, RIGHT = (0, -1, 0), (1, 0, 0)


def test_queries_find_nothing_in_an_empty_world(app):
    physics = app.get(Physics)
    assert physics.raycast((0, 0, 0), DOWN) is physics.shape_cast("box", (0, 0, 0), DOWN) is None
    assert physics.overlap("box", (0, 0, 0)) == [] and len(physics.raycast_many(np.zeros((0, 3)), DOWN).entities) == 0


def test_ray_finds_what_was_spawned_or_moved_since_the_last_tick(app):
    ball = block(app, (5, 0, 0), 2, shape="sphere")
    hit = app.get(Physics).raycast((0, 0.6, 0), (3, 0, 0), math.inf)
    assert hit.entity == ball
    assert [hit.distance, *hit.point, *hit.normal] == pytest.approx([4.2, 4.2, 0.6, 0, -0.8, 0.6, 0], abs=2e-3)
    assert app.get(Physics).raycast((0, 0.6, 0), RIGHT, 4) is None
    ball[Transform].position = (9, 0.6, 0)
    assert app.get(Physics).raycast((0, 0.6, 0), RIGHT).distance == pytest.approx(8, abs=2e-3)


@pytest.mark.parametrize("shape", ["box", "sphere", "capsule", "cylinder"])
def test_ray_passes_what_it_starts_in_but_not_what_it_starts_on(app, shape):
    near, far, physics = block(app, (0, 0, 0), shape=shape), block(app, (3, 0, 0)), app.get(Physics)
    assert physics.raycast_many([(x, 0, 0) for x in (-0.5, -0.3, 0.3)], RIGHT).entities.tolist() == [
        near.id,
        far.id,
        far.id,
    ]


def test_ray_finds_a_body_on_the_tick_that_it_is_struck(app):
    struck = body(app, (0, 0, 0), scale=0.5, gravity_scale=0)
    body(app, (-0.74, 0, 0), mass=1000, velocity=(20, 0, 0), gravity_scale=0)
    assert run(app).get(Physics).raycast(np.add(at(struck), (0.2, 5, 0)), DOWN).entity == struck


def test_batch_beyond_the_librarys_limit_answers_every_ray(app):
    ground = floor(app)
    x = np.linspace(30.01, -10.01, 17_000)
    hits = app.get(Physics).raycast_many(np.column_stack([x, 0 * x + 2, 0 * x]), DOWN, 10)
    clear = abs(x - 20) > 0.01
    assert (hits.entities == np.where(x < 20, ground.id, 0))[clear].all()
    assert hits.distances[clear] == pytest.approx(np.where(x < 20, 2, np.inf)[clear], abs=2e-3)


@pytest.mark.parametrize("query", ["raycast", "shape_cast", "overlap"])
def test_layers_ignore_and_triggers_filter_every_query(layered, query):
    physics, walker = layered.get(Physics), character(layered, (2, -1, 0))
    block(layered, (1, 1, 0), 0.5, parent=walker)
    zone = block(layered, (4.5, 0, 0), trigger=True, layer="net")
    ghost, wall = block(layered, (6, 0, 0), layer="ghost"), block(layered, (8, 0, 0))

    def first(**options):
        if query == "overlap":
            return next(iter(physics.overlap("box", (0, 0, 0), size=(20, 1, 1), **options)), None)
        hit = getattr(physics, query)(*["sphere"] * (query == "shape_cast"), (0, 0, 0), RIGHT, **options)
        return hit and hit.entity

    assert [first(), first(ignore=walker), first(ignore=[walker, ghost])] == [walker, ghost, wall]
    assert [first(layers="ghost"), first(layers=["net"]), first(layers=[])] == [ghost, None, None]
    assert [first(ignore=walker, triggers=True), first(layers="ghost", triggers=True)] == [zone, ghost]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(-1.4, 1.4), st.floats(3, 500))
def test_cast_sphere_stops_where_the_two_radii_meet(app, offset, away):
    if not len(app.world):
        block(app, (0, 0, 0), 2, shape="sphere")
    hit = app.get(Physics).shape_cast("sphere", (-away, offset, 0), RIGHT)
    assert hit.distance == pytest.approx(away - math.sqrt(1.5**2 - offset**2), abs=2e-3)


@pytest.mark.parametrize(
    ("shape", "rotation", "reach"),
    [("box", 0, 0.5), ("box", 45, 0.5**0.5), ("capsule", 0, 1), ("capsule", 90, 0.5), ("cylinder", 0, 0.5)],
)
def test_cast_shape_lands_on_a_mesh_at_its_own_depth(app, tmp_path, shape, rotation, reach):
    ground = modelled(app, model_file(tmp_path / "flat.gltf", terrain(np.zeros((9, 9)), 8)))
    hit = app.get(Physics).shape_cast(shape, (0.2, 30, 0.1), DOWN, rotation=(0, 0, rotation))
    assert hit.entity == ground and [hit.distance, *hit.normal] == pytest.approx([30 - reach, 0, 1, 0], abs=0.01)


def test_cast_shape_passes_along_and_away_from_what_it_touches(app):
    floor(app)
    wall, physics = block(app, (5, 1, 0), 2), app.get(Physics)
    assert physics.shape_cast("sphere", (0, 0.5, 0), RIGHT).entity == wall
    assert physics.shape_cast("sphere", (0, 0.4, 0), (0, 1, 0)) is None
    assert physics.shape_cast("sphere", (0, 0.4, 0), DOWN).distance == 0


def test_overlap_goes_by_shape_and_not_by_bounds(app):
    box, physics = block(app, (1.3, 1.3, 0)), app.get(Physics)
    found = [
        physics.overlap(shape, (0, 0, 0), size=size) for shape, size in [("sphere", 2), ("sphere", 2.3), ("box", 2)]
    ]
    assert found == [[], [box], [box]]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda p: p.raycast((0, 0, 0), DOWN, layers="gost"), "unknown layer `gost`; did you mean `ghost`"),
        (lambda p: p.raycast((0, 0, 0), (0, 0, 0)), "`direction` is zero"),
        (lambda p: p.raycast((0, 0), DOWN), "`origin` must be 3 numbers"),
        (lambda p: p.raycast((0, 0, math.nan), DOWN), "`origin` must be finite"),
        (lambda p: p.raycast((0, 0, 0), DOWN, -1), "`distance` must be at least 0"),
        (lambda p: p.raycast_many([DOWN] * 2, [DOWN] * 3), "different lengths"),
        (lambda p: p.overlap("cube", (0, 0, 0)), "cannot use the shape `cube`"),
    ],
)
def test_wrong_argument_is_named(layered, ask, message):
    with pytest.raises(CinderError, match=message):
        ask(layered.get(Physics))
