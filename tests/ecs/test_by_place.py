import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import Component, EcsError, Transform, World
from tests.support import lines_of


class Foe(Component):
    pass


class Flier(Component):
    pass


SPREADS = {
    "even": lambda random, count: random.uniform(-20, 20, (count, 3)),
    "lattice": lambda random, count: random.integers(-4, 4, (count, 3)) * (2, 0, 2),
    "clumps": lambda random, count: random.normal(size=(count, 3)) * 10.0 ** random.integers(-3, 4, (count, 1)),
}
worlds = st.tuples(st.integers(0, 999), st.sampled_from([*SPREADS]), st.sampled_from([0, 1, 9, 150]))


def scattered(seed, spread, count):
    random, world = np.random.default_rng(seed), World()
    draw = lambda count: SPREADS[spread](random, count).astype(np.float32).astype(float)  # noqa: E731
    for tags in ([Foe()], [], [Foe(), Flier()]):
        world.spawn_many(count, Transform(position=draw(count)), *tags)
    return world, draw


def distances(world, points, query):
    ids = np.sort(world.query(f"Transform, {query}").entities)
    return ids, np.linalg.norm(points[:, None] - world.gather(ids, Transform.position), axis=2)


@given(worlds, st.sampled_from([2, 60]), st.sampled_from([0, 4, np.inf]))
def test_nearest_agrees_with_brute_force_as_things_move(made, count, limit):
    world, draw = scattered(*made)
    for _ in range(3):
        ids, gaps = distances(world, points := draw(count), "with Foe")
        expected = np.where(gaps.min(axis=1) <= limit, ids[gaps.argmin(axis=1)], 0) if len(ids) else 0
        assert (world.nearest(points, "with Foe", within=limit) == expected).all()
        world.scatter(ids[::2], Transform.position, draw(len(ids[::2])))
        world.remove(ids[:1], Foe)


@given(worlds, st.sampled_from([0, 2, 9]))
def test_within_and_pairs_agree_with_brute_force(made, limit):
    world, draw = scattered(*made)
    ids, (gaps,) = distances(world, point := draw(1), "with Foe")
    order = np.argsort(gaps, kind="stable")
    assert world.within(point[0], limit, "with Foe").tolist() == ids[order][gaps[order] <= limit].tolist()
    places = world.gather(ids, Transform.position).astype(float)
    for other in (None, "without Flier"):
        others, gaps = distances(world, places, other or "with Foe")
        is_pair = (gaps <= limit) & (ids[:, None] != others if other else ids[:, None] < others)
        first, second = world.pairs(limit, "with Foe", other)
        assert (first.tolist(), second.tolist()) == (
            ids[is_pair.nonzero()[0]].tolist(),
            others[is_pair.nonzero()[1]].tolist(),
        )


def test_places_are_in_the_world_and_follow_a_parent():
    world = World()
    cart = world.spawn(Transform(position=(10, 0, 0), rotation=(0, 90, 0)))
    rider, other = world.spawn(Transform(position=(0, 0, 2)), Foe(), parent=cart), world.spawn(Transform(), Foe())
    world.spawn(Transform(), Foe())[Transform].position[0] = 1e30
    assert world.nearest((12, 0, 0), "Foe", within=0.01) == rider.id
    cart[Transform].position = (50, 0, 0)
    assert world.nearest((12, 0, 0), "Foe") == other.id
    assert world.nearest([(0, 0, 0), (np.nan, 0, 0)], "Foe", exclude=other).tolist() == [rider.id, 0]


def test_system_sees_what_it_has_just_moved(start):
    app, found = start(render=False), []
    ids = app.world.spawn_many(2, Transform(position=[(1, 0, 0), (2, 0, 0)]), Foe())

    def swap(ctx, transform):
        transform.position[:] = transform.position[::-1].copy()
        found.append(ctx.world.nearest((0, 0, 0), "with Foe"))

    app.add_system(swap, stage="fixed_update", query="mut Transform")
    app.run(3)
    assert found == ids[[1, 0, 1]].tolist()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda world: world.nearest((0, 0), "Foe"), "`points`"),
        (lambda world: world.nearest((0, 0, 0), "with Fo"), "`Foe`"),
        (lambda world: world.nearest((0, 0, 0), Foe), "with Enemy"),
        (lambda world: world.nearest((0, 0, 0), "changed Foe"), "only picks"),
        (lambda world: world.nearest(np.zeros((3, 3)), within=[1, 2]), "2 values for 3"),
        (lambda world: world.within((0, 0, 0), -1), "from 0 up"),
        (lambda world: world.pairs(np.nan), "from 0 up"),
    ],
)
def test_bad_question_names_its_fault(ask, message):
    with pytest.raises(EcsError, match=message):
        ask(scattered(0, "even", 9)[0])


def test_python_does_not_grow_with_the_entities():
    def lines(count):
        world, draw = scattered(0, "even", count)
        world.nearest(draw(count), "Foe")
        world.scatter(world.query("Foe").entities, Transform.position, draw(2 * count))
        return lines_of(lambda: (world.nearest(draw(count), "Foe"), world.pairs(1, "Foe")))

    assert lines(3000) <= lines(100) + 20
