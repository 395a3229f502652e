import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import cinder
from cinder import GameTimer, Transform
from tests.support import faults, run

FIXTURES = Path(__file__).parent / "fixtures" / "states"
PROJECT = """
kind = "project"
name = "Stately"
code = "logic"
schedule = "schedule.toml"
input = "input.toml"
persistent = ["volume", "title"]
settings = { volume = { music = 1.0, effects = 1.0 }, title = "", cheat = false }
[states]
playing = { input = "game", relative_mouse = true }
paused = { input = "menu", pause = true }
dead = {}
bounce = {}
"""


@pytest.fixture
def game(write, start):
    write("cinder.toml", PROJECT)
    write(
        "logic.py",
        """
        from cinder import Resource, fields

        class Seen(Resource):
            deaths = fields.Int()
            jumps = fields.Int()
            landings = fields.Int()
            looked = fields.Float()

        def note(text):
            return lambda ctx: ctx.events.send(f"{text} {ctx.previous_state}>{ctx.state}")

        entered, left, loaded = note("enter"), note("exit"), note("on_load")

        def die(ctx):
            ctx.world.resource(Seen).deaths += 1

        def revive(ctx):
            ctx.state = "playing"

        def bounce(ctx):
            ctx.state = "dead" if ctx.settings["cheat"] else "playing"

        def rebound(ctx):
            ctx.state = "bounce"

        def act(ctx):
            seen = ctx.world.resource(Seen)
            seen.jumps += ctx.input.just_pressed("jump")
            seen.landings += ctx.input.just_released("jump")
            seen.looked += ctx.input.value("look")[0] * ctx.settings["volume.music"]

        def menu(ctx):
            if ctx.input.just_pressed("pause"):
                ctx.state = "paused"
            if ctx.input.just_pressed("resume"):
                ctx.state = "playing"
            if ctx.input.just_pressed("load"):
                ctx.saves.load("slot")
                ctx.saves.delete("slot")
        """,
    )
    write(
        "schedule.toml",
        """
        kind = "schedule"
        extends = "cinder:schedule"
        [systems]
        entered = { run = "logic:entered", enter = ["playing", "dead", "bounce"] }
        left = { run = "logic:left", exit = "playing" }
        loaded = { run = "logic:loaded", enter = "dead", on_load = true }
        die = { run = "logic:die", enter = "dead", access = "mut Seen" }
        bounce = { run = "logic:bounce", enter = "bounce", access = "mut Seen" }
        rebound = { run = "logic:rebound", enter = "dead", when = "settings.cheat" }
        revive = { run = "logic:revive", stage = "fixed_update", when = "state == 'dead' and state_time >= 0.5" }
        act = { run = "logic:act", stage = "fixed_update", access = "mut Seen" }
        menu = { run = "logic:menu" }
        """,
    )
    write(
        "input.toml",
        """
        kind = "input"
        contexts.game = { pause = ["key.p"] }
        contexts.menu = { resume = ["key.p"] }
        contexts.both = { jump = ["key.space"], look = ["mouse.delta"], load = ["key.l"] }
        """,
    )
    write(
        "level.toml",
        """
        kind = "scene"
        entities.mover = { Transform = {}, GameTimer = { remaining = 1, repeat = 0.25 } }
        """,
    )
    return lambda scene="level.toml", **options: start(scene, render=False, audio=False, **options)


def notes(app):
    return app.events.read(str)


def seen(app):
    return app.world.resource(app.world.registry.get("Seen"))


def timer(app):
    return app.world.entity("mover")[GameTimer]


def tap(app, *controls):
    for value in (1, 0):
        for control in controls:
            app.input.inject(control, value)
    app.run_frame()


# States


def test_exit_runs_before_enter_and_each_once(game):
    app = game()
    assert notes(app) == ["enter >playing"] and faults() == []
    app.state = "dead"
    assert notes(run(app)) == ["exit playing>dead", "enter playing>dead", "on_load playing>dead"]
    app.state = "dead"
    assert notes(run(app)) == [] and seen(app).deaths == 1


def test_state_time_counts_ticks_in_the_state(game):
    app = run(game(), 7)
    app.state = "dead"
    assert run(app, 30).state == "dead" and run(app).state == "playing"


def test_enter_system_may_change_the_state_but_not_for_ever(game):
    app = game()
    app.state = "bounce"
    assert notes(run(app))[-2:] == ["enter playing>bounce", "enter bounce>playing"]
    app.settings["cheat"], app.state = True, "bounce"
    with pytest.raises(cinder.SettingError, match="bounce -> dead -> bounce"):
        app.run_frame()


def test_undeclared_state_is_refused(game):
    with pytest.raises(cinder.SettingError, match="did you mean `paused`"):
        game().state = "pasued"


