import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from cinder import (
    CharacterController,
    Collider,
    CollisionEnter,
    Physics,
    RigidBody,
    Transform,
    TriggerEnter,
    TriggerExit,
)
from tests.plugins.physics.props import CUBE_TRIANGLES, at, block, model_file
from tests.support import diagnostics, faults, run

PLAYGROUND = """
    kind = "scene"
    [entities.ground]
    Transform = { position = [0, -0.5, 0], scale = [60, 1, 60] }
    Collider.events = true
    [entities.crate]
    Transform.position = [0, 0.5, 9]
    RigidBody.sleeping = true
    Collider.shape = "box"
    [entities.zone]
    Transform = { position = [0, 1, 9], scale = 3 }
    Collider.trigger = true
    [entities.lift]
    Transform = { position = [9, 1, 0], scale = [4, 0.2, 4] }
    RigidBody = { type = "kinematic", velocity = [1, 0.5, 0], angular_velocity = [0, 20, 0] }
    Collider.shape = "box"
    [entities.rider]
    Transform.position = [10, 1.2, 0]
    CharacterController.move = [0.2, 0, 0]
    [entities.jumper]
    Transform.position = [-9, 0, 0]
    CharacterController = { move = [0, 0, 2], jump = 7, events = true }
    [entities.bob]
    Transform.position = [2, 5, -9]
    RigidBody.damping = 0.1
    Collider.shape = "sphere"
    Joint = { type = "hinge", anchor = [-2, 0, 0], axis = [0, 0, 1] }
    [entities.bead]
    Transform.position = [-5, 9, -9]
    RigidBody.mass = 2
    Joint = { type = "slider", axis = [1, 0.2, 0], other = "ground" }
"""
PILE = """
    [entities.pile]
    repeat = 40
    Transform = { position = "vec3(random(), 1 + i, random())", rotation = "vec3(i * 20, i * 7, 0)" }
    RigidBody.mass = 1
    Collider.shape = "box"
"""


def test_save_loads_to_the_same_state_and_carries_on_without_repeating_events(start, write):
    played = run(start(write("scene.toml", PLAYGROUND), render=False), 40)
    assert len(played.get(Physics).touching(played.world.entity("zone"))) == 1
    played.save("save.toml")
    loaded = start("save.toml", render=False)
    assert loaded.stats()["state_hash"] == played.stats()["state_hash"]
    assert (run(loaded).events.read(TriggerEnter), loaded.events.read(CollisionEnter)) == ([], [])
    played.run(61)
    loaded.run(60)
    for name in ("crate", "lift", "rider", "jumper", "bob", "bead"):
        assert at(loaded.world.entity(name)) == pytest.approx(at(played.world.entity(name)), abs=2e-3), name
    assert loaded.world.entity("crate")[RigidBody].sleeping
    loaded.world.despawn(loaded.world.entity("crate"))
    assert len(run(loaded).events.read(TriggerExit)) == 1


def test_frozen_save_carries_on(start):
    """The fixture is the playground after 40 ticks, as first released. Never write it again."""
    app = run(start(Path(__file__).with_name("fixtures") / "save1.toml", render=False))
    assert (app.events.read(TriggerEnter), app.events.read(CollisionEnter)) == ([], [])
    crate, lift, rider, jumper, bob = map(run(app, 19).world.entity, ("crate", "lift", "rider", "jumper", "bob"))
    assert crate[RigidBody].sleeping and rider[CharacterController].ground == lift
    assert [*at(lift), *at(jumper)] == pytest.approx([10, 1.5, 0, -9, 7 - 9.81 / 2, 2], abs=1e-3)
    assert np.linalg.norm(at(bob) - (0, 5, -9)) == pytest.approx(2, abs=0.03)


def test_another_process_reaches_the_same_state(start, write, backend):
    scene = write("scene.toml", PLAYGROUND + PILE)
    chosen = {"subsystems.physics.backend": backend}
    code = f"import cinder; app = cinder.App('scene.toml', render=False, overrides={chosen})"
    code += "; app.run(150); print(app.stats()['state_hash'])"
    own = run(start(scene, render=False), 150).stats()["state_hash"]
    other = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (other.stdout.strip(), other.stderr) == (own, "")


def test_queries_do_not_change_a_run(start, write):
    asked, quiet = (start(write("scene.toml", PLAYGROUND + PILE), render=False) for _ in range(2))
    for _ in range(90):
        assert run(asked).get(Physics).overlap("box", (0, 0, 0), size=4)
    assert asked.stats()["state_hash"] == run(quiet, 90).stats()["state_hash"]


