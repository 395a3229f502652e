"""A small game for the editor's tests, and a way to compare worlds."""

import difflib

import numpy as np

from cinder.ecs import fields
from cinder.scene.save import saved_entities, saved_resources
from tests import gltf_builder

LOGIC = """
from cinder import Component, Game, Resource, Transform, fields
from cinder.ecs.fields import Weights

class Guard(Component):
    '''Watches another entity.'''
    target = fields.Entity()
    patience = fields.Float(5.0, min=0.01, max=60, doc="Seconds before it gives up.")
    lives = fields.Int(3, min=0)
    awake = fields.Bool()
    gait = fields.Enum(["walk", "run"])
    motto = fields.String()
    tint = fields.Color()
    post = fields.Vec2()
    facing = fields.Quat()
    notes = fields.Asset()
    moods = Weights(4)

class Falling(Component):
    pass

class Score(Resource):
    total = fields.Int()
    best = fields.Entity()

def fall(ctx, transform):
    transform.position[:, 1] -= 1

def begin(ctx):
    ctx.world.spawn(Transform(position=(ctx.random.random(), 0, 0)), name="visitor")

class Rules(Game):
    def start(self, app):
        self.first = app.world.entity_at(1)

    def update(self, app, dt):
        assert self.first is None or self.first.id
"""
SCHEDULE = """
kind = "schedule"
extends = "cinder:schedule"
systems.begin = { run = "logic:begin", stage = "startup", access = "mut World" }
systems.fall = { run = "logic:fall", stage = "fixed_update", query = "mut Transform, with Falling" }
"""
PROJECT = 'kind = "project"\ncode = "logic"\ngame = "logic:Rules"\nschedule = "schedule.toml"\n'
LAMP = """
kind = "scene"
[entities]
pole = { Transform.scale = 2, Mesh.shape = "cylinder", Guard = { target = "bulb", patience = 2 } }
bulb = { parent = "pole", Transform = { position = [0, 1, 0], look_at = [1, 1, 1] }, PointLight.intensity = 8 }
moth = { parent = "bulb", Transform = {}, Guard = { target = "pole", notes = "lamp.toml" } }
"""
BASE = """
kind = "scene"
[entities]
ground = { Transform.scale = [9, 1, 9], Mesh.shape = "plane", Guard.notes = "lamp.toml" }
beacon = { prefab = "lamp.toml", parent = "ground" }
"""
YARD = {
    "toml": """\
# A yard.
kind = "scene"
extends = "parts/base.toml"

[resources]
Score = { total = 10, best = "watchman" }

[entities.camera]
Transform = { position = [0, 4, 9], look_at = [0, 0, 0] }   # sees it all
Camera.fov = 50

[entities.fence]
Transform.position = [0, 0, -3]

[entities.posts]
repeat = 3
parent = "fence"
Transform = { position = ["i * 2", 0.5, "random(0, 1)"], scale = [0.1, 1, 0.1] }
Mesh.shape = "cube"

# He never sleeps.
[entities.watchman]
Transform.position = [1.0, 5.0, 0.0]
Guard.target = "posts[1]"
Guard.patience = 2.5  # seconds
Guard.tint = "#ff8000"
Falling = {}

[entities.lamps]
prefab = "parts/lamp.toml"
repeat = 2
Transform.position = "vec3(i * 5, 0, 0)"

[entities."lamps/bulb"]
Guard.target = "fence"

[entities.arm]
Transform = {}
Model.source = "arm.gltf"

[entities.sword]
parent = "arm/tip"
Transform.position = [0, 1, 0]
""",
    "yaml": """\
# A yard.
kind: scene
extends: parts/base.toml
entities:
  fence: &placed
    Transform:
      position: [0, 0, -3]   # sees it all
  gate: *placed
  posts: {repeat: 3, parent: fence, Transform: {position: "vec3(i, 0, 0)"}}

  # He never sleeps.
  watchman:
    <<: *placed
    Guard:
      target: posts[1]
      patience: 2.5  # seconds
  lamps:
    prefab: parts/lamp.toml
    repeat: 2
    Transform:
      scale:
        - 1
        - 2
        - 3
  arm:
    Model: {source: arm.gltf}
""",
}


def write_game(write, suffix="toml", project=""):
    for name, text in {"logic.py": LOGIC, "schedule.toml": SCHEDULE, "cinder.toml": PROJECT + project}.items():
        write(name, text)
    write("parts/lamp.toml", LAMP), write("parts/base.toml", BASE)
    scene = write(f"yard.{suffix}", YARD[suffix])
    gltf_builder.tentacle(scene.with_name("arm.gltf"))
    return scene


def described(world):
    """Every entity by name, with its parent and its fields, and the game's resources under ""."""

    def name_of(id):
        return world.names.of(id) if world.directory.alive(np.array([id]))[0] else None

    def values(columns, row):
        return {
            f"{kind.__name__}.{name}": name_of(int(v)) if isinstance(kind._fields[name], fields.Entity) else v
            for kind, given in columns.items()
            for name, v in ((name, column[row : row + 1].tolist()[0]) for name, column in given.items())
        } | dict.fromkeys(kind.__name__ for kind in columns)

    found = {"": values({k: v for k, v in saved_resources(world).items() if k.__name__ == "Score"}, 0)}
    for ids, columns in saved_entities(world):
        for row, id in enumerate(ids.tolist()):
            parent = world.entity(id).parent
            found[name_of(id)] = values(columns, row) | {"parent": parent and parent.name}
    return found


def changed_lines(before, after):
    lines = difflib.ndiff(before.splitlines(), after.splitlines())
    return [line for line in lines if line[0] in "+-"]
