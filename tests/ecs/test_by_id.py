import numpy as np
import pytest
from hypothesis import given, strategies as st

import cinder
from cinder import AccessError, Component, EcsError, Event, Resource, StaleHandleError, Transform, World, fields
from cinder.extend import fields_of


class Vitals(Component):
    health = fields.Float(100.0)
    hits = fields.Int()
    wide = fields.Double()
    push = fields.Vec3()
    awake = fields.Bool()
    mood = fields.Enum(["calm", "cross"])
    word = fields.String()
    bag = fields.Array(fields.Vec2(), 3)


class Hunter(Component):
    prey = fields.Entity()
    seen = fields.Vec3()
    roll = fields.Double()


class Wind(Resource):
    speed = fields.Float(2.0)
    way = fields.Vec3((0, 1, 0))


class Struck(Event):
    whom = fields.Entity()
    damage = fields.Float(1.0)


TAGS = [type(f"Sort{number}", (Component,), {}) for number in range(4)]


def values_for(name, ids):
    numbers = np.asarray(ids) % 1000
    shaped = np.add.outer(numbers, getattr(Vitals, name).default * 0) if name in ("push", "bag") else numbers
    return {"awake": numbers % 2 == 0, "mood": np.where(numbers % 2, "calm", "cross"), "word": numbers.astype(str)}.get(
        name, shaped
    )


