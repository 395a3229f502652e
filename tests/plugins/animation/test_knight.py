"""The manual's examples, with the models that they name."""

import re
import shutil

import numpy as np
import pytest

from cinder import Animation, AnimationEvent, Animator, CharacterController, Collider, Model, Transform
from tests.plugins.animation.puppet import matrix
from tests.plugins.animation.reference import File, world_matrices
from tests.support import ROOT, faults, run

JOINTS = ["hips", "head", "hand.l", "hand.r", "foot.l", "foot.r"]


@pytest.fixture
def knight(shared, write, tmp_path):
    for folder in ("kaykit-knight", "kaykit-sword"):
        shutil.copytree(
            shared / "corpus" / "game" / folder, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile
        )
        tmp_path.chmod(0o700)
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "docs" / "animation.md").read_text(), re.DOTALL):
        write(name, text)
    return File(tmp_path / "Knight.glb")


def joints_at(file, clip, time, names=JOINTS):
    known = [node["name"] for node in file.json["nodes"]]
    return world_matrices(file.nodes_at(clip, time))[[known.index(name) for name in names], :3, 3]


def drive(app):
    """Yields after each tick of: standing, walking, running, a jump, and a stop with a blow."""
    script = {30: {"speed": 1.5}, 120: {"speed": 4}, 210: {"jump": True, "grounded": False}, 260: {"grounded": True}}
    script |= {300: {"speed": 0}, 310: {"attack": True}}
    for tick in range(400):
        app.get(Animation).set(app.world.entity("hero"), **script.get(tick, {}))
        yield run(app)


def test_knight_idles_walks_runs_and_jumps_with_a_sword_and_no_jump_in_the_pose(knight, start):
    assert faults() == []
    app, poses, states, events = start("yard.toml", render=False), [], [], []
    animator = app.world.entity("hero")[Animator]
    for tick, _ in enumerate(drive(app)):
        poses.append([matrix(app, f"hero/{joint}")[:3, 3] for joint in JOINTS])
        states += [animator.state] * (states[-1:] != [animator.state])
        events += [event.name for event in app.events.read(AnimationEvent)]
        assert matrix(app, "sword") == pytest.approx(matrix(app, "hero/handslot.r"))
        if clip := {29: "Idle", 119: "Walking_A", 209: "Running_A", 259: "Jump_Idle"}.get(tick):
            assert np.array(poses[-1]) == pytest.approx(joints_at(knight, clip, animator.time), abs=2e-4)
    assert states == ["move", "jump", "fall", "land", "move"]
    assert events.count("strike") == 1 and events.count("footstep") >= 6
    # Until the blow, no joint goes much faster than in the run, which is the fastest clip.
    fastest = np.linalg.norm(
        np.diff([joints_at(knight, "Running_A", t / 60) for t in range(49)], axis=0), axis=-1
    ).max()
    assert np.linalg.norm(np.diff(poses[:310], axis=0), axis=-1).max() < 1.25 * fastest


def test_dodge_carries_the_knight_as_far_as_its_clip(knight, start):
    app = start(render=False)
    hero = app.world.spawn(Transform(), Model(source="Knight.glb"), Animator(graph="dodger.toml"), name="hero")
    run(app).get(Animation).set(hero, dodge=True)
    (travel,) = joints_at(knight, "Dodge_Forward", 1, ["root"]) - joints_at(knight, "Dodge_Forward", 0, ["root"])
    assert run(app, 45).world.entity("hero")[Transform].position == pytest.approx(travel, abs=1e-4)
    assert travel[2] > 0.1 and hero[Animator].state == "idle"


def test_systems_of_the_manual_follow_a_controller_and_hear_its_steps(knight, write, start, capsys):
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"')
    app = start("yard.toml", render=False)
    app.world.spawn(Transform(position=(0, -0.5, 0), scale=(40, 1, 40)), Collider())
    app.world.add(hero := app.world.entity("hero"), CharacterController(move=(0, 0, 4)))
    run(app, 90), capsys.readouterr()
    assert run(app, 96).get(Animation).get(hero, "speed") == pytest.approx(4, abs=0.01)
    assert capsys.readouterr().out == "entity `hero` footstep Running_A\n" * 4  # two cycles of 0.8 s
