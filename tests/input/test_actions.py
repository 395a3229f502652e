import math
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import Game, InputError, ManualClock
from cinder.input.language import parse_binding
from cinder.platform.events import ControlChanged, DeviceLost, PadConnected
from tests.input.driving import frames_pressed, step
from tests.support import diagnostics, faults, only_fault

MENU = """
inactive = "menu"
priority.menu = 1
contexts.game = { pause = "key.escape", move = "pad.left_stick", fire = "key.f", charge = "key.f | hold(0.1)" }
contexts.menu = { close = "key.escape", scroll = "pad.left_stick | y", find = "key.ctrl + key.f" }
"""


def test_hold_presses_after_its_time_and_releases_with_the_key(bind):
    app = bind('contexts.a.charge = "key.e | hold(0.5)"')
    assert frames_pressed(app, "charge", {0: "key.e", 29: "-key.e", 30: "key.e"}, 70) == [60]
    assert app.input.value("charge") == 1 and step(app, "-key.e").just_released("charge")


def test_tap_presses_on_a_quick_release_only(bind):
    app = bind('contexts.a.roll = "key.e | tap(0.1)"')
    script = {0: "key.e", 6: "-key.e", 10: "key.e", 17: "-key.e", 20: "key.e -key.e"}
    assert frames_pressed(app, "roll", script, 21) == [6, 20]
    assert (app.input.value("roll"), step(app).value("roll")) == (1, 0)


def test_double_tap_needs_two_presses_in_time_and_a_third_starts_again(bind):
    app = bind('contexts.a.dash = "key.e | double_tap(0.2)"')
    script = dict.fromkeys((0, 13, 25, 28, 31), "key.e -key.e")
    assert frames_pressed(app, "dash", script, 40) == [25, 31]


def test_losing_focus_is_not_a_tap(bind):
    controls = bind('contexts.a.roll = "key.e | tap"').input
    controls.begin_frame([ControlChanged("key.e", 1.0), DeviceLost(0)])
    assert not controls.just_pressed("roll")


def test_curve_raises_the_length_and_keeps_the_direction(bind):
    app = bind('contexts.a = { aim = "pad.left_stick | curve(2)", turn = "pad.right_stick | x | curve(3) | invert" }')
    controls = step(app, ("pad.left_stick", (0.3, -0.4)), ("pad.right_stick", (-0.5, 0.2)))
    assert (*controls.value("aim"), controls.value("turn")) == pytest.approx((0.15, -0.2, 0.125))


def test_wheel_is_an_axis_and_each_direction_a_button(bind):
    app = bind('contexts.a.zoom = "mouse.wheel"\ncontexts.b = { up = "mouse.wheel_up", down = "mouse.wheel_down" }')
    controls = step(app, ("mouse.wheel", -1), ("mouse.wheel", -2))
    assert (controls.value("zoom"), controls.pressed("up"), controls.pressed("down")) == (-3, False, True)


def test_higher_context_hides_only_the_controls_it_binds(bind):
    app = bind(MENU)
    app.input.enable("menu")
    controls = step(app, ("pad.left_stick", (0, 1)), "key.f")
    assert (controls.value("scroll"), controls.value("move"), controls.pressed("fire")) == (1, (0, 0), True)
    assert not step(app, "-key.f", "key.right_ctrl", "key.f").pressed("fire") and controls.pressed("find")
    controls.disable("menu")
    assert controls.value("move") == (0, 1)


def test_key_that_opens_a_menu_does_not_also_close_it(bind):
    class Pausing(Game):
        def update(self, app, dt):
            if app.input.just_pressed("pause"):
                app.input.enable("menu")
            if app.input.just_pressed("close"):
                app.input.disable("menu")

    app = bind(MENU, game=Pausing())
    shown = [step(app, change, frames=3).is_enabled("menu") for change in ["key.escape", "-key.escape"] * 2]
    assert shown == [True, True, False, False]


def test_pads_keep_their_players_and_the_keyboard_can_change_hands(bind):
    controls = bind('contexts.a.jump = ["pad.a", "key.space"]').input
    controls.keyboard_player = 2
    controls.begin_frame([PadConnected(7, "A", "a"), PadConnected(9, "B", "b"), DeviceLost(7), DeviceLost(9)])
    controls.begin_frame([PadConnected(10, "B", "b"), ControlChanged("pad.a", 1, 10), ControlChanged("key.space", 1)])
    assert controls.pads == {1: "B"}
    assert [controls.player(number).just_pressed("jump") for number in range(4)] == [False, True, True, False]


def test_injection_reaches_one_player_and_the_whole(bind):
    app = bind('contexts.a.jump = "pad.a"')
    app.input.player(1).inject("pad.a")
    assert [view.pressed("jump") for view in (step(app), app.input.player(0), app.input.player(1))] == [1, 0, 1]
    with pytest.raises(InputError, match="from 0 to 15"):
        app.input.player(-1)


