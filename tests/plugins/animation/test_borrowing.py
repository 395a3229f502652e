"""Clips from other files."""

import json
import shutil

import numpy as np
import pytest

from cinder import AnimationEvent, Animator, Model, Transform, WorldTransform
from cinder.core import math3d
from tests.gltf_builder import Gltf
from tests.support import only_fault, run

BODY = {  # each joint's parent and place
    "Hips": (None, (0, 1, 0)),
    "Chest": ("Hips", (0, 1.4, 0)),
    "Head": ("Chest", (0, 1.7, 0.05)),
    "Arm": ("Chest", (0.2, 1.4, 0)),
    "Elbow": ("Arm", (0.5, 1.4, 0)),
    "Hand": ("Elbow", (0.8, 1.4, 0)),
    "OtherArm": ("Chest", (-0.4, 1.4, 0)),
    "Leg": ("Hips", (0.1, 0.9, 0)),
    "Foot": ("Leg", (0.1, 0, 0)),
}


def body(path, *, prefix="", size=1.0, seed=None, yaw=0, moved=None, bend=None):
    """With a `seed`, each joint has axes of its own. With a `bend`, it has the clip `wave`."""
    gltf, random, frames = Gltf(), np.random.default_rng(seed), {None: np.eye(4)}
    facing = math3d.compose((0, 0, 0), math3d.quat_from_euler((0, yaw, 0)), (1, 1, 1))
    for name, (parent, place) in BODY.items():
        turn = math3d.quat_from_euler(random.uniform(-180, 180, 3) * (seed is not None))
        frames[name] = facing @ math3d.compose(np.multiply((moved or {}).get(name, place), size), turn, (1, 1, 1))
        position, rotation, _ = math3d.decompose(np.linalg.inv(frames[parent]) @ frames[name])
        children = [at for at, (above, _) in enumerate(BODY.values()) if above == name]
        gltf.add(
            "nodes", name=prefix + name, translation=position.tolist(), rotation=rotation.tolist(), children=children
        )
    if bend:
        keys = {
            (4, "rotation"): math3d.quat_from_euler([(0, 0, 0), (0, 0, bend)]),
            (0, "translation"): [(0, 1, 0), (0, 0.8, 2)],
        }
        samplers = [{"input": gltf.accessor([0, 1]), "output": gltf.accessor(each)} for each in keys.values()]
        channels = [{"sampler": at, "target": {"node": node, "path": part}} for at, (node, part) in enumerate(keys)]
        gltf.add("animations", name="wave", samplers=samplers, channels=channels)
    path.parent.mkdir(exist_ok=True)
    gltf.write(path)


@pytest.fixture
def scene(write, tmp_path):
    def scene(animator='clip = "../art/moves.gltf#wave", time = 0.5, speed = 0', **shape):
        body(tmp_path / "art/moves.gltf", prefix="mixamorig:", bend=120), body(tmp_path / "art/hero.gltf", **shape)
        write("cinder.toml", 'kind = "project"')
        own = f'Transform = {{}}, Model.source = "../art/hero.gltf", Animator = {{ {animator} }}'
        return write("levels/a.toml", f'kind = "scene"\nentities.it = {{ {own} }}')

    return scene


def place(app, name):
    return app.world.entity(f"it/{name}")[WorldTransform].position.copy()


@pytest.mark.parametrize(("seed", "yaw"), [(None, 0), (1, 0), (2, 180)])
def test_bones_point_as_the_sources_do_whatever_their_lengths_axes_and_rest_pose(scene, start, seed, yaw):
    lowered = {"Elbow": (0.5, 1.0, 0), "Hand": (0.56, 0.92, 0)}  # 0.5 and 0.1 long
    app, side = (
        run(start(scene(size=2, seed=seed, yaw=yaw, moved=lowered), render=False)),
        np.array([-1, 1, -1]) if yaw else 1,
    )
    assert place(app, "Hips") * side == pytest.approx([0, 1.8, 2], abs=1e-3)
    assert (place(app, "Elbow") - place(app, "Arm")) * side == pytest.approx([1, 0, 0], abs=1e-3)
    assert (place(app, "Hand") - place(app, "Elbow")) * side == pytest.approx([0.1, 0.1 * 3**0.5, 0], abs=1e-3)


