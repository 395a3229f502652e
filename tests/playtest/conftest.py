import pytest

LOGIC = """
import gc
import os
import time
from pathlib import Path

from cinder import Resource, Transform, World, fields

FRAMES = []  # a global variable, which no run may leave to the next

class Tally(Resource):
    luck = fields.Int()
    frames = fields.Int()
    jumps = fields.Int()
    saves = fields.Int()
    worlds = fields.Int()

def begin(ctx):
    luck = ctx.world.resource(Tally).luck = int(ctx.random.integers(4))
    if ctx.settings["counts"]:
        ctx.world.resource(Tally).worlds = sum(type(each) is World for each in gc.get_objects())
    if luck == ctx.settings["cannot_start"]:
        raise ValueError("no level")

def walk(ctx):
    tally, (x, y) = ctx.world.resource(Tally), ctx.input.value("move")
    ctx.world.entity("player")[Transform].position += (6 * x * ctx.dt, 0, -6 * y * ctx.dt)
    FRAMES.append(0)
    tally.frames = len(FRAMES)
    tally.jumps += ctx.input.just_pressed("jump")
    tally.saves += ctx.input.just_pressed("save")
    if ctx.input.just_pressed("quit"):
        ctx.quit()
    if ctx.tick == 5 and tally.luck == ctx.settings["aborts"]:
        os.abort()
    if ctx.tick == 5 and ctx.settings["naps"]:
        time.sleep(float(Path(__file__).with_name("nap.txt").read_text()))
"""


@pytest.fixture
def hunt(write):
    """Writes a small game, and returns what writes its playtest. `luck` is 0 to 3, by the seed."""
    write("game/logic.py", LOGIC)
    write("game/nap.txt", "0.4")
    write(
        "game/cinder.toml",
        """
        kind = "project"
        code = "logic"
        schedule = "schedule.toml"
        input = "input.toml"
        settings = { cannot_start = -1, aborts = -1, naps = false, counts = false }
        pipeline = "cinder:flat"
        subsystems.gpu.enabled = false
        """,
    )
    write(
        "game/schedule.toml",
        """
        kind = "schedule"
        extends = "cinder:schedule"
        systems.begin = { run = "logic:begin", stage = "startup", access = "mut World" }
        systems.walk = { run = "logic:walk", stage = "fixed_update", access = "mut World" }
        """,
    )
    write(
        "game/input.toml",
        """
        kind = "input"
        inactive = "boat"
        contexts.boat.row = "key.r"
        [contexts.all]
        move = ["dpad(key.w, key.a, key.s, key.d)", "pad.left_stick"]
        look = ["mouse.delta"]
        aim = ["mouse.position"]
        jump = ["key.space", "pad.left_trigger"]
        save = ["key.ctrl + key.f5"]
        quit = ["key.q"]
        """,
    )
    write("game/level.toml", 'kind = "scene"\nentities.player.Transform = {}')

    def hunt(*steps, more=""):
        listed = "".join(f"  {{ {step} }},\n" for step in steps)
        write("game/hunt.toml", f'kind = "playtest"\nscene = "level.toml"\nsteps = [\n{listed}]\n{more}')

    return hunt