def test_system_can_query_and_push_between_its_own_writes(start, write):
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"')
    system = 'run = "logic:hover"\nstage = "fixed_update"\nquery = "mut Transform, with RigidBody"'
    write("schedule.toml", f'kind = "schedule"\nextends = "cinder:schedule"\n[systems.hover]\n{system}')
    code = """
        def hover(ctx, transform):
            heights = ctx.physics.raycast_many(transform.position, (0, -1, 0)).distances
            transform.position[:, 0] += 0.01
            ctx.physics.add_force(ctx.entities, (9.81 + 20 * (2 - heights))[:, None] * (0, 1, 0))
    """
    write("logic.py", code)
    app = start(render=False, project="cinder.toml")
    block(app, (0, -0.5, 0), (9, 1, 9))
    drone = app.world.spawn(Transform(position=(0, 1, 0)), Collider(), RigidBody(damping=8))
    assert run(app, 150) and at(drone) == pytest.approx((1.5, 2, 0), abs=0.01)


@pytest.mark.parametrize(
    ("lines", "code", "message"),
    [
        ('Collider.layer = "playr"', "E202", "did you mean `player`"),
        ('CharacterController.layer = "water"', "E202", "declare it in `subsystems.physics.layers`"),
        ('Collider.shape = "mesh"', "E106", "needs a `Model`"),
        ('Collider.shape = "heightfield"', "E106", "needs a grey image"),
        ('Collider = { shape = "hull", source = "grey.png" }', "E106", "needs a `Model`"),
        ('Collider = { shape = "heightfield", source = "grey.png" }\nRigidBody = {}', "E106", "dynamic"),
        ('Collider = { shape = "heightfield", source = "wide.png" }', "E205", "2 to 1,025 a side"),
        ('Collider = { shape = "heightfield", source = "gray.png" }', "E201", "did you mean `grey.png`"),
        ('Collider = { shape = "heightfield", source = "torn.png" }', "E205", "torn.png"),
        ('Collider.shape = "mesh"\nModel.source = "sliver.gltf"', "E205", "no triangles"),
        ('Collider.source = "cube.gltf"', "E106", "means nothing for a box"),
        ("RigidBody.mass = 2\nCharacterController = {}", "E106", "its own body"),
        ("CharacterController.height = 0.5", "E104", "twice the radius"),
        ("Joint.axis = [0, 0, 0]", "E104", "no direction"),
    ],
)
def test_fault_in_a_scene_is_located(write, tmp_path, lines, code, message):
    write("cinder.toml", 'kind = "project"\nsubsystems.physics.layers.player = {}')
    write("scene.toml", f'kind = "scene"\n[entities.thing]\n{lines}')
    PIL.Image.new("L", (4, 4)).save("grey.png")
    PIL.Image.new("L", (1026, 4)).save("wide.png")
    write("torn.png", (tmp_path / "grey.png").read_bytes()[:45])
    model_file(tmp_path / "cube.gltf", CUBE_TRIANGLES)
    model_file(tmp_path / "sliver.gltf", np.zeros((3, 3)))
    fault = diagnostics()[-1]
    assert (fault.location.line, str(fault.code)) == (3, code) and message in str(fault)


def test_faults_in_the_layer_table_are_located(write):
    many = "".join(f"layer{number} = {{}}\n" for number in range(27))
    write("cinder.toml", f'kind = "project"\n[subsystems.physics.layers]\nfog.ignores = ["default", "fgo"]\n{many}')
    assert sorted(faults()) == ["cinder.toml:3 E202", "cinder.toml:30 E004"]


def test_last_of_the_most_layers_works(start):
    layers = {f"layer{number}": {} for number in range(27)}
    app = start(render=False, overrides={"subsystems.physics.layers": layers})
    ground = block(app, (0, -0.5, 0), layer="layer26")
    box = app.world.spawn(Transform(position=(0, 0.6, 0)), Collider(layer="layer26"), RigidBody())
    assert run(app, 30) and at(box)[1] == pytest.approx(0.5, abs=0.01)
    assert app.get(Physics).raycast((0, -3, 0), (0, 1, 0), layers="layer26").entity == ground


@pytest.mark.parametrize("shape", ["box", "sphere", "capsule", "cylinder", "hull", "mesh", "heightfield", "character"])
def test_debug_lines_span_the_collider(start, tmp_path, shape):
    app = start(render=False, overrides={"subsystems.physics.debug_draw": True})
    PIL.Image.fromarray(np.array([[0, 255], [0, 0]], np.uint8)).save(tmp_path / "hill.png")
    sources = dict.fromkeys(("hull", "mesh"), model_file(tmp_path / "cube.gltf", CUBE_TRIANGLES))
    source = (sources | {"heightfield": tmp_path / "hill.png"}).get(shape, "")
    solid = CharacterController(radius=1, height=3, gravity_scale=0) if shape == "character" else None
    app.world.spawn(Transform(position=(5, 0, 0), scale=2), solid or Collider(shape=shape, source=source))
    low, high = {"capsule": (-2, 2), "heightfield": (0, 2), "character": (0, 3)}.get(shape, (-1, 1))
    points = run(app).draw.vertices()[:, :3]
    assert [*points.min(axis=0), *points.max(axis=0)] == pytest.approx([4, low, -1, 6, high, 1], abs=0.01)
    app.get(Physics).debug_draw = False
    assert len(run(app).draw.vertices()) == 0
