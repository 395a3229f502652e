import pytest

from cinder import Game, Input, InputError, ManualClock
from cinder.platform.events import ControlChanged, DeviceLost
from tests.support import only_fault, run

BINDINGS = """
kind = "input"
inactive = ["menu"]

[contexts.gameplay]
jump = ["key.space", "pad.a"]
save = ["key.ctrl + key.s"]
move = ["dpad(key.w, key.a, key.s, key.d)", "pad.left_stick | deadzone(0.2)"]
look = ["mouse.delta | scale(0.1)", "pad.right_stick | scale(0.1) | deadzone(0.1)"]

[contexts.menu]
accept = "key.enter"
"""


@pytest.fixture
def play(write, start):
    write("input.toml", BINDINGS)
    return lambda **options: start(render=False, overrides={"input": "input.toml"}, **options)


def held(app, *controls, **values):
    for control in controls:
        app.input.inject(control)
    for name, value in values.items():
        app.input.inject(f"pad.{name}", value)
    return run(app).input


def test_dpad_has_up_as_plus_y_and_unit_diagonals(play):
    assert held(app := play(), "key.w").value("move") == (0, 1)
    assert held(app, "key.a").value("move") == pytest.approx((-(0.5**0.5), 0.5**0.5))


def test_dead_zone_acts_on_the_raw_value(play):
    controls = held(play(), left_stick=(0.1, 0.1), right_stick=(1, 0))
    assert (controls.value("move"), controls.value("look")) == ((0, 0), pytest.approx((0.1, 0)))


def test_longer_chord_wins(play):
    controls = held(play(), "key.ctrl", "key.s")
    assert (controls.pressed("save"), controls.value("move")) == (True, (0, 0))


def test_inactive_context_is_silent_until_enabled(play):
    controls = held(play(), "key.enter")
    assert not controls.pressed("accept")
    controls.enable("menu")
    assert controls.pressed("accept")


def test_losing_a_device_releases_only_its_controls(play):
    controls = play().get(Input)
    controls.begin_frame([ControlChanged("key.w", 1.0), ControlChanged("pad.a", 1.0, 3)])
    controls.begin_frame([DeviceLost(3)])
    assert (controls.just_released("jump"), controls.value("move")) == (True, (0, 1))
    controls.begin_frame([DeviceLost(0)])
    assert (controls.just_released("move"), controls.value("move")) == (True, (0, 0))


class Counter(Game):
    presses = releases = 0
    turned = 0.0

    def fixed_update(self, app, dt):
        self.presses += app.input.just_pressed("jump")
        self.releases += app.input.just_released("jump")
        self.turned += app.input.value("look")[0]


@pytest.mark.parametrize("rate", [20, 60, 240])
@pytest.mark.parametrize("frames_held", [0, 1, 9])
def test_exactly_one_tick_sees_each_press_release_and_movement(play, rate, frames_held):
    app = play(clock=(clock := ManualClock()), game=(counter := Counter()))
    app.input.inject("key.space")
    app.input.inject("mouse.delta", (30, 0))
    for frame in range(24):
        if frame == frames_held:
            app.input.inject("key.space", 0)
        clock.advance(1 / rate)
        app.run_frame()
    assert (counter.presses, counter.releases, counter.turned) == (1, 1, pytest.approx(3))


def test_unknown_action_suggests_the_nearest(play):
    with pytest.raises(InputError, match="did you mean `jump`"):
        play().input.pressed("jmup")


@pytest.mark.parametrize(
    ("binding", "words", "column"),
    [
        ("key.spcae", "key.space", 6),
        ("key.a | deadzon(1)", "deadzone", 14),
        ("dpad(key.w, key.a)", "up, left, down, right", 6),
        ("key.a +", "ends too early", 13),
    ],
)
def test_faulty_binding_is_located_inside_its_string(write, binding, words, column):
    write("input.toml", f'kind = "input"\n[contexts.c]\na = "{binding}"')
    fault = only_fault()
    assert (str(fault.code), fault.location.line, fault.location.column) == ("E501", 3, column)
    assert words in fault.message + fault.hint
