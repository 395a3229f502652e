"""`Model.level`."""

import math
import shutil

import numpy as np
import pytest

from cinder import Camera, Collider, DirectionalLight, Model, NoMesh, Physics, PointLight, RigidBody, Transform
from cinder.pack.trimming import unused_plugins
from tests.assets.fbx_builder import Fbx
from tests.assets.files import png
from tests.gltf_builder import SQUARE, Gltf
from tests.pack.conftest import collected as collected
from tests.support import diagnostics, only_fault, run

LOGIC = """
from cinder import Component, fields
class Switch(Component):
    door = fields.Entity()
    on = fields.Bool()
    power = fields.Float(1.0)
    icon = fields.Asset()
"""
WALK = """
kind = "playtest"
scene = "scene.toml"
steps = [
  { ticks = 30, expect = "hero.CharacterController.grounded and abs(hero.Transform.position.y) < 0.05" },
  { ticks = 120, expect = "2.4 < hero.Transform.position.x < 2.7" },
]
"""


@pytest.fixture
def level(write, tmp_path):
    def level(more="", source="art/a.gltf", size=1.0, **nodes):
        gltf = Gltf()
        for name, extras in nodes.items():
            gltf.add(
                "nodes",
                name=name,
                extras=extras,
                mesh=gltf.mesh({"POSITION": np.multiply(SQUARE["POSITION"], (size, 1, 1))}),
            )
        write("art/on.png", png([9, 9, 9])), gltf.write(tmp_path / "art/a.gltf")
        write("logic.py", LOGIC), write("cinder.toml", 'kind = "project"\ncode = "logic"')
        return write(
            "scene.toml", f'kind = "scene"\n[entities]\nit.Model = {{ source = "{source}", level = true }}\n{more}'
        )

    return level


@pytest.fixture
def blender(shared, level, tmp_path):
    shutil.copy(shared / "models/exchange/blender_level.glb", tmp_path)
    return lambda more="": level(more, "blender_level.glb")


def switch(app, name="it/lever"):
    return app.world.entity(name)[app.world.registry.get("Switch")]


def test_blenders_level_has_its_bodies_lights_and_camera_also_from_a_save(blender, start):
    app = run(start(blender('"it/Crate".RigidBody.mass = 2'), render=False), 30)
    app.save("save.toml")
    for each in (app, start("save.toml", render=False)):
        node = lambda name, world=each.world: world.entity(f"it/{name}")  # noqa: E731
        assert [node(name)[RigidBody].mass for name in ("Crate", "Crate.001")] == [2, 5]
        assert node("Crate.003")[Transform].position[1] == pytest.approx(0.5, abs=0.02)
        assert [NoMesh in node(name) for name in ("Floor", "Wall-colonly", "UCX_Step")] == [False, True, True]
        assert each.get(Physics).raycast((-3, 5, 2), (0, -1, 0)).distance == pytest.approx(4.5, abs=0.01)
        assert node("Sun")[DirectionalLight].intensity == pytest.approx(2) and node("Sun")[DirectionalLight].shadows
        assert node("Lamp")[PointLight].intensity == pytest.approx(100 / (4 * math.pi), rel=1e-4)  # 100 W
        assert node("PlayerSpawn")[PointLight].intensity == 5 and node("Camera")[Camera].active
    assert not diagnostics()
    assert not start(blender("eye.Camera = {}"), render=False).world.entity("it/Camera")[Camera].active


def test_character_walks_blenders_level_until_its_hidden_wall(blender, write, cli):
    blender("hero = { Transform.position = [0, 0.3, 1.5], CharacterController.move = [2, 0, 0] }")
    result = cli("playtest", write("walk.toml", WALK))
    assert result.status == 0, result.out


