"""Turns the events of keys, the mouse and pads into the state of named actions."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from cinder.core.errors import InputError, suggest
from cinder.core.subsystems import Subsystem
from cinder.input.bindings import (
    EITHER_SIDE,
    MOVEMENTS,
    PRESS_THRESHOLD,
    WIDTHS,
    ZERO,
    Binding,
    InputMap,
    Pair,
    unknown_control,
)
from cinder.platform.events import ControlChanged, DeviceLost, Event

_INJECTED = -1  # the device that `inject` speaks as, which losing focus does not release


class _Timeline:
    """What one kind of reader (ticks, or frames) has yet to see, and what it sees now."""

    def __init__(self) -> None:
        self.waiting: Counter[tuple[str, bool]] = Counter()  # by action, and whether it is a press
        self.edges: set[tuple[str, bool]] = set()
        self.moved: dict[str, Pair] = {}
        self.movement: dict[str, Pair] = {}

    def advance(self, *, one_each: bool) -> None:
        self.edges = set(self.waiting)
        self.waiting = self.waiting - Counter(self.edges) if one_each else Counter()
        self.movement, self.moved = self.moved, {}


class Input(Subsystem):
    """`ctx.input`. In a fixed stage, edges and mouse movement are those since the last tick; elsewhere, the last frame.

    So exactly one tick sees each press and each release, at any frame rate.
    """

    id = "input"

    def __init__(self, input_map: InputMap) -> None:
        self._map = input_map
        self._active = dict(input_map.contexts)
        self._controls: dict[str, dict[int, Pair]] = {}  # by control, then device
        self._down: set[str] = set()
        self._beaten: set[tuple[Binding, str]] = set()  # bindings, each with a control that it cannot see
        self._injected: list[Event] = []
        self._ticks, self._frames = _Timeline(), _Timeline()
        self._now = self._frames

    def pressed(self, action: str) -> bool:
        """Whether the action is held. A tap too short to span a tick counts for one."""
        return self.just_pressed(action) or action in self._down

    def just_pressed(self, action: str) -> bool:
        return (self._known(action), True) in self._now.edges

    def just_released(self, action: str) -> bool:
        return (self._known(action), False) in self._now.edges

    def value(self, action: str) -> Any:
        """A float, or (x, y) for an action with two axes, where up is +y. The strongest binding wins."""
        x, y = self._strongest(self._known(action), self._now.movement)
        return (x + 0.0, y + 0.0) if self._map.widths[action] == 2 else x + 0.0

    def enable(self, context: str) -> None:
        self._switch(context, True)

    def disable(self, context: str) -> None:
        self._switch(context, False)

    def inject(self, control: str, value: float | Sequence[float] = 1.0) -> None:
        """Sets a control from the next frame on, as a device would: `inject("key.w")`, then `inject("key.w", 0)`."""
        if control not in WIDTHS:
            raise InputError("; ".join(unknown_control(control)))
        numbers = [float(number) for number in value] if isinstance(value, Iterable) else [float(value)]
        if len(numbers) != WIDTHS[control] or not all(map(math.isfinite, numbers)):
            raise InputError(f"`{control}` takes {WIDTHS[control]} finite number(s), not {value!r}")
        given = (numbers[0], numbers[1]) if len(numbers) == 2 else numbers[0]
        self._injected.append(ControlChanged(EITHER_SIDE.get(control, [control])[0], given, _INJECTED))

    def _begin_frame(self, events: Iterable[Event]) -> None:
        injected, self._injected = self._injected, []
        for event in (*events, *injected):
            if isinstance(event, DeviceLost):
                for control, devices in self._controls.items():
                    if control != "mouse.position":
                        devices.pop(event.device, None)
                self._find_edges({})
            elif isinstance(event, ControlChanged):
                self._change(event)
        self._frames.advance(one_each=False)
        self._now = self._frames

    def _begin_tick(self) -> None:
        self._ticks.advance(one_each=True)
        self._now = self._ticks

    def _end_tick(self) -> None:
        self._now = self._frames

    def _change(self, event: ControlChanged) -> None:
        x, y = event.value if isinstance(event.value, tuple) else (event.value, 0.0)
        if event.control in MOVEMENTS:
            for timeline in (self._ticks, self._frames):
                so_far = timeline.moved.get(event.control, ZERO)
                timeline.moved[event.control] = (so_far[0] + x, so_far[1] + y)
            if event.control == "mouse.wheel":  # a notch is a press and a release
                self._find_edges({event.control: (x, y)})
                self._find_edges({})
        elif event.control == "mouse.position":
            self._controls[event.control] = {0: (x, y)}
        else:
            self._controls.setdefault(event.control, {})[event.device] = (x, y)
            self._find_edges({})

    def _read(self, control: str) -> Pair:
        sides = EITHER_SIDE.get(control, (control,))
        return _longest(value for side in sides for value in self._controls.get(side, {}).values())

    def _live(self) -> list[tuple[str, Binding]]:
        return [(action, binding) for context, action, binding in self._map.bindings if self._active[context]]

    def _strongest(self, action: str, movement: dict[str, Pair]) -> Pair:
        def value(binding: Binding) -> Pair:
            return binding.value(lambda c: ZERO if (binding, c) in self._beaten else movement.get(c) or self._read(c))

        return _longest(value(binding) for name, binding in self._live() if name == action)

    def _find_edges(self, movement: dict[str, Pair]) -> None:
        live = [binding for _, binding in self._live()]
        chords = [each for each in live if each.held and all(self._read(c)[0] >= PRESS_THRESHOLD for c in each.held)]
        # A control that went to a longer chord stays hidden from the shorter binding until it is let go.
        self._beaten = {(each, control) for each, control in self._beaten if self._read(control) != ZERO} | {
            (each, control)
            for chord in chords
            for each in live
            for control in {*each.controls} & {*chord.controls}
            if {*each.held} < {*chord.held}
        }
        for action in self._map.widths:
            down = math.hypot(*self._strongest(action, movement)) >= PRESS_THRESHOLD
            if down != (action in self._down):
                self._down ^= {action}
                self._ticks.waiting[action, down] += 1
                self._frames.waiting[action, down] += 1

    def _switch(self, context: str, active: bool) -> None:
        if context not in self._active:
            raise InputError(f"there is no input context `{context}`; {suggest(context, self._active)}")
        self._active[context] = active
        self._find_edges({})

    def _known(self, action: str) -> str:
        if action not in self._map.widths:
            hint = suggest(action, self._map.widths) if self._map.widths else "the project's `input` declares none"
            raise InputError(f"there is no action `{action}`; {hint}")
        return action


def _longest(values: Iterable[Pair]) -> Pair:
    return max(values, key=lambda value: math.hypot(*value), default=ZERO)
