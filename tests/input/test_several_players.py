"""Two players on one keyboard, and actions as columns."""

import pytest

from cinder import InputError, ManifestError
from cinder.platform.events import ControlChanged, DeviceLost, PadConnected
from tests.input.driving import step

MAP = """
[contexts.play]
move = ["dpad(key.w, key.a, key.s, key.d)", "dpad(key.up, key.left, key.down, key.right)"]
fire = ["key.space", "key.enter", "pad.a"]
"""
SPLIT = 'split_keyboard = [{ player = 1, keys = ["key.up", "key.left", "key.down", "key.right", "key.enter"] }]' + MAP


def test_real_keys_go_to_their_owners_and_are_let_go_with_the_focus(bind):
    controls = bind(SPLIT).input
    controls.begin_frame([ControlChanged("key.w", 1.0, 0), ControlChanged("key.left", 1.0, 0)])
    assert controls.each([0, 1, 2]).value("move").tolist() == [[0, 1], [-1, 0], [0, 0]]
    controls.begin_frame([DeviceLost(0)])
    assert not controls.each([0, 1]).value("move").any() and not controls.pressed("move")


def test_an_injected_key_goes_to_its_owner_and_to_everyone(bind):
    controls = step(bind(SPLIT), "key.enter")
    assert controls.pressed("fire") and controls.each([0, 1]).just_pressed("fire").tolist() == [False, True]


def test_a_caption_names_what_the_player_can_press(bind):
    controls = bind(SPLIT).input
    space, enter, button = map(controls.label, controls.bindings("fire"))
    assert [controls.caption("fire", -1, None, None, player) for player in range(3)] == [space, enter, button]
    controls.begin_frame([PadConnected(device, "Pad", "model") for device in (1, 2)])
    assert controls.caption("fire", -1, None, None, 1) == button


@pytest.mark.parametrize(
    ("keys", "message"), [("key.upp", "unknown control"), ("pad.a", "is not a key"), ("key.shift", "two players")]
)
def test_a_wrong_key_is_refused(bind, keys, message):
    with pytest.raises(ManifestError, match=message):
        bind(f'split_keyboard = [{{ player = 1, keys = ["key.left_shift"] }}, {{ player = 2, keys = ["{keys}"] }}]')


def test_columns_follow_the_order_and_the_number_of_rows(bind):
    app = bind(MAP)
    app.input.player(3).inject("pad.a")
    controls = step(app)
    assert controls.each([3, 0, 3]).pressed("fire").tolist() == [True, False, True]
    assert controls.each([]).value("move").shape == (0, 2)
    app.input.player(3).inject("pad.a", 0)
    assert step(app).each([0, 3]).just_released("fire").tolist() == [False, True]
    with pytest.raises(InputError, match="whole number"):
        controls.each([0, 16])