@pytest.mark.parametrize(
    "extras",
    [
        {"Switch": {"door": {"name": "gate", "type": "Object"}, "on": 1, "icon": "on.png"}},
        {"Switch.door": "gate", "Switch.on": True, "Switch.icon": "//on.png", "health": 3},
        {"Switch": 'door = "gate", on = true', "Switch.icon": "on.png", "RigidBody": False},
    ],
)
def test_property_as_it_can_be_typed_becomes_a_component_of_each_copy(level, start, extras):
    app = start(level(lever=extras, gate={}), render=False)
    app.world.spawn(Model(source="art/a.gltf", level=True), name="copy")
    for owner in ("it", "copy"):
        own = switch(run(app), f"{owner}/lever")
        assert (own.door, own.on, own.icon) == (app.world.entity(f"{owner}/gate"), True, "project:art/on.png")
    assert RigidBody not in app.world.entity("it/lever") and not diagnostics()


def test_fbx_level_has_its_properties_and_a_box_that_fits(level, write, start):
    fbx = Fbx()
    fbx.mesh(fbx.node("crate", **{"Collider.shape": "box"}), [(0, 0, 0), (4, 0, 0), (0, 2, 6)], [(0, 1, 2)])
    write("a.fbx", fbx.text())
    collider = start(level(source="a.fbx"), render=False).world.entity("it/crate")[Collider]
    assert (collider.size.tolist(), collider.offset.tolist()) == ([4, 2, 6], [2, 1, 3])


@pytest.mark.parametrize(
    ("extras", "words"),
    [
        ({"Switch.pwer": 1}, "`Switch.pwer`: Switch has no field"),
        ({"Switch": {"power": "high"}}, "`Switch.power`: "),
        ({"Switch.door": "gat"}, "did you mean `gate`"),
        ({"Switch.icon": "off.png"}, "`Switch.icon`: "),
        ({"Switch": 7}, "table of fields"),
        ({"Colider": {}}, "did you mean `Collider`"),
        ({"Collider.layer": "ghosts"}, "`Collider.layer`: "),
        ({"Transform.position": [0, 0, 0]}, "from the file"),
    ],
)
def test_fault_names_the_node_and_the_property(level, extras, words):
    text = str(only_fault(level(lever=extras, gate={})))
    assert "scene.toml:3" in text and "a.gltf: node `lever`, property" in text and words in text


def test_exporting_again_changes_only_what_the_file_has_changed(level, start, pass_time):
    app = start(level(lever={"Switch.power": 2, "Collider": 1}, gate={}), render=False)
    switch(pass_time(app)).on = True
    level(lever={"Switch.power": 3, "Switch.door": "hatch"}, hatch={}, **{"wall-col.001": {}})
    own = switch(pass_time(app))
    assert (own.on, own.power, own.door) == (True, 3, app.world.entity("it/hatch"))
    assert (
        Collider not in app.world.entity("it/lever") and app.world.entity("it/wall-col.001")[Collider].shape == "mesh"
    )


def test_pack_has_the_files_and_the_plugins_that_only_a_level_names(level, collected):
    level(lever={"Switch.icon": "on.png"}, UCX_lever={}).rename("main.toml")
    contents = collected()
    assert "on.png" in {file.name for file in contents.files} and "physics" not in unused_plugins(
        contents, hot_reload=False
    )


def test_collision_follows_an_edited_mesh_and_so_does_an_older_save(level, start, pass_time):
    def is_solid(app):
        return app.get(Physics).raycast((2.5, 0, 5), (0, 0, -1)) is not None

    app = pass_time(start(level(**{"wall-col": {}, "gone-colonly": {}}), render=False))
    app.save("save.toml")
    assert not is_solid(app)
    level(size=3.0, **{"wall-col": {}})
    assert is_solid(pass_time(app)) and is_solid(loaded := run(start("save.toml", render=False)))
    assert len(loaded.world.query("Collider").entities) == 1


def test_capsule_is_refused_for_a_mesh_on_its_side(level):
    assert "on its side" in str(only_fault(level(size=3.0, log={"Collider.shape": "capsule"})))
