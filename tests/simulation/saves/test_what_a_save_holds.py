"""Clocks, events and change detection go on from a save, and its values are exact in every format."""

import dataclasses
import re
import shutil
import struct
import typing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import cinder
from cinder import RigidBody, Transform
from tests.support import only_fault, run

SUFFIXES = [".toml", ".yaml", ".cscene"]
FIXTURES = Path(__file__).parent / "fixtures"
SCORE = 'score = { run = "logic:score", stage = "fixed_update", access = "mut Score" }\n'


def total(app):
    return app.world.resource(app.logic.Score).total


@pytest.mark.parametrize("stage", ["fixed_update", "update"])
def test_door_that_opens_at_eleven_seconds_opens_a_second_after_a_save_from_ten(project, stage):
    play = project(
        f'door = {{ run = "logic:door", stage = "{stage}" }}',
        "def door(ctx):\n    if ctx.time >= 11 - 1e-9: ctx.state = 'open'",
    )
    run(play(), 600).saves.write("auto")
    app = run(play(), 5)
    app.saves.load("auto")
    assert app.ticks == 600 and run(app, 59).state == "playing" and run(app, 2).state == "open"


def test_save_brings_back_the_first_state_of_a_game_that_declares_none(project):
    app = run(project()(), 30)
    app.saves.write("auto")
    app.state = "dead"
    run(app).saves.load("auto")
    assert (run(app).state, app.ticks) == ("playing", 31)


@pytest.mark.parametrize("file", ["auto.cscene", "level.toml"])
def test_loading_drops_the_old_worlds_events(project, file):
    app = project(SCORE)()
    app.scenes.save("auto.cscene")
    app.events.send(app.logic.Coin())
    app.scenes.load(file)
    assert total(run(app, 2)) == 0


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_save_holds_the_unread_events_and_repeats_none_that_were_read(project, suffix):
    play = project(SCORE, entities="hero = {}")
    app = play()
    app.events.send(app.logic.Coin(worth=10))
    run(app).events.send(app.logic.Coin(worth=1, finder=app.world.entity("hero")))
    app.save(f"save{suffix}")
    play(f"save{suffix}").save("again.toml")  # before any system has asked for them
    app = play("again.toml")
    assert total(run(app, 3)) == 11
    assert app.events.read(app.logic.Coin)[-1].finder == app.world.entity("hero").id


def test_reader_that_an_update_renamed_does_not_score_again(project):
    app = project(SCORE)()
    app.events.send(app.logic.Coin(worth=10))
    run(app).events.send(app.logic.Coin(worth=1))
    app.saves.write("auto")
    app = project(SCORE.replace("score =", "count ="))()
    app.saves.load("auto")
    assert total(run(app)) == 11


@dataclasses.dataclass(frozen=True)
class Shot:
    by: cinder.Entity
    missed: cinder.Entity
    at: np.ndarray
    extra: object = None


class Pair(typing.NamedTuple):
    first: int
    second: str


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_events_of_plain_classes_are_saved_too_and_others_are_named(project, suffix, capsys):
    play = project(entities="hero = {}\nghost = {}")
    app = play()
    app.world.despawn(ghost := app.world.entity("ghost"))
    extra = {"a": (1, None), 2: [0.5, float("inf")]}
    for event in (Shot(app.world.entity("hero"), ghost, np.float32([[1, 0.1]]), extra), Pair(1, "b"), "go", print):
        app.events.send(event)
    app.save(f"save{suffix}")
    assert "a save cannot hold `builtin_function_or_method` events" in capsys.readouterr().err
    app = play(f"save{suffix}")
    (shot,) = app.events.read(Shot)
    app.world.spawn_many(5)
    assert (shot.by.name, shot.missed.alive, shot.extra) == ("hero", False, extra)
    assert shot.at.dtype == np.float32 and np.array_equal(shot.at, np.float32([[1, 0.1]]))
    assert (app.events.read(Pair), app.events.read(str)) == ([Pair(1, "b")], ["go"])


def test_save_in_a_system_holds_what_later_systems_of_the_stage_asked_for(project):
    code = """
    def save(ctx): ctx.saves.write("auto")
    def collect(ctx, bar):
        ctx.commands.despawn(ctx.entities)
        ctx.world.resource(Score).total += 1
    """
    systems = """
    save = { run = "logic:save", stage = "fixed_update", when = "tick == 0" }
    collect = { run = "logic:collect", stage = "fixed_update", query = "Bar", access = "mut Score", after = "save" }
    """
    app = run(project(systems, code, "coin.Bar = {}")())
    app.saves.load("auto")
    assert (len(app.world), total(app)) == (0, 1)


