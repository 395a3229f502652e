import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from cinder.gfx.subsystem import Gpu
from cinder.render.rendering import Rendering
from tests.support import faults, only_fault

LOGIC = """
from cinder import Camera, Component, Resource, Transform, WorldTransform, fields

class Walker(Component):
    speed = fields.Float(6.0)
    share = fields.Float(0.1)
    friend = fields.Entity()

class Gem(Component):
    pass

class Tally(Resource):
    jumps = fields.Int()
    gems = fields.Int()
    looked = fields.Float()

def walk(ctx):
    player, tally, camera = ctx.world.single(Walker), ctx.world.resource(Tally), ctx.world.single(Camera)
    right = camera[WorldTransform].matrix[:3, 0]
    x, y = ctx.input.value("move")
    player[Transform].position += (x * right + y * right[::-1] * (1, 0, -1)) * player[Walker].speed * ctx.dt
    ctx.world.entity("arm")[Transform].rotation = (0, ctx.time * ctx.settings["orbit"], 0)
    tally.jumps += ctx.input.just_pressed("jump")
    tally.looked += ctx.input.value("look")[0]
    for n in range(2):
        if ctx.world.names.find(f"gems[{n}]"):
            gem = ctx.world.entity(f"gems[{n}]")
            if abs(gem[Transform].position - player[Transform].position).max() < 0.8:
                ctx.world.despawn(gem)
                tally.gems += 1

def menu(ctx):
    pressed = ctx.input.just_pressed
    if pressed("pause"):
        ctx.state = "playing" if ctx.paused else "paused"
    if pressed("save"):
        ctx.saves.write("slot")
        ctx.settings["volume"] = 0.25
        ctx.input.rebind("move", "dpad(key.i, key.j, key.k, key.l)")
        ctx.input.save_bindings()
    if pressed("load"):
        ctx.saves.load("slot")
    if pressed("quit"):
        ctx.quit()
    if pressed("crash"):
        1 / 0
"""


@pytest.fixture
def playtest(write, cli):
    """Writes a small game. Each step is a line, and the first is line 4."""
    write("logic.py", LOGIC)
    write(
        "cinder.toml",
        """
        kind = "project"
        code = "logic"
        schedule = "schedule.toml"
        input = "input.toml"
        pipeline = "cinder:fast"
        persistent = "volume"
        settings = { orbit = 0, volume = 1.0 }
        states = { playing = {}, paused = { pause = true } }
        """,
    )
    write(
        "schedule.toml",
        """
        kind = "schedule"
        extends = "cinder:schedule"
        systems.walk = { run = "logic:walk", stage = "fixed_update", access = "mut World" }
        systems.menu = { run = "logic:menu" }
        """,
    )
    write(
        "input.toml",
        """
        kind = "input"
        [contexts.all]
        move = ["dpad(key.w, key.a, key.s, key.d)", "pad.left_stick | deadzone(0.2) | scale(1, -1)"]
        look = ["mouse.delta"]
        jump = ["key.space"]
        pause = ["key.p"]
        save = ["key.ctrl + key.f5"]
        load = ["key.f9"]
        quit = ["key.q"]
        crash = ["key.c"]
        """,
    )
    write(
        "level.toml",
        """
        kind = "scene"
        [entities]
        arm = { Transform = {} }
        camera = { parent = "arm", Transform = { position = [0, 2, 4], look_at = [0, 0, 0] }, Camera = {} }
        player = { Transform = {}, Walker.friend = "arm", Mesh = {}, Material = {base_color = [1, 0, 0], unlit = true} }
        gems = { repeat = 2, Gem = {}, Transform.position = "vec3(5, 0, 7 * i - 3)" }
        "far post" = { Transform.position = [-4, 0, 9] }
        """,
    )

    def playtest(*steps, more="", arguments=(), run=True):
        listed = "".join(f"  {{ {step} }},\n" for step in steps)
        write(
            "run.toml",
            f'kind = "playtest"\nscene = "level.toml"\nsteps = [\n{listed}]\nwidth = 48\nheight = 32\n{more}',
        )
        return cli("playtest", *arguments) if run else None

    return playtest


