"""Carries the window's events to an ImGui context, and its wishes back: capture, cursor, text entry and clipboard."""

from imgui_bundle import imgui

from cinder.extend import KEYS, ControlChanged, DeviceEvent, DeviceLost, TextTyped, Window
from cinder.plugins.overlay.gate import Gate

Rect = tuple[float, float, float, float]

_RESPELLED = {"equals": "equal", "grave": "grave_accent", "iso_backslash": "oem102", "numpad_period": "keypad_decimal"}
_RESPELLED |= {"numpad_minus": "keypad_subtract", "numpad_plus": "keypad_add", "numpad_equals": "keypad_equal"}
_RESPELLED |= {f"numpad_{name}": f"keypad_{name}" for name in ("divide", "multiply", "enter")}
_RESPELLED |= {name: f"{name}_arrow" for name in ("left", "right", "up", "down")}
_RESPELLED |= {f"{digit}": f"_{digit}" for digit in range(10)} | {f"numpad_{n}": f"keypad{n}" for n in range(10)}
_KEYS: dict[str, imgui.Key] = {
    control: key
    for control in KEYS.values()
    if (key := getattr(imgui.Key, _RESPELLED.get(control[4:], control[4:]), None)) is not None
}
_MODIFIERS = {name: getattr(imgui.Key, f"mod_{name}") for name in ("ctrl", "shift", "alt", "super")}
_BUTTONS = {f"mouse.{name}": number for number, name in enumerate(("left", "right", "middle", "back", "forward"))}
_WHEEL = {"mouse.wheel": 1, "mouse.wheel_up": 1, "mouse.wheel_down": -1}
_CURSORS = {1: "ibeam", 2: "sizeall", 3: "sizens", 4: "sizewe", 5: "sizenesw", 6: "sizenwse", 7: "hand", 10: "no"}
_EVERYWHERE = (-1e9, -1e9, 1e9, 1e9)


class Bridge:
    """Events are kept until the next ImGui frame, so `feed` and `wants_mouse` need no current context."""

    def __init__(self, window: Window | None) -> None:
        self.wants_keyboard = False
        self._window = window
        self._listening = False
        self._events: list[DeviceEvent] = []
        self.down: set[str] = set()
        self._covered: list[Rect] = []
        if window:
            platform = imgui.get_platform_io()
            platform.platform_get_clipboard_text_fn = lambda _: window.clipboard
            platform.platform_set_clipboard_text_fn = lambda _, text: setattr(window, "clipboard", text)

    def feed(self, event: DeviceEvent) -> None:
        if self._listening:
            self._events.append(event)

    def wants_mouse(self, pointer: tuple[float, float]) -> bool:
        """ImGui's own answer is for where the pointer was a frame ago, and a quick click would fall through."""
        x, y = self._in_points(*pointer)
        return any(left <= x < right and top <= y < bottom for left, top, right, bottom in self._covered)

    def _in_points(self, x: float, y: float) -> tuple[float, float]:
        density = self._window.density if self._window else 1.0
        return x / density, y / density

    def begin_frame(self, gate: Gate) -> None:
        io = imgui.get_io()
        if not self._listening and gate.pointer:
            io.add_mouse_pos_event(*self._in_points(*gate.pointer))
        for event in self._events:
            match event:
                case ControlChanged("mouse.position", (x, y)):
                    io.add_mouse_pos_event(*self._in_points(x, y))
                case ControlChanged(control, float() | int() as value):
                    self._change(io, control, value, gate.labels.get(control, ""))
                case TextTyped(text):
                    io.add_input_characters_utf8("".join(filter(str.isprintable, text)))
                case DeviceLost(0):
                    for control in sorted(self.down):
                        self._change(io, control, 0, gate.labels.get(control, ""))
        self._events, self._listening = [], True

    def _change(self, io: imgui.IO, control: str, value: float, label: str) -> None:
        if control in _WHEEL:
            io.add_mouse_wheel_event(0, _WHEEL[control] * value)
            return
        (self.down.add if value else self.down.discard)(control)
        if control in _BUTTONS:
            io.add_mouse_button_event(_BUTTONS[control], bool(value))
        elif control in _KEYS:
            if (name := control.rpartition("_")[2]) in _MODIFIERS:
                io.add_key_event(_MODIFIERS[name], bool({f"key.left_{name}", f"key.right_{name}"} & self.down))
            # Shortcuts go by the letter on the key, not by its place.
            io.add_key_event(_KEYS[f"key.{label}" if "a" <= label <= "z" else control], bool(value))

    def end_frame(self, covered: list[Rect], lend_pointer: bool) -> None:
        """`covered` is where there are panels."""
        state = imgui.get_current_context()
        claimed = state.want_capture_mouse_next_frame == 1 or len(state.open_popup_stack) > 0
        self._covered = [_EVERYWHERE] if claimed else covered
        typing = state.want_text_input_next_frame == 1 or imgui.get_io().want_text_input
        dragging_scene = imgui.is_any_mouse_down() and not imgui.get_io().want_capture_mouse
        unfinished = self.wants_keyboard and len(state.input_events_queue) > 0
        busy = state.active_id != 0 and not dragging_scene
        self.wants_keyboard = typing or busy or unfinished or state.want_capture_keyboard_next_frame == 1
        if self._window:
            cursor = _CURSORS.get(imgui.get_mouse_cursor(), "arrow")
            self._window.lend(pointer=lend_pointer, text=self.wants_keyboard, cursor=cursor)

    def rest(self) -> None:
        """Lets go of everything, since ImGui will not hear of the releases."""
        io = imgui.get_io()
        io.clear_events_queue()
        io.clear_input_keys()
        io.clear_input_mouse()
        imgui.internal.clear_active_id()
        self._events, self.down, self._covered = [], set(), []
        self.wants_keyboard = self._listening = False
        if self._window:
            self._window.lend(pointer=False, text=False, cursor="arrow")
