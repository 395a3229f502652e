"""Random edits, after each of which physics must agree with a world that was built in that state."""

import numpy as np
import pytest

from cinder import CharacterController, Collider, Joint, Physics, RigidBody, Transform, TriggerEnter, TriggerExit

SHAPES, TYPES = ["box", "sphere", "capsule", "cylinder"], ["dynamic", "kinematic", "static"]


def edit(world, random, entities):
    def pick(choices):
        return choices[random.integers(len(choices))]

    def above(entity):
        return [entity, *above(entity.parent)] if entity else []

    placed = Transform(position=random.uniform(-2, 2, 3), rotation=random.uniform(0, 90, 3), scale=pick([1, 1, 1.5]))
    collider = Collider(shape=pick(SHAPES), trigger=random.random() < 0.25, events=random.random() < 0.5)
    if len(entities) < 8:
        return entities.append(world.spawn(placed, collider))
    one, other = pick(entities), pick(entities)
    pick(
        [
            lambda: world.add(one, placed),
            lambda: world.add(one, collider),
            lambda: world.add(one, RigidBody(type=pick(TYPES))),
            lambda: world.add(one, RigidBody()),
            lambda: world.add(one, CharacterController(move=(1, 0, 0))),
            lambda: world.add(one, Joint(type=pick(["ball", "hinge", "slider", "fixed"]), other=other)),
            lambda: world.remove(one, pick([Collider, RigidBody, CharacterController, Joint])),
            lambda: world.remove(one, CharacterController),
            lambda: world.set_parent(one, None if one in above(other) else other),
            lambda: world.set_parent(one, None),
            lambda: world.despawn(one),
        ]
    )()
    entities[:] = [entity for entity in entities if entity.alive]


def copy_into(world, entities):
    copies = {}
    for entity in entities:
        kinds = [kind for kind in (Transform, Collider, RigidBody, CharacterController) if kind in entity]
        copies[entity] = world.spawn(*(entity[kind] for kind in kinds))
    for entity, copy in copies.items():
        world.set_parent(copy, copies.get(entity.parent))


@pytest.mark.parametrize("seed", range(3))
def test_edited_world_matches_one_built_afresh_and_its_events_pair_up(start, seed):
    app, fresh = (start(render=False, overrides={"subsystems.physics.gravity": [0, -1, 0]}) for _ in range(2))
    random, entities, inside = np.random.default_rng(seed), [], set()
    for _ in range(70):
        for _ in range(random.integers(1, 4)):
            edit(app.world, random, entities)
        if random.random() < 0.7:
            app.run_frame()
            left, came = ({(e.trigger, e.other) for e in app.events.read(kind)} for kind in (TriggerExit, TriggerEnter))
            assert left <= inside and not came & inside
            inside = inside - left | came
            assert all(entity.alive for pair in inside for entity in pair)
        fresh.world.despawn(fresh.world.ids_with(()))
        copy_into(fresh.world, entities)
        origins = random.normal(size=(60, 3))
        origins *= 20 / np.linalg.norm(origins, axis=1, keepdims=True)
        ways = random.uniform(-2, 2, (60, 3)) - origins
        seen, expected = (
            each.get(Physics).raycast_many(origins, ways, triggers=True).distances for each in (app, fresh)
        )
        assert np.isclose(seen, expected, atol=0.05).mean() > 0.95
