import tomllib
from pathlib import Path

import pytest

from cinder import InputError
from cinder.platform.events import ControlChanged, PadConnected
from cinder.simulation.user_folder import user_folder_of
from tests.input.driving import step

PLAY = """
[contexts.play]
jump = ["key.space", "pad.a"]
use = "key.e | hold(0.1)"
move = ["dpad(key.w, key.a, key.s, key.d)", "pad.left_stick | deadzone(0.3)"]
steer = "pad.right_stick | x"
back = "key.b"
[contexts.menu]
back = "key.b"
"""
FROZEN = Path(__file__).with_name("fixtures") / "bindings_format1.toml"


def test_rebind_takes_effect_and_reports_conflicts(bind):
    app = bind(PLAY)
    assert app.input.rebind("jump", ["key.w", "key.e"]) == [("play", "move", "dpad(key.w, key.a, key.s, key.d)")]
    assert (step(app, "key.space").pressed("jump"), step(app, "key.e").pressed("jump")) == (False, True)
    app.input.reset_bindings("jump")
    assert app.input.bindings("jump") == ["key.space", "pad.a"]


@pytest.mark.parametrize(
    ("action", "index", "part", "changes", "expected"),
    [
        ("jump", 0, None, [("pad.left_stick", (1, 0)), ("mouse.delta", (9, 9)), "mouse.right"], "mouse.right"),
        ("jump", 2, None, ["key.right_ctrl", "key.j"], "key.ctrl + key.j"),
        ("jump", 0, None, ["key.left_shift", "-key.left_shift"], "key.left_shift"),
        ("jump", 1, None, [("pad.left_trigger", 0.2), ("pad.right_trigger", 0.8)], "pad.right_trigger"),
        ("use", 0, None, ["key.f"], "key.f | hold(0.1)"),
        ("use", 0, None, [("mouse.wheel", -1)], "mouse.wheel_down"),
        ("move", 0, "up", ["key.i"], "dpad(key.i, key.a, key.s, key.d)"),
        ("move", 0, "up", ["key.s"], "dpad(key.s, key.a, key.w, key.d)"),
        ("move", 1, None, ["pad.x", ("pad.right_stick", (0, 1))], "pad.right_stick | deadzone(0.3)"),
        ("steer", 0, None, [("pad.left_stick", (0.1, -1))], "pad.left_stick | y"),
    ],
)
def test_listening_binds_the_next_control_that_fits(bind, action, index, part, changes, expected):
    app = bind(PLAY)
    request = app.input.listen(action, index, part=part)
    controls = step(app, *changes, frames=10)
    assert (request.waiting, request.binding, controls.bindings(action)[index]) == (False, expected, expected)
    assert not any(controls.pressed(each) for each in ("jump", "use", "move", "steer"))


def test_listening_reports_conflicts_and_passes_over_what_was_already_held(bind):
    app = bind(PLAY)
    request = step(app, "pad.a").listen("back", context="play")
    assert step(app, "pad.a", "-pad.a").just_released("jump") and request.waiting
    step(app, "key.space")
    assert [conflict.action for conflict in request.conflicts] == ["jump"]
    assert (app.input.bindings("back", context="menu"), app.input.label("key.ctrl + pad.a")) == (
        ["key.b"],
        "Ctrl + Pad A",
    )


@pytest.mark.parametrize("asks", [lambda controls: controls, lambda controls: controls.player(0)])
def test_listening_hears_only_its_player_and_kind_of_device_and_the_others_play_on(bind, asks):
    app = bind('contexts.a = { fire = ["mouse.left", "pad.x"], jump = "pad.a" }')
    request, first, second = asks(app.input).listen("fire"), app.input.player(0), app.input.player(1)
    first.inject("pad.a"), second.inject("pad.a"), second.inject("key.k")
    app.run_frame()
    assert (request.waiting, first.pressed("jump"), second.just_pressed("jump")) == (True, False, True)
    assert asks(step(app, "key.f")).bindings("fire") == ["key.f", "pad.x"]


def test_pad_binding_takes_neither_a_key_nor_another_players_pad(bind):
    controls = bind(PLAY).input
    controls.begin_frame([PadConnected(4, "A", "a"), PadConnected(5, "B", "b")])
    request = controls.listen("jump", 1, player=1)
    controls.begin_frame([ControlChanged("key.k", 1.0), ControlChanged("pad.x", 1.0, 4)])
    assert request.waiting
    controls.begin_frame([ControlChanged("pad.y", 1.0, 5)])
    assert controls.bindings("jump") == ["key.space", "pad.y"]


def test_listening_is_for_the_player_whose_press_began_it(bind):
    controls = bind(PLAY).input
    controls.begin_frame([PadConnected(4, "A", "a"), PadConnected(5, "B", "b"), ControlChanged("pad.start", 1.0, 5)])
    request = controls.listen("jump", 2)
    controls.begin_frame([ControlChanged("pad.x", 1.0, 4), ControlChanged("pad.y", 1.0, 5)])
    assert request.binding == "pad.y"