def test_text_entry_edits_a_line_and_takes_only_the_keys_that_type(bind):
    app = bind('contexts.a = { walk = "key.w", send = "key.enter", save = "key.ctrl + key.s" }')
    app.input.inject_text("lost")
    step(app).start_text("é", limit=4)
    app.input.inject_text("wx\b日本語")
    controls = step(app, "key.w", "key.enter", "key.ctrl", "key.s")
    assert [controls.pressed(action) for action in ("walk", "send", "save")] == [False, True, True]
    assert (controls.stop_text(), controls.typing, step(app, "-key.w", "key.w").pressed("walk")) == ("éw日本", 0, 1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.tuples(st.sampled_from([0, 0.004, 0.05]), st.lists(st.booleans(), max_size=3)), max_size=20))
def test_ticks_see_every_press_and_release_once_at_any_frame_times(bind, frames):
    seen = [0, 0]

    class Counting(Game):
        def fixed_update(self, app, dt):
            seen[0] += app.input.just_pressed("jump")
            seen[1] += app.input.player(0).just_released("jump")

    app = bind('contexts.a.jump = "key.space"', game=Counting(), clock=(clock := ManualClock()))
    for seconds, states in [*frames, (0, [False]), *[(0.1, [])] * 6]:
        clock.advance(seconds)
        step(app, *(("key.space", state) for state in states))
    states = [False, *(state for _, states in frames for state in states)]
    assert seen == [sum(now > before for before, now in pairwise(states))] * 2


@pytest.mark.parametrize("seconds", [0.025, 3600])
def test_slow_ticks_and_a_jump_in_time_do_not_pile_up(bind, seconds):
    class Slow(Game):
        def fixed_update(self, app, dt):
            clock.advance(seconds)

    app, counts = bind("", game=Slow(), clock=(clock := ManualClock())), []
    clock.advance(1 / 60)
    for _ in range(30):
        before = app.ticks
        app.run_frame()
        counts.append(app.ticks - before)
    assert max(counts) == counts[-1] == 8
    seconds = 0
    app.run(6)
    assert app.ticks == sum(counts) + 8  # the last slow frame's, and no more


@given(st.floats(1e-9, 1e20), st.floats(allow_nan=False, allow_infinity=False), st.floats(0, 1))
def test_binding_reads_back_from_its_text_and_a_curve_stays_finite(power, factor, tilt):
    binding = parse_binding(f"KEY.Ctrl+pad.left_stick|x|curve({power})|scale({factor})|deadzone(.1)|hold")
    assert parse_binding(str(binding)) == binding
    assert math.isfinite(parse_binding(f"mouse.delta | curve({power})").value(lambda _: (tilt * 500, 0))[0])


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("key.e", "key.e | scale(2)", "`key.e`"),
        ("dpad(key.w, key.a, key.s, key.d)", "key.s", "`key.s`"),
        ("key.ctrl + key.shift + key.s", "key.shift + key.left_ctrl + key.s", "key.left_ctrl + key.s`"),
        ("key.left_shift", "key.shift", "`key.shift`"),
        ("mouse.wheel", "mouse.wheel_up", "`mouse.wheel_up`"),
        ("key.e | hold", "key.e | hold(0.4)", "`key.e`"),
        ("key.s", "key.ctrl + key.s", None),
        ("key.e | tap", "key.e | hold", None),
        ("pad.left_stick | x", "pad.left_stick | y", None),
        ("key.left_shift", "key.right_shift", None),
    ],
)
def test_validate_warns_of_bindings_that_one_gesture_sets_off(write, first, second, clash):
    write("input.toml", f'kind = "input"\n[contexts.a]\nuse = "{first}"\nrun = "{second}"\n[contexts.b]\nx = "{first}"')
    assert faults() == (["input.toml:4 W501"] if clash else [])
    assert all(f"{clash} sets off both `use` and `run`" in fault.message for fault in diagnostics())


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ('contexts.a.b = "key.a | hold | tap"', "E501", "only one of"),
        ('contexts.a.b = "mouse.wheel | hold"', "E501", "can be held"),
        ('contexts.a.b = "key.a | curve(0)"', "E104", "more than 0"),
        ("priority.menu = 1", "E202", "unknown context"),
        ('pad_mappings = "none.txt"', "E201", "no file"),
        ('pad_mappings = "pads.txt"', "E501", "not an SDL controller mapping"),
    ],
)
def test_faulty_manifest_is_located(write, line, code, words):
    write("input.toml", f'kind = "input"\n{line}'), write("pads.txt", "# Pads\nMy pad: a=b0")
    fault = only_fault()
    assert (str(fault.code), fault.location.line) == (code, 2) and words in fault.message