def test_load_in_a_system_keeps_its_own_later_work_and_not_the_old_worlds(project):
    code = """
    def load(ctx):
        ctx.events.send(Coin(worth=100))
        ctx.saves.load("auto")
        ctx.commands.spawn(Bar(), name="banner")
        ctx.events.send(Coin(worth=1))
    def fire(ctx):
        ctx.commands.spawn(Enemy(), name="bullet")
        ctx.events.send(Coin(worth=10))
    """
    systems = """
    load = { run = "logic:load", stage = "post_physics", when = "tick == 9" }
    fire = { run = "logic:fire", stage = "post_physics", when = "tick == 9", after = "load" }
    """
    app = run(project(SCORE + systems, code, "hero = {}")(), 3)
    app.saves.write("auto")
    assert run(app, 7).ticks == 3 and total(run(app)) == 1
    assert len(app.world) == 2 and app.world.entity("banner")


BARS = 'bars = { run = "logic:bars", query = "added Enemy" }'
ADD_BARS = "def bars(ctx, enemy): ctx.commands.spawn_many(len(ctx.entities), Bar())"


def test_what_a_save_restores_was_not_added_unless_no_system_had_seen_it(project):
    play = project(BARS, ADD_BARS, "orc.Enemy = {}")
    app = run(play())
    for _ in range(2):
        app.saves.write("auto")
        app.saves.load("auto")
        assert run(app).world.query("Bar").count == 1
    app.world.spawn(app.logic.Enemy())
    app.save("new.toml")
    assert run(play("new.toml"), 2).world.query("Bar").count == 2
    app.scenes.load("level.toml")
    assert run(app).world.query("Bar").count == 1


def test_save_of_the_first_format_adds_nothing_either(project, write):
    play = project(BARS, ADD_BARS)
    write("old.toml", 'kind = "scene"\nformat = 1\nsnapshot = true\nentities = { orc.Enemy = {}, bar.Bar = {} }')
    app = run(play(), 5)
    app.scenes.load("../old.toml")
    assert run(app).world.query("Bar").count == 1 and app.ticks == 6


def test_handle_from_before_a_load_never_names_another_entity(project):
    app = project(entities="hero = {}")()
    app.saves.write("auto")
    handles = []
    for _ in range(3):
        handles += [app.world.entity("hero"), app.world.spawn()]
        app.saves.load("auto")
        app.world.spawn_many(3)
        assert not any(handle.alive for handle in handles)


SET_UP = """
ran = []
def set_up(ctx):
    ran.append(ctx.random.random())
    ctx.commands.spawn(Enemy(), name="boss")
    ctx.world.resource(Score).total += 5

class Main(cinder.Game):
    def start(self, app):
        self.hero = app.world.entity("hero")
"""
STARTUP = 'set_up = { run = "logic:set_up", stage = "startup", access = "mut Score" }'


def test_game_that_starts_from_a_save_sets_up_on_its_first_scene_and_keeps_its_entities(project):
    more = "        self.coin, self.hud = app.world.entity('coin'), app.world.spawn(Bar(), name='hud')"
    play = project(STARTUP, SET_UP + more, "hero = {}\ncoin = {}", keys='game = "logic:Main"')
    first = run(play(), 4)
    first.world.despawn(first.game.coin)
    first.world.spawn(name="in the coin's slot")
    first.save("save.toml")
    play("save.toml").save("again.toml")
    app = play("again.toml")
    assert len(app.logic.ran) == 3 and app.stats()["state_hash"] == first.stats()["state_hash"]
    assert (app.ticks, app.game.hero.name, app.game.hud.name, app.game.coin.alive) == (4, "hero", "hud", False)


@pytest.mark.parametrize("ticks", [0, 4])
def test_game_whose_first_scene_has_changed_sets_up_on_the_save_without_changing_it(project, ticks):
    first = run(project(STARTUP, SET_UP, "hero = {}", keys='game = "logic:Main"')(), ticks)
    first.save("save.toml")
    app = project(STARTUP, SET_UP, "guide = {}\nhero = {}", keys='game = "logic:Main"')("save.toml")
    assert (app.ticks, len(app.world), total(app), app.game.hero.name) == (ticks, 2, 5, "hero")
    assert app.random.random() == first.random.random()


