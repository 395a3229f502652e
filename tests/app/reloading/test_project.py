import numpy as np
import pytest

from cinder import Physics
from tests.app.reloading.kinds import KINDS
from tests.plugins.audio.signals import sine, wav
from tests.support import run

INPUT = 'kind = "input"\ncontexts.a = { jump = "key.space", duck = "key.c" }\ncontexts.b.talk = "key.t"'


def test_input_keeps_the_users_bindings_and_the_games_contexts(game, write, edit):
    write("input.toml", INPUT)
    app = game(project='input = "input.toml"')
    app.input.rebind("jump", "key.j")
    app.input.disable("b")
    edit(app, "input.toml", '"key.space", duck = "key.c"', '"key.x", duck = "key.v", run = "key.r"')
    assert [app.input.bindings(name) for name in ("jump", "duck", "run")] == [["key.j"], ["key.v"], ["key.r"]]
    assert not app.input.is_enabled("b")


def test_action_that_is_removed_while_held_returns_with_its_saved_binding(game, write, edit):
    write("input.toml", INPUT)
    app = game(project='input = "input.toml"', bindings="mine.toml")
    app.input.rebind("jump", "key.j")
    app.input.save_bindings()
    app.input.inject("key.j")
    edit(app, "input.toml", "jump", "leap").input.inject("key.j", 0)
    assert edit(app, "input.toml", "leap", "jump").input.bindings("jump") == ["key.j"] and not app.input.pressed("jump")


def test_settings_keep_what_the_game_set_and_the_command_line_gave(game, edit):
    app = game(project="settings = { a = 1, b = 1, c = 1 }", overrides={"settings.c": 7})
    app.settings["a"] = 5
    edit(app, "cinder.toml", "b = 1, c = 1", "b = 2, c = 2, d = 2")
    assert [app.settings[name] for name in "abcd"] == [5, 2, 7, 2]


def test_new_default_neither_replaces_nor_becomes_the_users_choice(game, edit, tmp_path):
    app = game(project='persistent = ["a", "b"]\nsettings = { a = 1, b = 1 }', user_folder="user")
    app.settings["a"] = 5
    edit(app, "cinder.toml", "a = 1, b = 1", "a = 2, b = 2").close()
    assert (app.settings["a"], app.settings["b"]) == (5, 2) and "b =" not in (
        tmp_path / "user/settings.toml"
    ).read_text()


def test_scene_follows_a_setting_that_it_reads(game, edit):
    app = game('row = { repeat = 2, Transform.scale = "settings.size" }', project="settings.size = 1")
    ((transform,),) = edit(app, "cinder.toml", "size = 1", "size = 3").world.query("Transform")
    assert (transform.scale == 3).all()


def test_changed_table_restarts_its_subsystem(game, edit):
    app = game(project="subsystems.physics.gravity = [0, -1, 0]")
    assert edit(app, "cinder.toml", "-1", "-2").get(Physics).gravity == (0, -2, 0)


def test_key_that_needs_a_new_start_says_so_until_it_is_put_back(game, edit, shown):
    app = edit(game(project="subsystems.physics.enabled = true"), "cinder.toml", "true", "false")
    assert "`subsystems.physics.enabled` counts once the game is started again" in shown(app)
    assert not shown(edit(app, "cinder.toml", "false", "true"))


def test_states_change_but_the_present_one_cannot_go(game, edit, shown):
    app = game(project="states = { playing = {}, menu = {} }")
    assert edit(app, "cinder.toml", "playing = {}", "playing.pause = true").paused
    app.state = "menu"
    assert "is in the state `menu`" in shown(edit(app, "cinder.toml", ", menu = {}", ""))


def test_startup_systems_do_not_run_again(game, edit):
    logic = "def begin(ctx):\n    ctx.commands.spawn(Transform())"
    app = game(logic=logic, systems='begin = { run = "logic:begin", stage = "startup" }')
    assert len(edit(app, "logic.py", "Transform()", "Mesh()").world) == 1


def test_sound_plays_on_through_a_new_mixer_which_keeps_what_the_game_set(game, write, edit):
    write("tone.wav", wav(sine(1000)))
    write("mixer.toml", 'kind = "mixer"\n#')
    app = game(project='subsystems.audio.mixer = "mixer.toml"')
    app.audio.play_music("tone.wav", fade=0)
    app.audio.bus("music").volume = 0.5
    edit(app, "mixer.toml", "#", 'buses.all.volume = 0.5\nbuses.music.parent = "all"')
    heard = app.audio.record()
    assert np.abs(run(app, 6) and heard.read()[-2400:]).max() == pytest.approx(0.5 * 0.5 * 0.5, rel=0.02)


def test_graph_that_does_not_fit_its_model_leaves_the_last_that_did(start, write, edit, shown):
    kind = KINDS["animation"]
    app = edit(kind.start(start, write), "graph.toml", "slide", "glide")
    assert "glide" in shown(app) and kind.read(app) == pytest.approx(1, abs=0.1)
    assert not shown(edit(app, "graph.toml", "glide", "slide"))


def test_material_survives_a_change_of_pipeline(start, write, edit):
    kind = KINDS["material shader"]
    write("own.toml", 'kind = "pipeline"\nextends = "cinder:fast"\npasses.tonemap.params.stops = 0')
    app = kind.start(lambda *scene, **options: start(*scene, **options | {"pipeline": "own.toml"}), write)
    bright = app.read_frame()[8, 8, 0]
    assert edit(app, "own.toml", "stops = 0", "stops = -3").read_frame()[8, 8, 0] < bright - 50
    assert kind.read(app) == pytest.approx(1, abs=0.1)