@pytest.fixture
def no_gpu(monkeypatch):
    """Counts the times that the GPU is asked for, and refuses."""
    from cinder import GpuError

    asked = []

    def refuse(self, context):
        asked.append(self)
        raise GpuError("there is no GPU")

    monkeypatch.setattr(Gpu, "init", refuse)
    return asked


def passes(result):
    assert result.status == 0, result.out + result.err
    return result


def test_held_key_moves_for_its_step_only_and_no_gpu_is_opened(playtest, no_gpu):
    steps = 'hold = ["key.w"], ticks = 60', "ticks = 30", 'expect = "abs(player.Transform.position.z + 6) < 1e-4"'
    assert "90 ticks" in passes(playtest(*steps)).out
    assert no_gpu == []


def test_each_press_is_one_edge_and_holds_in_a_row_are_one(playtest):
    press, hold = 'press = "key.space"', 'hold = "key.space", ticks = 2'
    passes(
        playtest(press, press, 'expect = "Tally.jumps == 2"', hold, hold, 'expect = "Tally.jumps == 3 and tick == 6"')
    )


def test_held_mouse_movement_repeats_every_tick(playtest):
    passes(playtest("hold = { mouse.delta = [3, 0] }, ticks = 4", 'ticks = 2, expect = "Tally.looked == 12"'))


def test_until_stops_at_the_first_true_tick(playtest):
    passes(playtest('hold = "key.d", until = "player.Transform.position.x > 0.95", expect = "tick == 10"'))


def test_expressions_read_every_kind_of_value(playtest):
    checks = [
        "player.Walker.share == 0.1 and player.Walker.friend == 'arm' and player.Material.unlit",
        "gems[1].Transform.position == vec3(5, 0, 4) and gems[0].Transform.position[2] == -3",
        "count(Gem) == 2 and exists(gems[1]) and not exists(gems[2]) and exists('far post')",
        "entity('far post').WorldTransform.position.z/player.Walker.speed == 1.5",
        "settings.volume == 0.5 and state == 'playing' and not paused and 'a.B.c' != ''",
    ]
    passes(playtest(f"expect = {json.dumps(checks)}", more="settings.volume = 0.5"))


@pytest.mark.parametrize("device", ["stick", "buttons"])
def test_steering_follows_a_route_while_the_camera_orbits(playtest, device):
    """The route is 5.8 + 7 + 10.3 + 12.4 m, which takes 355 ticks at 6 m/s."""
    route = 'go_to = ["gems[0]", "gems[1]", "far post", [1, 0, -2.4]], radius = 0.2'
    check = 'expect = "Tally.gems == 2 and distance(player.Transform.position, [1, 0, -2.4]) <= 0.2 and tick < 370"'
    passes(playtest(route, check, more=f'settings.orbit = 140\nsteering.device = "{device}"'))


def test_steering_with_ticks_lasts_that_long_whether_it_arrives_or_not(playtest):
    passes(
        playtest(
            'go_to = [2, 0, 0], ticks = 5, expect = "tick == 5 and 0 < player.Transform.position.x < 1"',
            'go_to = [2, 0, 0], ticks = 85, expect = "tick == 90 and player.Transform.position.x > 1.49"',
        )
    )


def test_steering_stays_by_its_target_until_the_condition(playtest):
    passes(
        playtest('go_to = [2, 0, 0], until = "tick == 90", expect = "abs(player.Transform.position.x - 1.55) < 0.06"')
    )


def test_steps_go_on_through_a_pause(playtest):
    pause = 'press = "key.p"'
    passes(playtest(pause, 'ticks = 20, expect = "paused and tick == 1"', pause, 'ticks = 3, expect = "tick == 4"'))


