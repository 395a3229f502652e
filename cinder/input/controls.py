"""What each device's controls are doing, and in which order they went down."""

import math
from collections.abc import Iterable

from cinder.input.language import EITHER_SIDE, PARTS, Pair, is_pad

PRESSED, RELEASED = 0.5, 0.4  # apart, so that a trigger which trembles at the edge is pressed once
_AT_REST = 0.25  # a stick that is let go does not return to exactly 0
_SIDED = frozenset(part for name in EITHER_SIDE for part in PARTS[name])

Held = tuple[str, int]
"""A physical control, and the device that it is on."""


def is_pressed(value: Pair, was_pressed: bool) -> bool:
    return math.hypot(*value) >= (RELEASED if was_pressed else PRESSED)


class Controls:
    def __init__(self) -> None:
        self.values: dict[str, dict[int, Pair]] = {}
        """By physical control, then device."""
        self.down: set[Held] = set()
        self.active: dict[Held, int] = {}
        """Those that are away from rest, numbered in the order in which they left it."""
        self._either_since: dict[str, int] = {}  # for `key.ctrl` and the like: since when one side or the other is down
        self._presses = 0

    def copy(self) -> "Controls":
        other = Controls()
        other.values = {control: devices.copy() for control, devices in self.values.items()}
        other.down, other.active = self.down.copy(), self.active.copy()
        other._either_since, other._presses = self._either_since.copy(), self._presses
        return other

    def change(self, control: str, device: int, value: Pair) -> None:
        held = (control, device)
        self.values.setdefault(control, {})[device] = value
        (self.down.add if is_pressed(value, held in self.down) else self.down.discard)(held)
        if math.hypot(*value) <= _AT_REST:
            self.active.pop(held, None)
        elif held not in self.active:
            self.active[held], self._presses = self._presses, self._presses + 1
        if control in _SIDED:
            self._follow_either_side()

    def lose(self, device: int) -> None:
        for control, devices in self.values.items():
            devices.pop(device, None)
            self.down.discard((control, device))
            self.active.pop((control, device), None)
        self._follow_either_side()

    def _follow_either_side(self) -> None:
        for name in EITHER_SIDE:
            if holding := self._holding(name):
                self._either_since.setdefault(name, self.active[holding[0]])
            else:
                self._either_since.pop(name, None)

    def is_down(self, control: str) -> bool:
        for part in PARTS[control]:
            for device in self.values.get(part, ()):
                if (part, device) in self.down:
                    return True
        return False

    def make_chord(self, buttons: Iterable[str], source: Held, *, in_order: bool) -> bool:
        """Whether the buttons are down, with all that is on a pad on one pad; and, if `in_order`, before the source."""
        before = self.active.get(source, math.inf) if in_order else math.inf
        pads = {source[1]} if is_pad(source[0]) else None
        for button in buttons:
            holding = self._holding(button)
            devices = {held[1] for held in holding if self._either_since.get(button, self.active[held]) < before}
            if is_pad(button):
                devices = pads = devices if pads is None else devices & pads
            if not devices:
                return False
        return True

    def _holding(self, control: str) -> list[Held]:
        seen = ((part, device) for part in PARTS[control] for device in self.values.get(part, ()))
        return [held for held in seen if held in self.down]
