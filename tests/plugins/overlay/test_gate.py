from types import SimpleNamespace

from hypothesis import given, strategies as st

from cinder.platform.events import ControlChanged
from cinder.plugins.overlay.gate import Gate

CONTROLS = ["key.w", "key.f1", "mouse.left", "mouse.right"]
FRAMES = st.lists(st.tuples(st.booleans(), st.booleans(), st.lists(st.sampled_from(CONTROLS), max_size=4)))


def taker(keyboard, mouse):
    return SimpleNamespace(wants_keyboard=keyboard, wants_mouse=lambda _: mouse, feed=lambda _: None)


@given(FRAMES)
def test_game_holds_only_what_is_down_and_no_key_while_the_overlay_types(frames):
    gate, down, games = Gate(True), set(), set()
    gate.pointer = (0, 0)
    for keyboard, mouse, toggled in frames:
        events = []
        for control in toggled:
            down ^= {control}
            events.append(ControlChanged(control, float(control in down)))
        for event in gate.filter(events, taker(keyboard, mouse), False):
            assert bool(event.value) != (event.control in games)
            games ^= {event.control}
        assert games <= down and not (keyboard and games & {"key.w", "key.f1"})


def test_freed_pointer_turns_the_camera_only_while_a_button_is_held_in_the_scene():
    gate, move, press = Gate(True), ControlChanged("mouse.delta", (1, 0)), ControlChanged("mouse.right", 1)
    assert gate.filter([move, press, move], taker(False, False), True) == [press, move]


def test_pads_are_never_taken():
    events = [ControlChanged("pad.a", 1, 1), ControlChanged("pad.a", 1, -1)]
    assert Gate(True).filter(events, taker(True, True), False) == events