def test_restart_keeps_saves_settings_and_bindings_and_leaves_the_user_alone(playtest, config_folder):
    steps = [
        'go_to = "gems[0]"',
        'press = ["key.ctrl", "key.f5"]',
        'press = "key.q", expect = "quitting"',
        'restart = true, expect = "Tally.gems == 0 and settings.volume == 0.25"',
        'press = "key.f9", expect = "Tally.gems == 1"',
        'hold = "key.d", ticks = 30, expect = "player.Transform.position.x < 5"',
        'go_to = "gems[1]", expect = "Tally.gems == 2"',
    ]
    passes(playtest(*steps))
    assert not config_folder.exists()


def test_failure_gives_line_values_screenshot_and_a_recording_that_replays(playtest, cli):
    save, load = 'press = ["key.ctrl", "key.f5"]', 'restart = true, press = "key.f9"'
    check = 'expect = "player.Transform.position.x > Tally.gems + 3"'
    result = playtest('hold = "key.d", ticks = 5', save, load, 'hold = "key.l", ticks = 5', check)
    assert result.status == 1 and "run.toml:8:" in result.out and "0 passed, 1 failed" in result.out
    assert "player.Transform.position = [1, 0, 0]" in result.out and "Tally.gems = 0" in result.out
    red = np.asarray(Image.open("playtest-results/run/failure.png"))[..., 0] > 150
    assert red[:, 28:].sum() > 20 and not red[:, :24].any()
    command = shlex.split(result.out.partition("recording: cinder")[2].splitlines()[0])
    assert cli(*command, "--no-render", "--save", "end.toml").status == 0
    assert "position = [1.0" in Path("end.toml").read_text()


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ('until = "Tally.jumps > 0", within = 7', "was not true within 7 ticks"),
        ('go_to = "gems[1]", within = 5', "`player` did not reach `gems[1]` within 5 ticks"),
        ('go_to = "gems[5]"', "no entity is called `gems[5]`"),
        ('expect = "arm.Walker.speed > 0"', "entity `arm` has no Walker"),
        ('hold = "key.a", ticks = 50, always = "player.Transform.position.x > -0.25"', "at frame 3,"),
        ('press = "key.q", ticks = 2', "the game has quit"),
        ('press = "key.c"', "system `menu` raised ZeroDivisionError"),
    ],
)
def test_failing_step_says_why_even_with_no_gpu(playtest, no_gpu, step, said):
    result = playtest(step)
    assert result.status == 1 and "run.toml:4:" in result.out and said in result.out
    assert "no screenshot: there is no GPU" in result.out and "recording: cinder play" in result.out


def test_compare_needs_a_reference_then_catches_a_change(playtest):
    steps = ['hold = "key.d", ticks = 3, compare = "golden/a.png"', "ticks = 2", 'screenshot = "shots/b.png"']
    passes(playtest(*steps, arguments=["--update"]))
    assert Image.open("playtest-results/run/shots/b.png").size == Image.open("golden/a.png").size == (48, 32)
    passes(playtest(*steps))
    result = playtest('hold = "key.a", ticks = 10', 'compare = "golden/a.png"')
    assert result.status == 1 and "of the frame differs from golden/a.png" in result.out
    assert Path("playtest-results/run/difference.png").is_file()


def test_junit_tells_passes_failures_and_errors_apart(playtest, write, no_gpu):
    write("more/fails.yaml", "kind: playtest\nname: <é>\nscene: ../level.toml\nsteps:\n- expect: tick > 5\n")
    write("more/faulty.toml", 'kind = "playtest"\nscene = "../level.toml"\nsteps = [{ press = "key.nope" }]\n')
    write("more/torn.toml", 'kind = "playtest"\nsteps = [{')
    assert playtest("ticks = 1", arguments=["--junit", "out/junit.xml"]).status == 1
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "2"]
    assert "tick = 0" in suite.find("testcase[@name='<é>'][@line='5']/failure").text