@pytest.mark.parametrize("saver", ["stage = 'fixed_update'", "stage = 'update'", "stage = 'startup'"])
@pytest.mark.parametrize("way", ["start", "load"])
def test_state_that_is_set_beside_a_save_is_entered_at_the_same_place(project, saver, way):
    code = """
    def leave(ctx):
        if ctx.tick in (0, 5) and "auto" not in ctx.saves and (ctx.tick or not ctx.dt):
            ctx.state = "shop"
            ctx.saves.write("auto")
    def enter(ctx):
        ctx.commands.spawn(Enemy(hp=ctx.random.random() + ctx.time))
    """
    play = project(
        f"leave = {{ run = 'logic:leave', {saver} }}\nenter = {{ run = 'logic:enter', enter = 'shop' }}", code
    )
    first = run(play(), 9)
    app = play("user/saves/auto.cscene") if way == "start" else run(play(), 2)
    if way == "load":
        app.saves.load("auto")
    assert len(first.world) == 1 and run(app, 9 - app.ticks).stats()["state_hash"] == first.stats()["state_hash"]


def test_frames_go_on_with_the_same_ticks_at_another_frame_rate(project):
    play, clock = project(), cinder.ManualClock()

    def ticks(app, frames):
        return [clock.advance(1 / 25) or run(app).ticks for _ in range(frames)]

    ticks(first := play(clock=clock), 2)
    first.save("save.toml")
    assert ticks(first, 5) == ticks(play("save.toml", clock=clock), 5) == [7, 9, 12, 14, 16]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_spinning_body_in_free_fall_goes_on_exactly(project, suffix):
    body = "{ velocity = [1, 2, 3], angular_velocity = [200, 31, -77], damping = 0.1 }"
    play = project(
        entities=f"plank = {{ Transform.scale = [1, 0.2, 3], Collider.offset = [0.3, 0, 0], RigidBody = {body} }}"
    )
    first = run(play(), 37)
    first.get(cinder.Physics).gravity = (1, -3, 0)
    first.save(f"save{suffix}")
    assert run(play(f"save{suffix}"), 100).stats()["state_hash"] == run(first, 100).stats()["state_hash"]


def test_body_that_was_edited_in_the_save_keeps_the_edit(project):
    play = project(entities="ball = { Transform = {}, RigidBody.gravity_scale = 0 }")
    run(play()).save("save.toml")
    text, edits = re.subn(r"(?m)^velocity = .*", "velocity = [6.0, 0.0, 0.0]", Path("save.toml").read_text())
    assert edits == 1 and Path("save.toml").write_text(text)
    ball = run(play("save.toml"), 10).world.entity("ball")
    assert ball[Transform].position[0] == pytest.approx(1, abs=1e-4) and ball[RigidBody].velocity[0] == 6


ODD_TEXT = st.text(
    st.sampled_from("\x85\u2028\u2029\ufeff\xa0\0\x7f\x1b\r\n\t \"'\\#:-/[]é😀a1~") | st.characters(), max_size=6
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    text=ODD_TEXT, name=ODD_TEXT.filter(bool), bits=st.sampled_from([0xFFC00000, 0x7FC00001, 0x80000000, 1, 0xFF800000])
)
def test_any_text_and_number_is_alike_in_every_format(project, text, name, bits):
    play = project()
    app = play()
    app.world.spawn(app.logic.Enemy(name=text), name=name)
    for (enemy,) in app.world.query("mut Enemy"):
        enemy.hp[:] = np.array([bits], np.uint32).view(np.float32)
    for suffix in SUFFIXES:
        app.save(f"save{suffix}")
        with play(f"save{suffix}") as loaded:
            assert loaded.world.entity(name)[app.logic.Enemy].name == text
            loaded.save(f"from{suffix}.cscene")
    assert len({Path(f"from{suffix}.cscene").read_bytes() for suffix in SUFFIXES}) == 1


def test_save_whose_entities_were_edited_still_loads_its_clocks(project):
    play = project(entities="a.Enemy.hp = 1")
    run(play(), 9).save("save.toml")
    Path("save.toml").write_text(Path("save.toml").read_text() + "\n[entities.b.Enemy]\nhp = 2\n")
    app = play("save.toml")
    assert app.ticks == 9 and [app.world.entity(name)[app.logic.Enemy].hp for name in "ab"] == [1, 2]


