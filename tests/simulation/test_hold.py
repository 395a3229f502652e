import pytest

import cinder
from cinder.core.clock import ManualClock
from cinder.core.errors import GameError
from cinder.core.hold import Hold

LOGIC = """
from cinder import Game, Resource, Subsystem, fields

class Seen(Resource):
    calls = fields.Int()
    jumps = fields.Int()
    fail = fields.Bool()

def count(ctx):
    seen = ctx.world.resource(Seen)
    seen.calls += 1
    assert not seen.fail

def jump(ctx):
    ctx.world.resource(Seen).jumps += ctx.input.pressed("jump")

class Counting(Game):
    def update(self, app, dt):
        app.world.resource(Seen).calls += 1
"""
SCHEDULE = """
kind = "schedule"
extends = "cinder:schedule"
systems.tick = { run = "logic:count", stage = "fixed_update", access = "mut World" }
systems.jump = { run = "logic:jump", stage = "post_physics", access = "mut World" }
systems.frame = { run = "logic:count", access = "mut World" }
"""
PROJECT = 'kind = "project"\ncode = "logic"\ngame = "logic:Counting"\nschedule = "schedule.toml"\ninput = "input.toml"'


@pytest.fixture
def game(write, start):
    write("logic.py", LOGIC)
    write("schedule.toml", SCHEDULE)
    write("input.toml", 'kind = "input"\n[contexts.game]\njump = "key.space"')
    write("cinder.toml", PROJECT)
    scene = write("scene.toml", 'kind = "scene"\nentities.box.Transform = {}')

    def game(**options):
        app = start(scene, render=False, audio=False, **options)
        return app, app.get(Hold), app.world.resource(app.simulation.project.registry.get("Seen"))

    return game


def test_held_frames_run_none_of_the_games_code_but_propagate(game):
    app, hold, seen = game()
    hold.reasons.add("test")
    box = app.world.entity("box")
    box[cinder.Transform].position = (1, 2, 3)
    app.run(3)
    assert (app.frames, app.ticks, seen.calls) == (3, 0, 0)
    assert app.world.transforms.shown.values[box.id & 0xFFFFFFFF][:, 3].tolist() == [1, 2, 3]


def test_step_is_one_tick_and_no_ticks_are_owed_after_a_hold(game):
    app, hold, seen = game(clock=(clock := ManualClock()))
    hold.reasons.add("test")
    hold.step()
    for _ in range(3):
        clock.advance(0.1)
        app.run(1)
    assert (app.ticks, seen.calls) == (1, 3)
    hold.reasons.clear()
    clock.advance(1 / 60)
    app.run(1)
    assert app.ticks == 2


def test_frames_go_on_under_a_hold_after_a_system_raised(game):
    app, hold, seen = game()
    seen.fail = True
    with pytest.raises(GameError):
        app.run(1)
    hold.reasons.add("test")
    app.run(2)
    seen.fail = False
    hold.reasons.clear()
    app.run(2)
    assert app.ticks == 2
