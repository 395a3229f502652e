import numpy as np
import pytest

from cinder import (
    Animator,
    CharacterController,
    Collider,
    Joint,
    Limb,
    Model,
    Physics,
    Ragdoll,
    RigidBody,
    Transform,
    WorldTransform,
)
from tests.gltf_builder import tentacle
from tests.plugins.physics.props import CUBE_TRIANGLES, at, block, floor, model_file, trace
from tests.support import ROOT, diagnostics, lines_run, run

pytestmark = pytest.mark.rapier_only
HERO = ROOT / "content" / "assets" / "models" / "hero.glb"


@pytest.fixture(autouse=True)
def own_copy(write):
    write("hero.glb", HERO.read_bytes())


def hero(app, *more, position=(0, 0, 0), scale=1):
    return app.world.spawn(Transform(position=position, scale=scale), Model(source="hero.glb"), *more)


def limbs(app):
    return [app.world.entity(id) for id in app.world.ids_with((Limb,))]


def places(bones):
    return np.array([bone[WorldTransform].position for bone in bones])


@pytest.mark.parametrize("scale", [1, 0.3, 3])
def test_falls_in_one_piece_and_sleeps(app, scale):
    floor(app)
    hero(app, Ragdoll(mass=60), position=(0, 0.3 * scale, 0), scale=scale)
    own = limbs(run(app, 5))
    assert 6 <= len(own) <= 20 and sum(limb[RigidBody].mass for limb in own) == pytest.approx(60)
    pairs = [(limb[Limb].bone, limb[Joint].other[Limb].bone) for limb in own if Joint in limb]
    lengths = [np.linalg.norm(np.diff(places(pair), axis=0)) for pair in pairs]
    own[0][RigidBody].velocity = (0, 0, 3)
    heights = places(run(app, 900) and [limb[Limb].bone for limb in own])[:, 1] / scale
    assert len(pairs) == len(own) - 1 and heights.min() > -0.02 and heights.max() < 0.75
    assert [np.linalg.norm(np.diff(places(pair), axis=0)) for pair in pairs] == pytest.approx(lengths, abs=0.01 * scale)
    assert all(limb[RigidBody].sleeping for limb in own)
    assert places([limb[Limb].bone for limb in own]) == pytest.approx(np.array([at(limb) for limb in own]), abs=1e-3)


def test_keeps_the_speed_of_its_character_which_is_set_aside_meanwhile(app):
    floor(app)
    runner = hero(app, Animator(clip="run"), CharacterController(move=(0, 0, 4)), Ragdoll(active=False))
    assert run(app, 20) and limbs(app) == []
    runner[Ragdoll].active = True
    own, stopped = limbs(run(app, 4)), at(runner)
    momentum = sum(limb[RigidBody].mass * limb[RigidBody].velocity for limb in own)
    assert momentum[::2] / 70 == pytest.approx((0, 4), abs=0.8) and at(run(app, 30) and runner) == pytest.approx(
        stopped
    )
    runner[Ragdoll].active = False
    assert run(app, 40) and limbs(app) == [] and at(runner)[2] > stopped[2] + 1.5


@pytest.mark.parametrize("animated", [False, True])
def test_blends_back_to_the_pose_that_it_would_have_had(start, animated):
    dolls = []
    for active in (True, False):
        floor(app := start(render=False))
        dolls.append((app, hero(app, Ragdoll(active=active, fade=0.5), *[Animator(clip="idle")] * animated)))
    (app, doll), (other, _) = dolls
    bones = [limb[Limb].bone for limb in limbs(run(app, 120))]
    doll[Ragdoll].active = False
    path = trace(app, 40, lambda: places(bones))
    assert np.abs(np.diff(path, axis=0)).max() < 0.15 and np.abs(path[0] - path[-1]).max() > 0.4
    assert path[-1] == pytest.approx(places(map(run(other, 160).world.entity, [bone.id for bone in bones])), abs=1e-4)


@pytest.mark.parametrize("change", ["despawn", "remove", "swap"])
def test_limbs_go_with_their_ragdoll(app, tmp_path, change):
    doll = hero(app, Ragdoll())
    before = limbs(run(app, 5))
    if change == "swap":
        doll[Model].source = tentacle(tmp_path / "tentacle.gltf")
    else:
        app.world.despawn(doll) if change == "despawn" else app.world.remove(doll, Ragdoll)
    assert run(app, 6) and before and not any(limb.alive for limb in before)
    assert len(limbs(app)) == 3 * (change == "swap")


@pytest.mark.parametrize("ticks", [1, 2, 3, 30])
def test_carries_on_from_a_save_and_repeats_from_a_snapshot(app, start, ticks):
    floor(app)
    hero(app, Ragdoll(), Animator(clip="run"), position=(0, 3, 0))
    run(app, ticks).save("save.toml")
    snapshot, expected = app.snapshot(), (run(app, 8).stats()["state_hash"], places(limbs(app)))
    assert places(limbs(run(start("save.toml", render=False), 8))) == pytest.approx(expected[1], abs=0.01)
    app.restore(snapshot)
    assert run(app, 8).stats()["state_hash"] == expected[0]


def test_python_is_under_ten_lines_for_each_limb(start):
    counts = []
    for count in (2, 12):
        app = start(render=False)
        for number in range(count):
            hero(app, Ragdoll(), position=(3 * number, 0, 0))
        counts.append((lines_run(run(app, 20)), len(limbs(app))))
    assert np.divide(*np.diff(counts, axis=0)[0]) < 10


@pytest.mark.parametrize(
    ("line", "message"), [("", "needs a skinned `Model`"), ('Model.source = "cube.gltf"', "has no skin")]
)
def test_ragdoll_without_a_skin_is_located(write, tmp_path, line, message):
    model_file(tmp_path / "cube.gltf", CUBE_TRIANGLES)
    write("scene.toml", f'kind = "scene"\n[entities.thing]\nRagdoll = {{}}\n{line}')
    (fault,) = diagnostics()
    assert fault.location.line == 3 and message in str(fault)


def test_solid_collider_on_a_bone_is_set_aside_and_a_trigger_stays(app):
    floor(app)
    doll = hero(app, Ragdoll(active=False), Collider(size=0.2))
    chest = next(
        each
        for each in map(run(app).world.entity, app.world.ids_with((Transform,)))
        if str(each.name).endswith("/chest")
    )
    block(app, (0, 0, 0), 0.5, parent=chest)
    hitbox, doll[Ragdoll].active = block(app, (0, 0, 0), 0.5, parent=chest, trigger=True), True
    assert np.abs(places(limbs(run(app, 120)))).max() < 2
    assert hitbox in app.get(Physics).overlap("sphere", chest[WorldTransform].position, triggers=True)
