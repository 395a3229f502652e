"""Turns keys, pads and the mouse into a session's commands, and says which presses the game should not see."""

import math
from collections.abc import Callable
from typing import NamedTuple

from cinder.extend import ControlChanged, DeviceEvent, DeviceLost
from cinder.plugins.ui.layout import Key, Node
from cinder.plugins.ui.navigation import DIRECTIONS
from cinder.plugins.ui.session import Session

_PRESSED, _LET_GO = 0.5, 0.35  # apart, so that a stick that trembles at the edge moves the focus once
_FIRST_REPEAT, _REPEAT = 0.4, 0.1
_WHEEL = {"mouse.wheel": -1, "mouse.wheel_up": -1, "mouse.wheel_down": 1}


class SavedDevices(NamedTuple):
    held: Key | None = None
    pointer: tuple[float, float] = (-1.0, -1.0)
    down: tuple[tuple[tuple[str, int], bool], ...] = ()
    repeating: tuple[tuple[str, int], str, str | None] | None = None
    wait: float = 0.0


class Devices:
    def __init__(self, session: Session, pointer_is_held: Callable[[], bool]) -> None:
        self.held: Key | None = None
        """The control that the mouse's button went down on."""
        self._session = session
        self._pointer_is_held = pointer_is_held
        self._pointer = (-1.0, -1.0)
        self._down: dict[tuple[str, int], bool] = {}  # by control and device, whether the UI took the press
        self._repeating: tuple[tuple[str, int], str, str | None] | None = None  # the press, its command and its menu
        self._wait = 0.0

    def take_snapshot(self) -> SavedDevices:
        return SavedDevices(self.held, self._pointer, (*self._down.items(),), self._repeating, self._wait)

    def restore_snapshot(self, saved: SavedDevices) -> None:
        self.held, self._pointer, self._down = saved.held, saved.pointer, dict(saved.down)
        self._repeating, self._wait = saved.repeating, saved.wait

    def pass_time(self, dt: float) -> None:
        if self._repeating and (self._repeating[0] not in self._down or self._repeating[2] != self._session.menu):
            self._repeating = None
        self._wait -= dt
        if self._repeating and self._wait < 1e-9:
            self._wait = _REPEAT
            self._session.command(self._repeating[1])

    def intercept(self, event: DeviceEvent) -> bool:
        match event:
            case DeviceLost(device):
                self._down = {press: taken for press, taken in self._down.items() if press[1] != device}
                self.held = None
            case ControlChanged("mouse.position", (x, y)):
                self._pointer = (x, y)
                self._hover()
            case ControlChanged("mouse.delta"):
                return self._session.menu is not None
            case ControlChanged(control, float() | int() as notches) if control in _WHEEL:
                return self._turn_wheel(_WHEEL[control] * notches)
            case ControlChanged(control) if control in ("mouse.left", "pad.left_stick", *self._session.plan.controls):
                return self._button(event)
        return False

    def _button(self, event: ControlChanged) -> bool:
        press, session = (event.control, event.device), self._session
        x, y = event.value if isinstance(event.value, tuple) else (event.value, 0.0)
        if math.hypot(x, y) < (_LET_GO if press in self._down else _PRESSED):
            if self._down.pop(press, False) and event.control == "mouse.left":
                self._unclick()
            return False
        if press not in self._down:
            session.refresh()
            if session.listening:  # another player's press must not take the menu from the one who is rebinding
                self._down[press] = session.menu is not None
            elif event.control == "mouse.left":
                self._down[press] = self._click()
            else:
                tilt = ("right" if x > 0 else "left") if abs(x) > abs(y) else "up" if y > 0 else "down"
                self._down[press] = self._command(press, session.plan.controls.get(event.control, tilt))
        return self._down[press]

    def _command(self, press: tuple[str, int], command: str) -> bool:
        session = self._session
        if session.menu is None or not session.command(command):
            return False
        node = session.focus and session.tree().nodes.get(session.focus)
        flips = node and node.type == "toggle" and command in ("left", "right")
        self._repeating = (press, command, session.menu) if command in DIRECTIONS and not flips else None
        self._wait = _FIRST_REPEAT
        return True

    def _point(self) -> tuple[float, float]:
        scale = self._session.tree().scale
        return self._pointer[0] / scale, self._pointer[1] / scale

    def _under_pointer(self) -> list[Node]:
        """The topmost first."""
        session = self._session
        session.refresh()
        if session.menu is None and (not session.plan.has_pointer_targets or self._pointer_is_held()):
            return []
        point = self._point()
        return [node for node in reversed(session.reachable()) if node.box.within(node.clip).holds(*point)]

    def _target(self) -> Node | None:
        return next((node for node in self._under_pointer() if node.usable), None)

    def _hover(self) -> None:
        session = self._session
        if self.held:
            node = session.usable().get(self.held)
            if node and node.type == "slider":
                share = (self._point()[0] - node.track.x) / node.track.width
                session.slide(node, node["min"] + share * (node["max"] - node["min"]))
        elif session.listening is None:
            if node := self._target():
                session.move_to(node, scroll=False)
            elif session.menu is None:
                session.focus = None

    def _click(self) -> bool:
        if node := self._target():
            self._session.move_to(node, scroll=False)
            reach = node.type == "slider" and node.track.inset(-0.6 * node["font_size"], -node["padding"][1])
            self.held = node.key if not reach or reach.holds(*self._point()) else None
            self._hover()
        return node is not None or self._session.menu is not None

    def _unclick(self) -> None:
        held, self.held, node = self.held, None, self._target()
        if node and node.key == held:
            if node.type == "choice" and node.widget.x - 10 <= self._point()[0] < node.widget.center[0]:
                self._session.adjust(node, -1)
            else:
                self._session.press(node)

    def _turn_wheel(self, notches: float) -> bool:
        node = next((node for node in self._under_pointer() if node.overflow > 0), None)
        if node:
            self._session.scroll(node, notches)
            self._hover()
        return node is not None or self._session.menu is not None