def test_trembling_trigger_is_neither_bound_by_itself_nor_acts_once_it_is_bound(bind):
    app = bind(PLAY)
    request = step(app, ("pad.left_trigger", 0.51)).listen("jump", 1)
    step(app, ("pad.left_trigger", 0.49), ("pad.left_trigger", 0.51))
    assert request.waiting
    controls = step(app, *(("pad.right_trigger", value) for value in (0.51, 0.49, 0.51)))
    assert (request.binding, controls.pressed("jump")) == ("pad.right_trigger", False)


def test_escape_cancels_listening(bind):
    app = bind(PLAY)
    request = app.input.listen("jump")
    assert step(app, "key.escape", "key.space").pressed("jump") and (request.waiting, request.binding) == (False, None)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda controls: controls.rebind("jump", "key.spcae"), "did you mean `key.space`"),
        (lambda controls: controls.rebind("jump", "pad.left_stick"), "one axis and of two"),
        (lambda controls: controls.rebind("back", "key.x"), "`play`, `menu`"),
        (lambda controls: controls.listen("move"), "`up`, `left`"),
        (lambda controls: controls.listen("jump", part="up"), "is for a `dpad`"),
    ],
)
def test_wrong_rebinding_says_what_would_be_right(bind, call, words):
    with pytest.raises(InputError, match=words):
        call(bind(PLAY).input)


def test_only_changes_are_saved_and_they_load_over_new_defaults(bind, tmp_path):
    controls = bind(PLAY, bindings="my kéys.toml").input
    controls.rebind("jump", "key.j"), controls.rebind("use", "key.x"), controls.rebind("use", "key.e|hold(.1)")
    controls.save_bindings()
    saved = tomllib.loads((tmp_path / "my kéys.toml").read_text())
    assert saved == {"kind": "input", "format": 1, "contexts": {"play": {"jump": ["key.j"]}}}
    controls = bind(PLAY.replace("key.e", "key.q"), bindings="my kéys.toml").input
    assert (controls.bindings("jump"), controls.bindings("use")) == (["key.j"], ["key.q | hold(0.1)"])


def test_frozen_format_1_bindings_load(bind):
    app = bind(PLAY, bindings=FROZEN)
    controls = step(app, "key.ctrl", "key.j", "key.left", "key.e", frames=10)
    assert (controls.pressed("jump"), controls.value("move"), controls.pressed("use")) == (True, (-1, 0), False)


def test_headless_run_neither_reads_nor_writes_the_users_file(bind, write, config_folder):
    path = write(user_folder_of("Cinder") / "bindings.toml", FROZEN.read_bytes())
    controls = bind(PLAY).input
    assert controls.bindings("jump") == ["key.space", "pad.a"] and path.is_relative_to(config_folder)
    controls.rebind("jump", "key.j"), controls.save_bindings()
    assert path.read_bytes() == FROZEN.read_bytes()


@pytest.mark.parametrize(
    ("text", "line", "back"),
    [
        ('kind = "input"\n[contexts.play]\njump = "key.nope"\nback = "key.n"', 3, "key.n"),
        ('kind = "input"\n[contexts.play]\njump = 3\nback = "key.n"', 3, "key.n"),
        ('kind = "input"\nformat = 2', 2, "key.b"),
        ("kind = [", 1, "key.b"),
    ],
)
def test_faulty_file_warns_keeps_the_defaults_and_is_not_lost(bind, write, text, line, back, capsys):
    path = write("mine.toml", text)
    controls = bind(PLAY, bindings=path).input
    assert f"warning: mine.toml:{line}:" in capsys.readouterr().err
    assert (controls.bindings("jump")[0], controls.bindings("back", context="play")) == ("key.space", [back])
    controls.save_bindings()
    assert path.with_name("mine.toml.bak").read_text() == text


def test_saving_keeps_the_actions_of_another_version_of_the_game(bind, write):
    path = write("mine.toml", '\ufeffkind = "input"\r\ncontexts.play = { fly = "key.f", jump = "key.j" }\r\n')
    controls = bind(PLAY, bindings=path).input
    controls.reset_bindings(), controls.save_bindings()
    assert tomllib.loads(path.read_text("utf-8-sig"))["contexts"] == {"play": {"fly": "key.f"}}


@pytest.mark.parametrize("asks", [lambda controls: controls, lambda controls: controls.player(1)])
def test_another_players_escape_is_their_own_and_cancels_nothing(bind, asks):
    app = bind('contexts.a = { jump = ["key.space", "pad.a"], pause = "key.escape" }')
    app.input.player(1).inject("pad.start")
    request = asks(step(app)).listen("jump", 1)
    assert step(app, "key.escape").player(0).just_pressed("pause") and request.waiting
