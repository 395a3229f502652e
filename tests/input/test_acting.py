# ruff: noqa: E501
"""Controls with no map, bindings that act, and each player's own."""

import pytest

from cinder import InputError, ManualClock, Material, Transform
from tests.support import ROOT, fences, only_fault, run

MAP = """
kind = "input"
contexts.play = { flash = ["key.f", "pad.a"], pause = "key.p", move = "dpad(key.w, key.a, key.s, key.d)" }
"""


@pytest.fixture
def game(write, start):
    def game(on="", starts=True, **options):
        write("input.toml", MAP + on)
        write("s.toml", 'kind = "scene"\nentities.lamp = { Transform = {}, Material = {} }')
        write(
            "cinder.toml",
            'kind = "project"\ninput = "input.toml"\nsettings = { flash = false, n = 0 }\nstates = { playing = {}, paused.pause = true }',
        )
        return start("s.toml", render=False, **options) if starts else None

    return game


def tap(app, control, player=0):
    for value in (1, 0):
        app.input.player(player).inject(control, value), app.step()
    return app


@pytest.mark.parametrize("rate", [20, 60, 300])
def test_one_tick_sees_each_press_of_a_bare_control(start, rate):
    app, seen = start(render=False, clock=(clock := ManualClock())), []
    app.add_system(
        lambda ctx: seen.append((ctx.input.just_pressed("key.shift"), ctx.input.pressed("key.left_shift"))),
        name="a",
        stage="fixed_update",
    )
    app.input.inject("key.left_shift"), app.input.inject("key.left_shift", 0)
    for _ in range(rate):
        clock.advance(1 / rate), app.step()
    assert seen == [(True, True)] + [(False, False)] * 59
    with pytest.raises(InputError, match=r"key\.space"):
        app.input.pressed("key.spce")
    with pytest.raises(InputError, match="no action `jump`"):
        app.input.value("jump")


def test_first_game_of_the_readme_is_ten_lines_and_moves_a_red_cube(monkeypatch):
    import cinder

    def play(app):
        app.input.inject("key.right"), app.step(30)
        cube = app.world.entity("cube")
        x, y, _ = app.view().project(cube[Transform].position).astype(int)
        red, green, blue, _ = app.render()[y, x]
        assert cube[Transform].position == pytest.approx([2, 0, 0]) and red > 150 > 2 * max(green, blue)
        played.append(app)

    code, played, real = (
        next(text for _, name, text in fences(ROOT / "README.md") if name == "first.py"),
        [],
        cinder.App,
    )
    monkeypatch.setattr(real, "run", lambda app, frames=None, run=real.run: run(app, frames) if frames else play(app))
    monkeypatch.setattr(cinder, "App", lambda scene: real(scene, headless=True, width=96, height=54))
    exec(code, {"__name__": "first"})
    assert played and len(code.splitlines()) <= 10


def test_binding_sets_values_once_for_each_press_also_in_a_pause(game):
    app = game("""
        on.flash.set = { settings.flash = "not settings.flash", lamp.Material.base_color = "blue" }
        on.pause = [{ when = "not paused", set.state = "paused" }, { when = "paused", set.state = "playing" }]
        on.move = { released = true, player = 1, set.settings.n = "settings.n + 1" }
    """)
    app.input.inject("key.f"), app.step(5), app.input.inject("key.f", 0)
    assert app.settings["flash"] and app.world.entity("lamp")[Material].base_color.tolist() == [0, 0, 1, 1]
    assert tap(app, "key.p").paused and not tap(app, "key.f").settings["flash"] and not tap(app, "key.p").paused
    assert (tap(app, "key.w").settings["n"], tap(app, "key.w", 1).settings["n"]) == (0, 1)


def test_conditions_read_actions_in_ticks_and_frames(game):
    app, runs = game(), []
    for name, stage, when in (
        ("a", "fixed_update", "input.flash"),
        ("b", "update", "input.move.x < 0 and input.move.pressed"),
    ):
        app.add_system(lambda ctx, name=name: runs.append(name), name=name, stage=stage, when=when)
    run(tap(tap(tap(app, "key.f"), "key.d"), "key.a"), 3)
    assert runs == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("on.flsh.set.settings.n = 1", "unknown action"),
        ("on.flash.set.settings.flash = 3", "true or false"),
        ('on.flash.set.state = "pased"', "cannot be"),
        ('on.flash.set.settings.n = "input.flsh"', "unknown name"),
        ('on.flash.set.lamp.Material.base_color = "redd"', "unknown name"),
        ("on.flash.when = true", "does nothing"),
    ],
)
def test_fault_is_located(game, line, message):
    game(line, starts=False)
    assert message in only_fault().message and only_fault().location.line == 3


def test_players_own_bindings_are_theirs_and_are_saved_recorded_and_restored(game):
    def heard(app, control, player):
        app.input.player(player).inject(control), app.step()
        found = [view.pressed("flash") for view in (app.input, app.input.player(0), app.input.player(1))]
        app.input.player(player).inject(control, 0), app.step()
        return found

    app = game(user_folder="user")
    before, request = app.snapshot(), app.input.player(1).listen("flash", 1)
    assert (
        tap(app, "pad.y", 0)
        and request.waiting
        and tap(app, "pad.x", 1).input.player(1).bindings("flash") == ["key.f", "pad.x"]
    )
    app.input.rebind("pause", "key.o"), app.input.save_bindings(), app.restore(before)
    assert heard(app, "pad.a", 1) == [True, False, True]
    for options in ({"user_folder": "user", "record": "a.replay"}, {"replay": "a.replay"}):
        app = game(**options)
        assert (heard(app, "pad.x", 1), heard(app, "pad.a", 0)) == ([True, False, True], [True, True, False])
        assert heard(app, "pad.a", 1) == heard(app, "pad.x", 0) == [False] * 3
        assert app.input.player(1).bindings("pause") == ["key.o"]
        app.close()