@pytest.mark.parametrize("key", ["generations", "own", "rows", "nodes"])
def test_damaged_run_is_a_located_error(project, key):
    run(project(entities="a = { repeat = 3 }")()).save("game/save.toml")
    lines = Path("game/save.toml").read_text().splitlines()
    damaged = [f'{key} = "eAHjYIAAAABIAAk="' if line.startswith(f"{key} =") else line for line in lines]
    Path("game/save.toml").write_text("\n".join(damaged))
    fault = only_fault("game/save.toml")
    assert "`run` is damaged" in fault.message and lines[fault.location.line - 1] == "[run]"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_frozen_save_of_the_second_format_goes_on(project, suffix):
    """It was written in the `fixed_update` of tick 20, with 10 scored, 1 unread, and an enemy that has no bar yet."""
    play = project(SCORE + BARS, ADD_BARS)
    shutil.copy(FIXTURES / f"format2{suffix}", ".")
    app = play(f"format2{suffix}")
    assert (app.ticks, total(app), app.world.query("Bar").count) == (20, 10, 1)
    assert (run(app).ticks, total(app), app.world.query("Bar").count) == (21, 10, 2)
    assert total(run(app)) == 11
    assert app.world.entity("ball")[RigidBody].velocity[1] == pytest.approx(-9.81 * 22 / 60, rel=1e-4)
    assert struct.unpack_from("<I", (FIXTURES / "format2.cscene").read_bytes(), 12) == (2,)


def test_contexts_that_the_game_switched_come_back_unless_it_switches_them_beside_the_load(project, write):
    write(
        "game/input.toml", 'kind = "input"\ninactive = "car"\ncontexts = { foot.walk = "key.w", car.drive = "key.w" }'
    )
    code = "def load(ctx):\n    ctx.saves.load('auto')\n    ctx.input.enable('foot')"
    play = project('load = { run = "logic:load", when = "tick == 5" }', code, keys='input = "input.toml"')
    app = play()
    app.input.enable("car")
    app.input.disable("foot")
    app.saves.write("auto")

    def enabled(app):
        return [name for name in ("foot", "car") if app.input.is_enabled(name)]

    assert enabled(play("user/saves/auto.cscene")) == ["car"]
    assert enabled(run(play(), 5)) == ["foot", "car"]


def test_save_in_a_state_that_is_gone_is_refused_before_anything_changes(project):
    app = project(keys="states = { playing = {}, shop = {} }")()
    app.state = "shop"
    run(app).saves.write("auto")
    app = project(entities="hero = {}", keys="states = { playing = {}, store = {} }")()
    with pytest.raises(cinder.ManifestError, match="unknown state `shop`"):
        app.saves.load("auto")
    assert app.world.entity("hero") and run(app).state == "playing"


@pytest.mark.parametrize("loader", ["game", "system"])
def test_game_that_loads_as_it_starts_does_not_set_the_world_up_twice(project, loader):
    code = """
    def set_up(ctx):
        ctx.commands.spawn(Enemy())
        ctx.world.resource(Score).total += 5

    def go_on(ctx):
        if "auto" in ctx.saves:
            ctx.saves.load("auto")
            ctx.state = "resumed"

    class Main(cinder.Game):
        def start(self, app):
            go_on(app)
    """
    systems = 'go_on = { run = "logic:go_on", stage = "startup" }\n' * (loader == "system")
    systems += 'set_up = { run = "logic:set_up", stage = "startup", access = "mut Score" }'
    play = project(systems, code, keys='game = "logic:Main"' * (loader == "game"))
    run(play(), 4).saves.write("auto")
    app = run(play())
    assert (app.ticks, app.state, len(app.world), total(app)) == (5, "resumed", 1, 5)


@pytest.mark.parametrize("saver", ["early", "leave"])
def test_save_holds_the_level_that_a_system_with_the_whole_world_then_leaves(project, write, saver):
    code = f"""
    def early(ctx):
        ctx.commands.spawn(Bar(), name="bar")
        {"ctx.saves.write('auto')" * (saver == "early")}
    def leave(ctx):
        {"ctx.saves.write('auto')" * (saver == "leave")}
        ctx.scenes.switch("next.toml")
    """
    systems = """
    early = { run = "logic:early", when = "tick == 1" }
    leave = { run = "logic:leave", when = "tick == 1", access = "mut World", after = "early" }
    """
    write("game/next.toml", 'kind = "scene"\nentities.guide = {}')
    app = run(project(systems, code, "hero = {}")())
    app.saves.load("auto")
    assert sorted(app.world.entity(id).name for id in app.world.ids_with(())) == ["bar", "hero"]