def test_scene_chooses_its_state(game, write):
    write("grave.toml", 'kind = "scene"\nresources.CurrentState.name = "dead"')
    assert notes(game("grave.toml")) == ["enter >dead", "on_load >dead"]
    app = run(game())
    app.scenes.switch("grave.toml")
    assert seen(run(app)).deaths == 1
    app.scenes.load("level.toml")
    assert run(app).state == "dead"


def test_state_switches_contexts_and_the_pointer(game):
    app = game()
    for paused in (False, True, False):
        assert [app.input.is_enabled(name) for name in ("game", "menu", "both")] == [not paused, paused, True]
        assert app.paused == paused != app.input.relative_mouse
        tap(app, "key.p")


def test_validate_checks_the_names_of_states(game, write):
    write(
        "cinder.toml", PROJECT.replace('"menu"', '"mneu"').replace("dead =", "daed =").replace('"title"]', '"titel"]')
    )
    in_schedule = [*(f"schedule.toml:{n} E202" for n in (4, 6, 7, 9)), "schedule.toml:10 E105"]
    assert faults() == ["cinder.toml:6 E202", "cinder.toml:10 E202", *in_schedule]


# Pause


def test_pause_stops_physics_and_timers_while_frames_go_on(game, write):
    write("fall.toml", 'kind = "scene"\nextends = "level.toml"\nentities.mover = { RigidBody = {}, Collider = {} }')
    paused, straight = run(game("fall.toml"), 10), run(game("fall.toml"), 20)
    paused.state = "paused"
    assert (run(paused, 25).frames, paused.ticks) == (35, 10)
    paused.state = "playing"
    heights = [app.world.entity("mover")[Transform].position[1] for app in (run(paused, 10), straight)]
    assert heights[0] == heights[1] < -0.5 and timer(paused).remaining == timer(straight).remaining


def test_ticks_see_no_input_from_a_pause_but_the_release_of_what_they_held(game):
    app = game()
    app.input.inject("key.space")
    tap(app, "key.p")
    app.input.inject("key.space", 0)
    app.input.inject("mouse.delta", (50, 0))
    for control in ("key.space", "key.space", "key.p"):
        tap(app, control)
    after = seen(run(app, 5))
    assert (after.jumps, after.landings, after.looked) == (1, 1, 0)


def test_picture_holds_still_in_a_pause_at_any_frame_rate(game, write):
    write("fall.toml", 'kind = "scene"\nextends = "level.toml"\nentities.mover = { RigidBody = {}, Collider = {} }')
    app, heights = game("fall.toml", clock=(clock := cinder.ManualClock())), []
    for frame in range(40):
        app.state = "paused" if frame >= 30 else "playing"
        clock.advance(1 / 144)
        heights.append(run(app).world.entity("mover")[cinder.WorldTransform].shown_position[1])
    assert len(set(heights[25:30])) == 5 and len(set(heights[30:])) == 1


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(["key.p", "key.space"]), st.floats(0, 0.1)), min_size=8, max_size=20))
def test_replay_repeats_pauses_exactly(game, frames):
    app = game(record="run.replay", clock=(clock := cinder.ManualClock()))
    for control, seconds in frames:
        clock.advance(seconds)
        tap(app, control)
    app.close()
    again = run(game(replay="run.replay"), None)
    assert (again.ticks, again.state, again.stats()["state_hash"]) == (app.ticks, app.state, app.stats()["state_hash"])


# Timers


def test_timer_finishes_on_its_tick_and_repeats(game):
    app = game()
    assert [tick for tick in range(1, 100) if timer(run(app)).finished] == [60, 75, 90]


def test_timers_last_their_whole_ticks_and_take_their_entities_along(game):
    app, ticks = game(), np.arange(1, 41)
    app.world.spawn_many(40, GameTimer(remaining=ticks / 60, despawn=True))
    app.world.spawn(GameTimer(remaining=0, repeat=0.1, despawn=True))
    assert [len(run(app).world) for _ in range(42)] == [*range(42, 1, -1), 2]


def test_long_timer_does_not_drift(game):
    app = game()
    timer(app).remaining = 36000
    assert timer(run(app, 120)).remaining == 35998


# Saves


@pytest.mark.parametrize("way", ["start", "load", "frozen"])
def test_state_and_timers_carry_on_from_a_save(game, way):
    first = run(game(user_folder="user"), 5)
    first.state = "dead"
    run(first, 20).saves.write("slot")
    if way == "frozen":
        shutil.copy(FIXTURES / "save.format1.cscene", "user/saves/slot.cscene")
    second = game("user/saves/slot.cscene" if way == "start" else "level.toml", user_folder="user")
    if way != "start":
        notes(second)
        second.saves.load("slot")
    assert second.state == "dead" and notes(run(second)) == ["on_load playing>dead"]
    assert run(second, 9).state == "dead" and run(second).state == "playing"
    assert timer(run(second, 24)).finished and seen(second).deaths == 1
    assert second.stats()["state_hash"] == run(first, 35).stats()["state_hash"]


