"""What counts as a press: the order and the devices of a chord, and controls that tremble."""

import random

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from tests.input.driving import frames_pressed, step

PLAY = """
[contexts.play]
move = "dpad(key.w, key.a, key.s, key.d)"
save = "key.ctrl + key.s"
save_as = "key.ctrl + key.shift + key.s"
jump = "pad.a"
special = "pad.left_shoulder + pad.a"
"""


def test_modifier_that_comes_after_the_key_makes_no_chord_and_the_key_goes_on(bind):
    app = bind(PLAY)
    for change in ("key.s", "key.ctrl", "-key.ctrl"):
        controls = step(app, change)
        assert (controls.pressed("save"), controls.value("move")) == (False, (0, -1))


def test_chord_is_made_once_for_each_press_of_its_last_button(bind):
    script = {0: "key.ctrl key.s", 1: "-key.ctrl", 2: "key.ctrl", 3: "-key.s", 4: "key.s", 5: "key.shift"}
    app = bind(PLAY)
    assert frames_pressed(app, "save", script, 6) == [0, 4]
    assert (app.input.pressed("save"), app.input.pressed("save_as"), app.input.value("move")) == (True, False, (0, 0))


def test_chord_of_a_higher_context_leaves_a_key_that_was_down_before_it(bind):
    app = bind('priority.menu = 1\ncontexts.play.fire = "key.f"\ncontexts.menu.find = "key.ctrl + key.f"')
    controls = step(app, "key.f", "key.ctrl", frames=2)
    assert (controls.pressed("fire"), controls.pressed("find")) == (True, False)


def test_halves_on_two_pads_make_no_chord(bind):
    app = bind(PLAY)
    app.input.player(0).inject("pad.left_shoulder"), app.input.player(1).inject("pad.a")
    assert (step(app).pressed("special"), app.input.pressed("jump")) == (False, True)
    app.input.player(0).inject("pad.a")
    assert (step(app).pressed("special"), app.input.pressed("jump")) == (True, True)


def test_direction_follows_its_modifier_in_either_order(bind):
    app = bind(PLAY + 'run = "key.alt + dpad(key.w, key.a, key.s, key.d)"')
    seen = [
        (step(app, change).value("move")[1], app.input.value("run")[1]) for change in ("key.w", "key.alt", "-key.alt")
    ]
    assert seen == [(1, 0), (0, 1), (1, 0)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from(["pad.left_shoulder", "pad.a"])), max_size=14))
def test_each_press_goes_to_the_chord_or_to_the_button_by_what_its_own_pad_holds(bind, toggles):
    app = bind(PLAY)
    down, meant = set(), {}
    for player, control in toggles:
        down ^= {(player, control)}
        app.input.player(player).inject(control, (player, control) in down)
        if control == "pad.a":
            meant[player] = "special" if (player, "pad.left_shoulder") in down else "jump"
        if (player, control) not in down and (control == "pad.a" or meant.get(player) == "special"):
            meant[player] = None
        app.run_frame()
        assert {action for action in ("jump", "special") if app.input.pressed(action)} == set(meant.values()) - {None}


@pytest.mark.parametrize(
    ("binding", "control", "value"),
    [
        ("pad.right_trigger", "pad.right_trigger", lambda amount: amount),
        ("pad.left_stick | y", "pad.left_stick", lambda amount: (0, amount)),
        ("pad.left_stick | deadzone(0.2)", "pad.left_stick", lambda amount: (amount + 0.1, 0)),
        ("pad.right_trigger | hold(0.1)", "pad.right_trigger", lambda amount: amount),
    ],
)
def test_control_that_trembles_at_the_threshold_is_pressed_once(bind, binding, control, value):
    app, noise = bind(f'contexts.a.fire = "{binding}"'), random.Random(1)
    amounts = [0.5 + noise.uniform(-2, 2) / 255 for _ in range(60)]
    assert sum(step(app, (control, value(amount))).just_pressed("fire") for amount in amounts) == 1
    assert step(app, (control, value(0.3))).just_released("fire")


def test_trembling_trigger_holds_its_chord(bind):
    app = bind('contexts.a.throw = "pad.left_trigger + pad.a"')
    step(app, ("pad.left_trigger", 0.51), "pad.a")
    assert all(step(app, ("pad.left_trigger", amount)).pressed("throw") for amount in (0.49, 0.51, 0.49))


def test_chord_lasts_while_either_side_of_its_modifier_is_down(bind):
    app = bind(PLAY + 'right_only = "key.right_ctrl + key.s"')
    changes = ["key.left_ctrl", "key.s", "key.right_ctrl", "-key.left_ctrl", "-key.right_ctrl", "key.left_ctrl"]
    seen = [(step(app, change).pressed("save"), app.input.pressed("right_only")) for change in changes]
    assert seen == [(save, False) for save in (False, True, True, True, False, False)]
