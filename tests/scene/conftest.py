import textwrap

import pytest

CODE = """
from cinder import Component, Resource, fields

class Health(Component):
    current = fields.Int(100)
    maximum = fields.Int(100)

class Mover(Component):
    max_speed = fields.Float(1.0)
    heading = fields.Vec3()
    gait = fields.Enum(["walk", "run"])
    label = fields.String()
    resting = fields.Bool()

class Link(Component):
    to = fields.Entity()

class Score(Resource):
    total = fields.Int()
    best = fields.Entity()
"""


@pytest.fixture
def game(write):
    """Writes a project with a few components. Call it again to add migrations, each given as its steps."""

    def game(*migrations, code="", keys=""):
        write("logic.py", CODE + textwrap.dedent(code))
        write(
            "cinder.toml", f'kind = "project"\ncode = ["logic"]\n{keys}\n' + 'migrations = "steps"' * bool(migrations)
        )
        for version, steps in enumerate(migrations, 1):
            write(f"steps/{version}.toml", f'kind = "migration"\nversion = {version}\nsteps = [{steps}]')

    game()
    return game


@pytest.fixture
def scene(write):
    def scene(name, entities, keys=""):
        return write(name, f'kind = "scene"\n{keys}\n[entities]\n{textwrap.dedent(entities).strip()}\n')

    return scene


@pytest.fixture
def play(start):
    return lambda path=None, **options: start(path, render=False, **options)


@pytest.fixture
def read():
    """`read(app, "crate.Health.current")`."""

    def read(app, path):
        *name, kind, field = path.split(".")
        kind = app.world.registry.get(kind)
        value = getattr(app.world.entity(".".join(name))[kind] if name else app.world.resource(kind), field)
        return value.tolist() if hasattr(value, "tolist") else getattr(value, "name", value)

    return read