def mixed_world(random, names=()):
    """Returns those with `Vitals`, and some ids without: 0, despawned ones whose places are taken, and bare ones."""
    world = World()
    ids = np.concatenate([world.spawn_many(int(random.integers(1, 150)), Vitals(), tag()) for tag in TAGS])
    gone, ids = np.split(random.permutation(ids), [len(ids) // 4])
    world.despawn(gone)
    ids = np.append(ids, world.spawn_many(len(gone) // 2, Vitals()))
    for name in names:
        world.scatter(ids, getattr(Vitals, name), values_for(name, ids))
    return world, ids, np.concatenate([[0, 10**9], gone, world.spawn_many(2, Transform())])


@given(st.integers(0, 999), st.sampled_from([0, 5, 900]), st.sampled_from([*fields_of(Vitals)]))
def test_gather_agrees_with_reading_each(seed, count, name):
    world, ids, others = mixed_world(random := np.random.default_rng(seed), [name])
    asked, field = random.choice(np.append(ids, others), count), getattr(Vitals, name)
    has = np.isin(asked, ids)
    assert (world.has(asked, Vitals) == has).all()
    found = world.gather(asked, field, default=field.default)
    assert (found[has] == values_for(name, asked[has])).all() and (found[~has] == field.default).all()
    assert np.array_equal(world.gather(asked[has], field), found[has])


@given(st.integers(0, 999), st.sampled_from([None, "add", "subtract", "multiply", "min", "max"]))
def test_scatter_agrees_with_a_loop(seed, combine):
    world, ids, others = mixed_world(random := np.random.default_rng(seed), ["hits"])
    asked, values = random.choice(np.append(ids[:60], others), 200), random.integers(-3, 4, 200)
    expected = dict(zip(ids.tolist(), values_for("hits", ids).tolist(), strict=True))
    for id, value in zip(asked.tolist(), values.tolist(), strict=True):
        if id in expected:
            old = expected[id]
            results = {"add": old + value, "subtract": old - value, "multiply": old * value, None: value}
            expected[id] = (results | {"min": min(old, value), "max": max(old, value)})[combine]
    world.scatter(asked, Vitals.hits, values, combine=combine, skip_missing=True)
    assert world.gather(ids, Vitals.hits).tolist() == list(expected.values())


@pytest.mark.parametrize("count", [3, 300])
def test_missing_entity_is_an_error_that_changes_nothing(count):
    world = World()
    ids = world.spawn_many(count, Vitals())
    world.despawn(ids[-1])
    with pytest.raises(StaleHandleError, match="`default`"):
        world.gather(ids, Vitals.health)
    with pytest.raises(StaleHandleError, match="skip_missing"):
        world.scatter(ids, Vitals.health, 1, combine="subtract")
    with pytest.raises(EcsError, match=r"has no `Transform\.position`"):
        world.gather(ids[:-1], Transform.position)
    with pytest.raises(EcsError, match="`add`"):
        world.scatter(ids[:-1], Vitals.health, 1, combine="ad")
    assert (world.gather(ids[:-1], Vitals.health) == 100).all()
    assert np.isnan(world.gather(ids, Vitals.push, default=np.nan)[-1]).all()


def test_sum_wakes_only_the_rows_that_it_changes_and_needs_access(start):
    app, woken = start(render=False), []
    ids = app.world.spawn_many(5, Vitals())

    def hurt(ctx):
        ctx.world.scatter(ids[[1, 1, 3, 3]], Vitals.health, [2, 3, 4, -4], combine="add")

    app.add_system(hurt, access="mut Vitals")
    app.add_system(lambda ctx, _: woken.append(ctx.entities.tolist()), query="changed Vitals", after=["hurt"])
    app.run(2)
    assert woken[-1] == [ids[1]] and app.world.entity(ids[1])[Vitals].health == 110
    app.add_system(hurt, name="thief", stage="late_update")
    with pytest.raises(AccessError, match="thief"):
        app.run(1)


def test_events_are_read_as_columns_however_they_were_sent(start):
    app, read = start(render=False), []
    ids = app.world.spawn_many(3, Vitals())
    app.add_system(lambda ctx: read.append(ctx.events.read_columns(Struck)))
    app.events.send(Struck(whom=ids, damage=2))
    app.events.send(Struck(whom=ids[:0]))
    app.events.send(Struck(whom=ids[0]))
    app.run(2)
    assert read[0].whom.tolist() == [*ids, ids[0]] and read[0].damage.tolist() == [2, 2, 2, 1]
    assert read[1].whom.shape == (0,)


@cinder.kernel
def hunt(ctx, hunter):
    for i in range(len(hunter.prey)):
        hunter.roll[i] = ctx.random()
        at = ctx.find(ctx.Transform, hunter.prey[i])
        if at < 0:
            ctx.despawn(ctx.entities[i])
        else:
            hunter.seen[i] = ctx.Transform.position[at] + ctx.Wind.way * ctx.Wind.speed


def hunting(start, **options):
    app = start(render=False, **options)
    places = np.arange(600)[:, None] * (1, 0, 0)
    prey = np.concatenate([app.world.spawn_many(300, Transform(position=places[at::2]), TAGS[at]()) for at in (0, 1)])
    hunters = np.concatenate([app.world.spawn_many(200, Hunter(prey=prey[at::3]), TAGS[at]()) for at in range(3)])
    app.add_system(hunt, stage="fixed_update", query="mut Hunter", access="Transform, Wind")
    return app, prey, hunters


def test_kernel_reads_resources_and_other_entities_and_despawns(start):
    app, prey, hunters = hunting(start)
    app.world.resource(Wind).speed = 3
    app.run(1)
    targets = app.world.gather(hunters, Hunter.prey)
    assert (app.world.gather(hunters, Hunter.seen) - app.world.gather(targets, Transform.position) == (0, 3, 0)).all()
    app.world.despawn(prey[:50])
    app.world.spawn_many(50, Transform())
    app.run(1)
    assert (app.world.has(hunters) == ~np.isin(targets, prey[:50])).all()


def test_kernels_random_numbers_are_even_and_follow_only_the_seed(start):
    def rolls(seed, workers):
        app, _, hunters = hunting(start, seed=seed, overrides={"subsystems.jobs.workers": workers})
        before = app.snapshot()
        drawn = [app.run(1) or app.world.gather(hunters, Hunter.roll) for _ in range(10)]
        app.restore(before)
        assert (app.run(1) or app.world.gather(hunters, Hunter.roll) == drawn[0]).all()
        return np.concatenate(drawn)

    first = rolls(1, 0)
    assert (first == rolls(1, 3)).all() and not np.isin(first, rolls(2, 0)).any() and len(set(first)) == 6000
    assert np.histogram(first, 4, (0, 1))[0] == pytest.approx(1500, abs=4 * np.sqrt(6000 * 3 / 16))


def test_kernel_that_reads_what_it_has_not_declared_is_refused(start):
    with pytest.raises(cinder.ManifestError, match=r"(?s)`Wind` is not available.*`access`"):
        start(render=False).add_system(hunt, query="mut Hunter", access="Transform")
