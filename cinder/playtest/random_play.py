"""The `random` step: what a restless player would press, drawn from a seed."""

import math
import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from cinder.app.app import App
from cinder.input.language import PARTS, UNBOUND, WIDTHS, Binding
from cinder.platform.events import PAD_STICKS, PAD_TRIGGERS, Value

Gesture = dict[str, Value]

_SECONDS = (0.02, 2.0)  # that a control is held or left alone. Long holds cross a level, and short ones find races
_MOVING, _PRESSING, _IN_A_MENU = 0.85, 0.4, 0.2  # the chance that a control is used for the next while
_FULL_TILT = 0.7
_MOUSE_SPEED = 400.0  # pixels a second


@dataclass(frozen=True)
class RandomInput:
    names: tuple[str, ...]
    """Actions and controls."""
    avoided: tuple[str, ...]
    in_menus: tuple[str, ...]
    """The UI's controls, for while a menu is open."""


class RandomPlayer:
    """Each action has a rhythm of its own, so that they meet in every combination."""

    def __init__(self, plan: RandomInput, *, seed: str, player: int) -> None:
        self._plan, self._player = plan, player
        self._random = random.Random(seed)  # Python promises that `random()` repeats in every version
        self._held: dict[str, tuple[Gesture, float]] = {}  # by name, with the seconds that it has left

    def controls(self, app: App) -> Gesture:
        """For the next tick."""
        chances = {name: _MOVING if self._width(app, name) == 2 else _PRESSING for name in self._plan.names}
        if self._plan.in_menus and app.ui.menu_of(self._player):
            chances |= dict.fromkeys(self._plan.in_menus, _IN_A_MENU)
        seconds, before = app.simulation.run_inputs.rate.seconds, self._held
        self._held = {}
        for name, chance in chances.items():
            gesture, left = before.get(name, ({}, 0.0))
            if left <= 0:  # a button comes up before it goes down again
                is_used = self._random.random() < chance and (chance == _MOVING or not gesture)
                gesture = self._gesture(app, name, seconds) if is_used else {}
                left = _SECONDS[0] * (_SECONDS[1] / _SECONDS[0]) ** self._random.random()
            self._held[name] = gesture, left - seconds
        return {control: value for gesture, _ in self._held.values() for control, value in gesture.items()}

    def let_go(self) -> None:
        self._held = {name: ({}, left) for name, (_, left) in self._held.items()}

    def _width(self, app: App, name: str) -> int:
        return app.input.input_map.widths.get(name) or WIDTHS[name]

    def _bindings(self, app: App, names: Collection[str]) -> Iterator[Binding]:
        """As they are now, in the contexts that are on."""
        controls = app.input
        for context, action in controls.input_map.bindings:
            if action in names and controls.is_enabled(context):
                yield from controls.bound((context, action), self._player)
        for name in (name for name in names if name not in controls.input_map.widths):
            yield Binding((), (name,), (), WIDTHS[name])

    def _gesture(self, app: App, name: str, seconds: float) -> Gesture:
        bindings = list(self._bindings(app, [name]))
        if not bindings:
            return {}
        binding = bindings[self._below(len(bindings))]
        first, count = self._below(len(binding.controls)), len(binding.controls)
        is_diagonal = binding.composite == "dpad" and self._below(2)
        chosen = [binding.controls[(first + step) % count] for step in range(1 + is_diagonal)]
        gesture: Gesture = dict.fromkeys(binding.held, 1.0)
        gesture |= {control: self._value(app, control, seconds) for control in chosen if control not in UNBOUND}
        avoided = {part for each in self._bindings(app, self._plan.avoided) for part in each.parts}
        is_usable = all(control not in UNBOUND and avoided.isdisjoint(PARTS[control]) for control in gesture)
        return gesture if is_usable else {}

    def _value(self, app: App, control: str, seconds: float) -> Value:
        draw = self._random.random
        if control == "mouse.position":
            width, height = app.display.rendering.size
            return float(self._below(width)), float(self._below(height))
        if control == "mouse.delta":
            return round((2 * draw() - 1) * _MOUSE_SPEED * seconds, 2), round(
                (draw() - draw()) * _MOUSE_SPEED * seconds, 2
            )
        if control == "mouse.wheel":
            return 1.0 if self._below(2) else -1.0
        if control not in (*PAD_STICKS, *PAD_TRIGGERS):
            return 1.0
        tilt, angle = 1.0 if draw() < _FULL_TILT else draw(), math.tau * draw()
        if control in PAD_TRIGGERS:
            return round(tilt, 3)
        return round(tilt * math.cos(angle), 3), round(tilt * math.sin(angle), 3)  # alike in every maths library

    def _below(self, count: int) -> int:
        return int(self._random.random() * count)
