import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import (
    AccessError,
    Component,
    EcsError,
    Resource,
    StaleHandleError,
    Transform,
    World,
    WorldTransform,
    fields,
)
from cinder.core import math3d
from cinder.ecs.query import Watcher


class Health(Component):
    points = fields.Int(10, min=0)


class Frozen(Component):
    pass


class Everything(Component):
    flag = fields.Bool()
    mood = fields.Enum(["calm", "angry"])
    label = fields.String()
    tint = fields.Color("#ffffff")
    target = fields.Entity()


class Score(Resource):
    total = fields.Int()


@pytest.fixture
def world():
    return World([Health, Frozen, Everything])


def test_every_field_type_holds_its_value(world):
    other = world.spawn()
    it = world.spawn(Everything(flag=True, mood="angry", label="é", tint=(1, 0.5, 0), target=other))[Everything]
    assert (it.flag, it.mood, it.label, it.tint.tolist(), it.target) == (True, "angry", "é", [1, 0.5, 0, 1], other)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Health(point=1), "did you mean `points`"),
        (lambda: Health(points=-1), "at least 0"),
        (lambda: Health(points=1.5), "whole number"),
        (lambda: Everything(mood="angri"), "did you mean `angry`"),
        (lambda: Transform(position=(1, 2)), "3 numbers"),
        (lambda: Transform(position=(0, np.nan, 0)), "finite"),
    ],
)
def test_value_that_does_not_fit_is_refused(make, words):
    with pytest.raises(EcsError, match=words):
        make()


def test_despawned_id_is_stale_even_when_its_slot_is_reused(world):
    world.despawn(old := world.spawn(Health()))
    world.spawn(Health())
    assert not old.alive
    with pytest.raises(StaleHandleError):
        old[Health]


def test_query_terms_filter_and_give_views_in_order(world):
    world.spawn(Health(points=1), Frozen())
    world.spawn(Health(points=2), Transform())
    assert [h.points.tolist() for (h,) in world.query("Health, with Frozen")] == [[1]]
    assert [h.points.tolist() for (h,) in world.query("Health, without Frozen")] == [[2]]
    assert [(t is None, h.points[0]) for t, h in world.query("optional Transform, Health")] == [(True, 1), (False, 2)]


def test_changed_sees_only_rows_whose_value_differs(world):
    ids = world.spawn_many(5, Health())
    assert world.query("changed Health").count == 5
    for (health,) in world.query("mut Health"):
        health.points[1:4] = 10, 7, 10
    assert world.query("changed Health").entities.tolist() == [ids[2]]
    world.add(ids, Frozen())
    assert world.query("changed Health").count == 0


def test_watcher_of_some_fields_sleeps_through_finite_changes_to_others(world):
    watcher, entity = Watcher(world, Transform, fields=["scale"]), world.spawn(Transform())
    seen = [len(watcher.poll())]
    for name, value in (("position", 1), ("scale", 2), ("position", np.nan)):
        for (transform,) in world.query("mut Transform"):
            getattr(transform, name)[:] = value
        seen.append(len(watcher.poll()))
    world.despawn(entity)
    assert [*seen, len(watcher.poll())] == [1, 0, 1, 1, 1]


def test_kept_component_follows_its_entity_to_another_row(world):
    first, second = (world.spawn(Health(points=points)) for points in (1, 2))
    kept = second[Health]
    world.despawn(first)
    world.add(second, Frozen())
    kept.points += 1
    assert second[Health].points == 3
    world.despawn(second)
    with pytest.raises(StaleHandleError):
        kept.points = 0


def test_writes_go_through_rows_that_a_filter_picked(world):
    old = world.spawn(Health())
    world.query("added mut Health")
    new = world.spawn(Health())
    for (health,) in world.query("added mut Health"):
        health.points += 5
    assert (old[Health].points, new[Health].points) == (10, 15)


def test_column_without_mut_cannot_be_written(world):
    world.spawn(Health())
    ((health,),) = world.query("Health")
    with pytest.raises(ValueError, match="read-only"):
        health.points[0] = 1
    with pytest.raises(AccessError):
        health.points = 1


def test_resource_is_one_for_each_world(world):
    world.resource(Score).total += 3
    assert (world.resource(Score).total, World().resource(Score).total) == (3, 0)


def test_single_needs_exactly_one(world):
    assert world.spawn(Frozen()) == world.single(Frozen)
    world.spawn(Frozen())
    with pytest.raises(EcsError, match="there are 2"):
        world.single(Frozen)


def test_despawn_takes_descendants_and_reparenting_refuses_cycles(world):
    top = world.spawn(name="top")
    middle = world.spawn(parent=top)
    low, moved = world.spawn(parent=middle), world.spawn(parent=middle)
    with pytest.raises(EcsError, match="own ancestor"):
        world.set_parent(top, low)
    world.set_parent(moved, None)
    world.despawn(top)
    assert [each.alive for each in (top, middle, low, moved)] == [False, False, False, True]


def test_very_deep_hierarchy_propagates(world):
    ids = world.spawn_many(50_000, Transform(position=(1, 0, 0)))
    world.set_parent(ids[1:], ids[:-1])
    assert world.entity(ids[-1])[WorldTransform].position[0] == 50_000


@given(st.integers(0, 2**32), st.integers(1, 12))
def test_world_matrices_are_the_products_of_local_ones_after_any_edit(seed, count):
    world, random = World(), np.random.default_rng(seed)
    entities = [world.spawn(Transform()) for _ in range(count)]

    def expected(entity):
        own = entity[Transform]
        local = math3d.compose(own.position, own.rotation, own.scale)
        return local if entity.parent is None else expected(entity.parent) @ local

    for number in random.integers(count, size=20):
        own = entities[number][Transform]
        own.position, own.rotation, own.scale = random.normal(size=3), random.normal(size=4), random.uniform(-2, 2, 3)
        world.set_parent(entities[number], entities[random.integers(number)] if number else None)
        probe = entities[random.integers(count)]
        assert np.allclose(probe[WorldTransform].matrix, expected(probe), atol=1e-3)


@given(
    st.lists(st.tuples(st.sampled_from(["spawn", "despawn", "tag", "untag", "set"]), st.integers(1, 9)), max_size=30)
)
def test_bulk_changes_agree_with_a_dictionary(steps):
    world, model = World([Health, Frozen]), {}
    for verb, number in steps:
        picked = list(model)[::number]
        if verb == "spawn":
            model |= {id: [n, False] for n, id in enumerate(world.spawn_many(number, Health(points=range(number))))}
        elif verb == "despawn":
            world.despawn(picked)
            model = {id: row for id, row in model.items() if id not in picked}
        else:
            world.remove(picked, Frozen) if verb == "untag" else None
            world.add(picked, Frozen() if verb == "tag" else Health(points=number)) if verb != "untag" else None
            for id in picked:
                model[id][verb != "set"] = number if verb == "set" else verb == "tag"
    assert {id: [world.entity(id)[Health].points, Frozen in world.entity(id)] for id in model} == model
    assert sorted(world.query("Health").entities) == sorted(model)
