import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import Camera, Material, Mesh, Model, Morph, RigidBody, Transform, WorldTransform
from cinder.manifest.diagnostics import Report
from cinder.manifest.loader import read_document
from tests import gltf_builder
from tests.support import TERRACE, run

FIXTURES = Path(__file__).with_name("fixtures")


def state(app):
    return app.stats()["state_hash"]


@pytest.mark.parametrize("suffix", ["toml", "yaml", "cscene"])
def test_frozen_format_1_save_opens_whole(start, suffix):
    world = start(FIXTURES / f"format1.{suffix}", render=False).world
    crate, score = world.entity("crates[1]"), world.registry.get("Score")
    assert crate[Transform].position.tolist() == [1, 2.5, 0]
    assert (crate.parent.name, crate[RigidBody].velocity.tolist()) == ("room", [0, -3, 0])
    assert crate[Material].camera == world.single(Camera)
    assert world.entity("#9")[WorldTransform].position == pytest.approx([0, 2.7, 0])
    assert (world.entity("arm")[Morph].weights[0], world.resource(score).total) == (0.5, 42)
    assert len(world) == 9


@pytest.mark.parametrize("suffix", ["toml", "yaml"])
def test_saved_level_loads_to_the_same_state_and_holds_every_field(start, tmp_path, suffix):
    project, path = TERRACE / "cinder.toml", tmp_path / f"save.{suffix}"
    played = run(start(project.with_name("level1.toml"), render=False), 45)
    played.save(path)
    assert state(start(path, render=False, project=project)) == state(played)
    assert read_document(path, Report()).data["entities"]["player"]["Material"].keys() == Material._fields.keys()


def test_save_survives_moving_the_game_and_keeps_what_happened_to_nodes(start, write, tmp_path):
    project = write("old/cinder.toml", 'kind = "project"')
    gltf_builder.tentacle(project.with_name("my ärm.gltf"))
    app = start(render=False, project=project)
    world = app.world
    unnamed, _ = world.spawn(Model(source="my ärm.gltf")), world.spawn(Model(source="my ärm.gltf"), name="arm")
    app.run_frame()
    world.entity("arm/middle")[Transform].position = (1, 2, 3)
    world.add(world.entity("arm/skin"), Material(metallic=1), Model(source="my ärm.gltf"))
    world.set_parent(world.entity("arm/tip"), None)
    world.despawn(unnamed.children[0])
    run(app).world.entity("arm/skin/tip")[Transform].scale = 2
    app.save(tmp_path / "old" / "saves" / "1.toml")
    before = state(app)
    shutil.move(tmp_path / "old", tmp_path / "new")
    loaded = start("new/saves/1.toml", render=False)
    assert (state(loaded), len(loaded.world)) == (before, len(world))
    assert loaded.world.entity("arm/tip").parent is None


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.floats(width=32), min_size=3, max_size=3), st.text(min_size=1), st.sampled_from(["toml", "yaml"]))
def test_any_floats_and_any_name_survive_a_save(start, tmp_path, floats, name, suffix):
    app = start(render=False)
    app.world.spawn(Material(), name=name)
    for (material,) in app.world.query("mut Material"):
        material.emissive[0, :3] = floats
    app.save(tmp_path / f"a.{suffix}")
    loaded = start(tmp_path / f"a.{suffix}", render=False).world.entity(name)
    assert np.array_equal(loaded[Material].emissive[:3], np.float32(floats), equal_nan=True)


def test_hash_ignores_ids_and_order_but_sees_values_and_links(start):
    def build(order, height=1, linked=True):
        world = (app := start(render=False)).world
        world.despawn(world.spawn_many(order[0]))
        made = {number: world.spawn(Transform(position=(number, height, 0)), Mesh()) for number in order}
        world.set_parent(made[2], made[0 if linked else 1])
        return state(app)

    assert build([0, 1, 2]) == build([2, 0, 1])
    assert len({build([0, 1, 2]), build([0, 1, 2], height=1.0000001), build([0, 1, 2], linked=False)}) == 3


@pytest.mark.parametrize("suffix", ["toml", "cscene"])
def test_camera_taken_from_a_models_node_stays_away(start, write, suffix):
    camera = {"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}
    nodes = {"scenes": [{"nodes": [0]}], "nodes": [{"name": "eye", "camera": 0}], "cameras": [camera]}
    write("rig.gltf", json.dumps({"asset": {"version": "2.0"}} | nodes))
    app = start(write("a.toml", 'kind = "scene"\nentities.a = { repeat = 2, Model.source = "rig.gltf" }'), render=False)
    app.world.remove(app.world.entity("a[0]/eye"), Camera)
    app.save(f"save.{suffix}")
    assert start(f"save.{suffix}", render=False).world.single(Camera).name == "a[1]/eye"
