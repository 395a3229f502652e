"""The sample game uses every built-in plug-in, so it shows what their systems touch and their snapshots hold."""

from functools import partial

import cinder
from cinder.ecs.runner import Runner
from tests.support import ROOT

LEVEL = ROOT / "content" / "level1.toml"


def walk(app, ticks=40):
    hashes = []
    for tick in range(ticks):
        app.input.inject("key.space", tick % 15 == 3)
        app.step(1)
        hashes.append(app.stats()["state_hash"])
    return hashes


def test_the_sample_game_goes_on_alike_after_a_restore_and_in_another_app(start):
    compiled = cinder.compile_scene(LEVEL)
    app, other = start(compiled, render=False), start(compiled, render=False, seed=3)
    app.input.inject("key.w")
    app.step(25)  # the crates are landing
    snapshot = app.snapshot()
    hashes = walk(app)
    assert len(set(hashes)) == len(hashes)
    for each in (app, other, app):
        each.input.inject("key.d")
        each.step(7)
        each.restore(snapshot)
        assert walk(each) == hashes


def contents(world):
    """By class, every value that the world holds."""
    found = {}
    for store in [*world.resource_stores.values(), *(own for each in world.archetypes for own in each.stores.values())]:
        found.setdefault(store.kind, []).extend(repr(each[: store.count].tolist()) for each in store.columns.values())
    return found


def test_builtin_systems_write_only_what_they_declare(start, monkeypatch):
    app, step_of, written = start(LEVEL, width=32, height=32, pipeline="cinder:fast"), Runner._step_of, set()

    def watched(system, step):
        before = contents(app.world)
        step()
        app.world.flush()
        changed = {kind for kind, values in contents(app.world).items() if values != before[kind]}
        assert changed <= system.access.writes, system.name
        written.update(changed)

    def watching(runner, system):
        step = step_of(runner, system)
        return (
            partial(watched, system, step)
            if step and system.scope == "cinder" and not system.access.exclusive
            else step
        )

    app.input.inject("key.w")
    app.step(20)
    monkeypatch.setattr(Runner, "_step_of", watching)
    app.world.on_occupancy()
    app.run(2)
    assert {cinder.Transform, cinder.RigidBody, cinder.Animator, cinder.ParticleEmitter, cinder.AudioSource} <= written