def test_state_set_beside_a_load_wins(game):
    app = game()
    app.state = "paused"
    run(app).saves.write("slot")
    app.state = "playing"
    run(app).saves.load("slot")
    app.state = "playing"
    assert run(app).ticks == 1


def test_saves_are_listed_newest_first_and_deleted(game):
    saves = game(user_folder="user").saves
    for name in ("b", "Zoë 2", "a"):
        saves.write(name)
    saves.delete("b")
    assert saves.names() == ["a", "Zoë 2"] and "b" not in saves and "Zoe\u0308 2" in saves
    with pytest.raises(cinder.FileError, match="no save called `b`"):
        saves.load("b")


@pytest.mark.parametrize("name", ["", "../up", "a/b", "nul", "a.b", "x" * 61, 3])
def test_save_name_cannot_leave_its_folder(game, name):
    with pytest.raises(cinder.FileError, match="cannot be called"):
        game().saves.write(name)


def test_damaged_save_changes_nothing(game, write):
    app = run(game(user_folder="user"), 3)
    app.saves.write("slot")
    write("user/saves/slot.cscene", Path("user/saves/slot.cscene").read_bytes()[:-9])
    with pytest.raises(cinder.ManifestError):
        app.saves.load("slot")
    assert timer(app).remaining == pytest.approx(57 / 60)


def test_headless_run_leaves_nothing_behind(game, config_folder):
    with game() as app:
        app.settings["title"] = "x"
        app.saves.write("slot")
        assert "slot" in app.saves
    assert not config_folder.exists() and not app.saves.folder.exists()


def test_replay_has_the_saves_and_settings_that_its_recording_began_with(game):
    with game(user_folder="user") as app:
        app.settings["volume.music"] = 0.5
        run(app, 12).saves.write("slot")
    with game(user_folder="user", record="run.replay") as app:
        tap(app, "key.l")
        app.input.inject("mouse.delta", (6, 0))
        app.run(2)
    for _ in range(2):
        again = run(game(replay="run.replay"), None)
        assert seen(again).looked == 3 and timer(again).remaining == pytest.approx(46 / 60)


# Settings


def test_only_persistent_settings_that_the_game_changed_are_kept(game):
    with game(user_folder="user", overrides={"settings.title": "set"}) as app:
        app.settings.update({"volume.music": np.float32(0.5), "cheat": True})
    kept = game(user_folder="user").settings
    assert [kept[name] for name in ("volume.music", "cheat", "title")] == [0.5, False, ""]
    assert "effects" not in Path("user/settings.toml").read_text()
    assert game(user_folder="user", overrides={"settings.volume.music": 0.1}).settings["volume.music"] == 0.1


def test_settings_are_written_while_the_game_runs(game, monkeypatch):
    monkeypatch.setattr("cinder.simulation.preferences._QUIET_SECONDS", 0)
    app = game(user_folder="user")
    app.settings["title"] = "a"
    run(app)
    assert not Path("user").exists()
    run(app)
    assert game(user_folder="user").settings["title"] == "a"


@pytest.mark.parametrize("saved_as", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")])
def test_first_format_of_settings_loads_and_loses_nothing(game, write, saved_as):
    path = write("user/settings.toml", saved_as((FIXTURES / "settings.format1.toml").read_bytes()))
    with game(user_folder="user") as app:
        assert (app.settings["volume.music"], app.settings["title"]) == (0.25, "Zoë")
        app.settings["volume.effects"] = 0
    assert "dropped_since = 7" in path.read_text() and "Zoë" in path.read_text()


@pytest.mark.parametrize("text", ["[settings", "format = 2\nsettings.title = 'new'", "settings = 3"])
def test_unreadable_settings_warn_and_are_backed_up(game, write, capsys, text):
    write("user/settings.toml", text)
    with game(user_folder="user") as app:
        assert app.settings["title"] == "" and "ignoring saved settings" in capsys.readouterr().err
        app.settings["title"] = "a"
    assert Path("user/settings.toml.bak").read_text() == text


def test_saved_setting_of_the_wrong_type_is_passed_over(game, write, capsys):
    write("user/settings.toml", "settings = { title = 3, volume.music = 0 }")
    kept = game(user_folder="user").settings
    assert (kept["title"], kept["volume.music"]) == ("", 0) and "must be a string" in capsys.readouterr().err
