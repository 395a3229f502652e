"""Shares events between the overlay and the game. This module does not import ImGui.

A press belongs to whoever had it first until it is let go, so neither side is left with a key held.
"""

from typing import Protocol

from cinder.extend import ControlChanged, DeviceEvent, DeviceLost, LayoutChanged, TextTyped

TOGGLE = "key.f1"
_DESK_DEVICES = (0, -1)  # the real keyboard and mouse, and what `Input.inject` sends


class Taker(Protocol):
    wants_keyboard: bool

    def wants_mouse(self, pointer: tuple[float, float]) -> bool: ...

    def feed(self, event: DeviceEvent) -> None: ...


class Gate:
    def __init__(self, visible: bool) -> None:
        self.visible = visible
        self.pointer: tuple[float, float] | None = None
        self.labels: dict[str, str] = {}
        """What is printed on each typing key."""
        self._games: set[tuple[str, int]] = set()  # the controls that the game holds, with their devices
        self._taken: set[tuple[str, int]] = set()

    def filter(self, events: list[DeviceEvent], taker: Taker | None, game_holds_pointer: bool) -> list[DeviceEvent]:
        """Feeds `taker` all of the keyboard and the mouse, and returns what the game may see."""
        left: list[DeviceEvent] = []
        for event in events:
            if taker and not (isinstance(event, ControlChanged) and event.device not in _DESK_DEVICES):
                taker.feed(event)
            if self._passes(event, taker, game_holds_pointer):
                left.append(event)
        if taker and taker.wants_keyboard:
            keys = {held for held in self._games if held[0].startswith("key.")}
            self._games -= keys
            self._taken |= keys
            left += [ControlChanged(control, 0.0, device) for control, device in sorted(keys)]
        return left

    def _passes(self, event: DeviceEvent, taker: Taker | None, game_holds_pointer: bool) -> bool:
        if isinstance(event, ControlChanged):
            control = event.control
            if event.device not in _DESK_DEVICES or control.startswith("pad."):
                return True
            if control == "mouse.position" and isinstance(event.value, tuple):
                self.pointer = event.value
            if control == "mouse.delta" and self.visible and game_holds_pointer:
                return self._dragging(self._games)  # or else the way to a panel would turn the camera
            if control.startswith(("mouse.position", "mouse.delta", "mouse.wheel")):
                return taker is None or not self._wants_mouse(taker)
            return self._press(event, taker) if event.value else self._release(event)
        match event:
            case TextTyped():
                return not (taker and taker.wants_keyboard)
            case LayoutChanged(labels):
                self.labels = labels
            case DeviceLost(device):
                self._games = {held for held in self._games if held[1] != device}
                self._taken = {held for held in self._taken if held[1] != device}
        return True

    def _press(self, event: ControlChanged, taker: Taker | None) -> bool:
        held = (event.control, event.device)
        if held not in self._games and held not in self._taken:
            self.visible ^= event.control == TOGGLE
            if event.control.startswith("key."):
                taken = bool(taker and taker.wants_keyboard)
            elif (taken := self._wants_mouse(taker)) and taker:
                taker.wants_keyboard = True  # the click may start a text field, and keys may follow in this frame
            (self._taken if taken else self._games).add(held)
        return held in self._games

    def _release(self, event: ControlChanged) -> bool:
        held = (event.control, event.device)
        taken = held in self._taken
        self._taken.discard(held)
        self._games.discard(held)
        return not taken

    def _wants_mouse(self, taker: Taker | None) -> bool:
        if self._dragging(self._games):
            return False
        return self._dragging(self._taken) or bool(taker and self.pointer and taker.wants_mouse(self.pointer))

    @staticmethod
    def _dragging(held: set[tuple[str, int]]) -> bool:
        return any(control.startswith("mouse.") for control, _ in held)