@pytest.mark.parametrize("model", ["models/exchange/fox.fbx", "corpus/gltf/Fox/Fox.glb"])
@pytest.mark.parametrize(("clip", "time"), [("Run", 0.25), ("Walk", 0.5), ("root|Survey", 2)])
def test_fox_with_a_clip_of_another_file_stands_as_its_twin_does(shared, start, write, model, clip, time):
    for name in (model, "models/exchange/fox_clips.fbx", "corpus/gltf/Fox/Fox.glb"):
        shutil.copy(shared / name, write("cinder.toml", 'kind = "project"').parent)
    app = start(project="cinder.toml", render=False)
    for name, source, own in (
        ("it", model.split("/")[-1], f"fox_clips.fbx#{clip}"),
        ("twin", "Fox.glb", clip.split("|")[-1]),
    ):
        app.world.spawn(Transform(), Model(source=source), Animator(clip=own, time=time, speed=0), name=name)
    for joint in ("b_Head_05", "b_RightHand_08", "b_LeftFoot02_018", "b_Tail03_014"):
        twin = run(app).world.entity(f"twin/{joint}")[WorldTransform].position
        assert place(app, joint) == pytest.approx(twin, abs=0.3)  # it is 155 long


@pytest.mark.parametrize("seed", [None, 3])
def test_rest_pose_that_is_a_frame_of_the_clip_and_long_arms_change_nothing(scene, start, tmp_path, seed):
    path = scene(seed=seed, moved={"Hand": (3, 1.4, 0)})
    moves = json.loads((tmp_path / "art/moves.gltf").read_text())
    moves["nodes"][0]["translation"], moves["nodes"][4]["rotation"] = (
        [0, 0.8, 2],
        math3d.quat_from_euler((0, 0, 120)).tolist(),
    )
    (tmp_path / "art/moves.gltf").write_text(json.dumps(moves))
    app = run(start(path, render=False))
    assert place(app, "Hips") == pytest.approx([0, 0.9, 1], abs=1e-3)
    assert place(app, "Hand") - place(app, "Elbow") == pytest.approx([1.25, 1.25 * 3**0.5, 0], abs=1e-3)


def test_fade_from_a_clip_that_code_has_named_goes_on_from_a_save_and_a_snapshot(scene, start):
    app = start(scene("fade = 1"), render=False)
    for clip, frames in (("art/moves.gltf", 40), ("", 5)):
        app.world.entity("it")[Animator].clip = clip
        run(app, frames)
    app.save("save.toml")
    snapshot, expected = app.snapshot(), place(run(app, 5), "Hand")
    app.restore(snapshot)
    for each in (app, start("save.toml", render=False)):
        assert place(run(each, 5), "Hand") == pytest.approx(expected, abs=1e-6) and expected[2] > 0.2


def test_graph_plays_it_with_events_and_root_motion(scene, write, start):
    states = 'states.a.clip = "moves.gltf#wave"\nevents."moves.gltf#wave".step = 0.25\nroot_motion.joint = "Hips"'
    write("art/graph.toml", f'kind = "animation"\n{states}')
    app = start(scene('graph = "../art/graph.toml"', size=2), render=False)
    events = [each.name for _ in range(30) for each in run(app).events.read(AnimationEvent)]
    assert events == ["step"] and app.world.entity("it")[Transform].position == pytest.approx([0, 0, 2], abs=1e-3)


@pytest.mark.parametrize(
    ("clip", "prefix", "words"),
    [
        ("moves.gltf#wav", "", "did you mean `wave`"),
        ("move.gltf#wave", "", "move.gltf"),
        ("moves.gltf#wave", "Bip01 ", "has no joint that"),
    ],
)
def test_fault_is_located(scene, clip, prefix, words):
    text = str(only_fault(scene(f'clip = "../art/{clip}"', prefix=prefix)))
    assert "a.toml:2" in text and words in text
