import sys
import textwrap

import pytest

LOGIC = """
import cinder
from cinder import Component, Event, Resource, Transform, fields

class Enemy(Component):
    name = fields.String()
    hp = fields.Float(10)

class Bar(Component):
    pass

class Score(Resource):
    total = fields.Int()

class Coin(Event):
    worth = fields.Int(1)
    finder = fields.Entity()

def score(ctx):
    ctx.world.resource(Score).total += sum(coin.worth for coin in ctx.events.read(Coin))
"""


@pytest.fixture
def project(write, start):
    """Writes a project into `game`, and returns a function that starts it. `app.logic` is its module."""

    def project(systems="", code="", entities="", keys=""):
        write("game/cinder.toml", f'kind = "project"\ncode = "logic"\nschedule = "schedule.toml"\n{keys}')
        write("game/logic.py", LOGIC + textwrap.dedent(code))
        schedule = f'kind = "schedule"\nextends = "cinder:schedule"\n[systems]\n{textwrap.dedent(systems)}'
        write("game/schedule.toml", schedule)
        write("game/level.toml", f'kind = "scene"\n[entities]\n{textwrap.dedent(entities)}')

        def play(scene="game/level.toml", **options):
            app = start(scene, **{"render": False, "project": "game/cinder.toml", "user_folder": "user"} | options)
            app.logic = sys.modules["logic"]
            return app

        return play

    return project