def test_finding_no_playtest_is_a_failure(write, cli):
    write("scene.toml", 'kind = "scene"')
    assert [cli("playtest", path).status for path in (".", "scene.toml", "absent")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("step", "code", "said"),
    [
        ('hold = ["key.w", "key.spcae"]', "E501", "key.space"),
        ('press = "jump"', "E501", "controls, not actions"),
        ('hold = "pad.left_stick"', "E103", "[0, 1]"),
        ('expect = "plyer.Transform.position.x > 0"', "E202", "`player`"),
        ('expect = "player.Transfrom.position.x > 0"', "E301", "`Transform`"),
        ('expect = "Tally.jumsp > 0"', "E302", "`jumps`"),
        ('expect = "Tally.jumps"', "E204", "not true or false"),
        ('expect = "Tally.jumps Tally.gems"', "E204", "`Tally.gems`"),
        ('expect = "settings.volum > 0"', "E204", "settings.volume"),
        ('go_to = ["gems[0]", "gmes[1]"]', "E202", "`gems`"),
        ("go_to = [1, 2]", "E103", "3 numbers"),
        ("within = 3", "E106", "needs `until`"),
        ('ticks = 3, until = "paused"', "E106", "`within`"),
        ('screenshot = "../a.png"', "E103", "artifacts"),
        ('restart = "levl.toml"', "E201", "level.toml"),
        ("tick = 3", "E101", "`ticks`"),
        ("", "E102", "empty"),
    ],
)
def test_validate_locates_a_faulty_step(playtest, step, code, said, monkeypatch):
    monkeypatch.delitem(sys.modules, __name__)  # any name that an imported module holds could be an entity's
    playtest("ticks = 1", step, run=False)
    fault = only_fault()
    assert (fault.location.line, str(fault.code)) == (5, code) and said in fault.message + fault.hint


def test_validate_checks_steering_and_settings(playtest):
    playtest('go_to = "gems[0]"', more='steering.action = "jump"\nsettings.volume = "loud"', run=False)
    assert faults() == ["run.toml:8 E202", "run.toml:9 E103"]


def test_menus_are_clicked_read_and_drawn(playtest, write):
    write("cinder.toml", Path("cinder.toml").read_text() + 'ui = "ui.toml"')
    write(
        "ui.toml",
        """
        kind = "ui"
        size = [480, 320]
        values.clicks = 0
        [elements]
        gems = { type = "text", anchor = "top_left", text = "Gems {Tally.gems}" }
        box = { type = "menu", when = "paused", backdrop = "#00ff00" }
        resume = { type = "button", parent = "box", text = "Go", set = { state = "playing", ui.clicks = 1 } }
        """,
    )
    steps = [
        """press = "key.p", expect = "menu == 'box' and focus == 'resume' and text(gems) == 'Gems 0'" """,
        'screenshot = "menu.png"',
        'click = "resume", expect = "not paused and ui.clicks == 1 and not visible(box)"',
    ]
    passes(playtest(*steps))
    assert (np.asarray(Image.open("playtest-results/run/menu.png"))[..., 1] > 240).any()
    assert "`resume` is not shown" in playtest('click = "resume"').out
    playtest('click = "resmue"', 'expect = "visible(bax)"', run=False)
    assert faults() == ["run.toml:4 E202", "run.toml:5 E202"]


def test_only_the_last_ticks_before_a_picture_are_drawn(playtest, monkeypatch):
    draw, times = Rendering.draw, []
    monkeypatch.setattr(
        Rendering,
        "draw",
        lambda self, time, *rest, **more: (times.append(round(time * 60)), draw(self, time, *rest, **more)),
    )
    passes(playtest("ticks = 5", 'ticks = 40, screenshot = "a.png"', "ticks = 30"))
    assert times == [40, 41, 42, 43, 44, 45]
