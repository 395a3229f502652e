"""What a window reports, as plain data, and the names of the controls. This module does not import SDL."""

from dataclasses import dataclass
from string import ascii_lowercase

Value = float | tuple[float, float]

# Keys are named for their place on a US keyboard. The numbers are USB HID usage ids, which SDL's scancodes follow.
_KEY_RUNS = {
    4: f"{' '.join(ascii_lowercase)} 1 2 3 4 5 6 7 8 9 0 enter escape backspace tab space minus equals "
    "left_bracket right_bracket backslash iso_hash",
    51: "semicolon apostrophe grave comma period slash caps_lock f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 print_screen "
    "scroll_lock pause insert home page_up delete end page_down right left down up num_lock numpad_divide "
    "numpad_multiply numpad_minus numpad_plus numpad_enter numpad_1 numpad_2 numpad_3 numpad_4 numpad_5 numpad_6 "
    "numpad_7 numpad_8 numpad_9 numpad_0 numpad_period iso_backslash menu",
    103: "numpad_equals " + " ".join(f"f{number}" for number in range(13, 25)),
    135: "ro kana yen convert nonconvert",
    224: "left_ctrl left_shift left_alt left_super right_ctrl right_shift right_alt right_super",
}
KEYS = {first + n: f"key.{name}" for first, run in _KEY_RUNS.items() for n, name in enumerate(run.split())}
CODED_KEYS = {code: f"key.code_{code}" for code in range(1, 512)}
"""Every scancode by number, so that a key with no name can still be bound."""
_TYPING = [*range(4, 40), 42, *range(44, 57), *range(84, 88), *range(89, 101), 103, 135, 137]
TYPING_KEYS = {code: KEYS[code] for code in _TYPING}
"""Those that enter or erase a character."""
MOUSE_BUTTONS = {1: "mouse.left", 2: "mouse.middle", 3: "mouse.right", 4: "mouse.back", 5: "mouse.forward"}
_PAD_BUTTONS = (
    "a b x y back guide start left_stick_press right_stick_press left_shoulder right_shoulder "
    "dpad_up dpad_down dpad_left dpad_right misc paddle_1 paddle_2 paddle_3 paddle_4 touchpad"
)
PAD_BUTTONS = {number: f"pad.{name}" for number, name in enumerate(_PAD_BUTTONS.split())}
PAD_STICKS = ("pad.left_stick", "pad.right_stick")
PAD_TRIGGERS = ("pad.left_trigger", "pad.right_trigger")


@dataclass(frozen=True)
class ControlChanged:
    """A button's value is 0 or 1. For `mouse.delta` and `mouse.wheel` it is a movement, not a position."""

    control: str
    value: Value
    device: int = 0
    """Tells pads apart. It is never a position in a list."""


@dataclass(frozen=True)
class DeviceLost:
    """Nothing more will come from a pad that was unplugged, or (0) from the keyboard and mouse after losing focus."""

    device: int


@dataclass(frozen=True)
class PadConnected:
    device: int
    name: str
    model: str
    """SDL's GUID, which stays the same when the pad is plugged in again."""


@dataclass(frozen=True)
class TextTyped:
    """Characters as the user's layout or input method made them. Backspace is `\\b`."""

    text: str


@dataclass(frozen=True)
class LayoutChanged:
    labels: dict[str, str]
    """What is printed on each typing key, by control."""


@dataclass(frozen=True)
class CloseRequested:
    pass


DeviceEvent = ControlChanged | DeviceLost | PadConnected | TextTyped | LayoutChanged | CloseRequested


_POINTER = ("mouse.position", "mouse.delta")


def add_event(events: list[DeviceEvent], event: ControlChanged) -> None:
    """A move of the mouse joins the last if nothing else came between, so that a fast mouse costs a frame no more."""
    for back in range(1, min(len(events), len(_POINTER)) + 1) if event.control in _POINTER else ():
        last = events[-back]
        if not (isinstance(last, ControlChanged) and last.control in _POINTER and last.device == event.device):
            break
        if last.control == event.control:
            assert isinstance(last.value, tuple) and isinstance(event.value, tuple)
            summed = (last.value[0] + event.value[0], last.value[1] + event.value[1])
            events[-back] = ControlChanged(
                event.control, summed if event.control == "mouse.delta" else event.value, event.device
            )
            return
    events.append(event)
