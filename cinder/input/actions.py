"""The state of every action, as a set of devices drives it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from cinder.core.errors import InputError
from cinder.input.controls import Controls, Held, is_pressed
from cinder.input.language import EITHER_SIDE, PARTS, WHEEL, ZERO, Pair
from cinder.input.table import Entry, Table
from cinder.platform.events import ControlChanged

_INSTANT = 1e-9  # so that thirty frames of 1/60 s count as half a second
_STILL: Mapping[str, Pair] = {}
_NAMES = {part: (part, name) for name in EITHER_SIDE for part in PARTS[name]}
_MOUSE = 0  # the device that its position and its movements count as on


class _Timeline:
    """What one kind of reader (ticks, or frames) has yet to see, and what it sees now."""

    def __init__(self) -> None:
        self.waiting: Counter[tuple[str, bool]] = Counter()  # by action, and whether it is a press
        self.edges: set[tuple[str, bool]] = set()
        self.moved: dict[str, Pair] = {}
        self.movement: dict[str, Pair] = {}
        self.values: dict[str, Any] = {}
        """Those that have been asked for since anything changed."""

    def copy(self) -> "_Timeline":
        other = _Timeline()
        other.waiting.update(self.waiting)
        other.edges, other.moved, other.movement = self.edges.copy(), self.moved.copy(), self.movement.copy()
        return other

    def advance(self, *, one_each: bool) -> None:
        if not (self.waiting or self.edges or self.moved or self.movement):
            return
        self.values.clear()
        if self.waiting or self.edges:
            self.edges = set(self.waiting)
            self.waiting = self.waiting - Counter(self.edges) if one_each else Counter()
        self.movement, self.moved = self.moved, {}

    def skip(self) -> None:
        """Forgets what is waiting, but for the release of whatever the reader last saw held."""
        releases = [edge for edge, count in self.waiting.items() if count > self.waiting[edge[0], True]]
        self.waiting, self.moved = Counter(releases), {}


@dataclass
class _Progress:
    """How far one binding has got."""

    hidden: set[Held] = field(default_factory=set)
    """The physical controls that other bindings have taken."""
    in_chord: set[Held] = field(default_factory=set)
    """Those of them that went to a longer chord. They stay hidden until they are let go."""
    engaged: bool = False
    """Whether its controls are down."""
    since: float | None = None
    """When the press that is being timed began."""
    peak: Pair = ZERO
    passing: bool = False
    """Whether a timed binding lets its value through."""

    def copy(self) -> "_Progress":
        return _Progress(self.hidden.copy(), self.in_chord.copy(), self.engaged, self.since, self.peak, self.passing)

    def time(self, kind: str, limit: float, engaged: bool, now: float, *, by_user: bool) -> bool:
        """Returns whether a tap has just ended. Only a press or release `by_user` counts as part of a gesture."""
        elapsed = math.nan if self.since is None else now - self.since
        in_time, changed = elapsed <= limit + _INSTANT, engaged != self.engaged
        if changed and engaged:
            self.passing = by_user and kind == "double_tap" and in_time
            self.since = now if by_user and not self.passing else None  # a third tap starts a new pair
        elif changed:
            self.passing = False
        elif engaged and kind == "hold":
            self.passing = elapsed >= limit - _INSTANT
        return changed and not engaged and by_user and kind == "tap" and in_time


class Actions:
    """In a fixed stage, edges and mouse movement are those since the last tick; elsewhere, since the last frame.

    So exactly one tick sees each press and each release, at any frame rate.
    """

    def __init__(self, table: Table, time: float = 0.0, ticking: bool = False) -> None:
        self._table = table
        self._time = time
        self._ticking = ticking
        self.tick_edges, self._frames = _Timeline(), _Timeline()
        self._controls = Controls()
        self._pointer: dict[str, Pair] = {}  # `mouse.position`, once it has one
        self._progress: dict[object, _Progress] = defaultdict(_Progress)  # by the key of an entry
        self._tapped: dict[str, Pair] = {}  # the value of each action's last press, if that was a `tap`
        self._used: set[str] = set()  # physical controls that are down, and that a binding has seen
        self._down: set[str] = set()
        self._quiet: set[str] = set()  # actions that are down with no press, and so get no release
        self._driven: dict[str, Mapping[int, Pair]] = {}  # what a program has given each action, by source

    def pressed(self, action: str) -> bool:
        """Whether the action is held. A tap too short to span a tick counts for one."""
        if action in self._table.widths:
            return (action, True) in self._now.edges or action in self._down
        return (action, True) in self._now.edges or is_pressed(as_pair(self.value(action)), False)

    def just_pressed(self, action: str) -> bool:
        """Whether the action was pressed since the last tick or, outside the fixed stages, since the last frame."""
        return (self._with_edges(action), True) in self._now.edges

    def just_released(self, action: str) -> bool:
        """Whether the action was let go since the last tick or, outside the fixed stages, since the last frame."""
        return (self._with_edges(action), False) in self._now.edges

    @property
    def has_edges(self) -> bool:
        """Whether anything has just been pressed or released."""
        return bool(self._now.edges)

    def _with_edges(self, name: str) -> str:
        if name not in self._table.widths and name not in PARTS:
            self._table.loose(name)
            raise InputError(f"only an action or a single control is just pressed or released, not `{name[:200]}`")
        return name

    def value(self, action: str) -> Any:
        """Returns a float, or (x, y) for an action with two axes, where up is +y. The strongest binding wins."""
        values = self._now.values
        if action not in values:
            values[action] = self._value(action)
        return values[action]

    def _value(self, action: str) -> Any:
        if action not in self._table.widths:
            x, y = self._value_of(entry := self._table.loose(action), self._now.movement)
            return (x + 0.0, y + 0.0) if entry.binding.width == 2 else x + 0.0
        tapped = self._tapped.get(action, ZERO) if self.just_pressed(action) else ZERO
        passing = [e for e in self._table.entries[action] if not e.binding.timing or self._progress[e.key].passing]
        x, y = _longest(
            [*(self._value_of(entry, self._now.movement) for entry in passing), tapped, self._given(action)]
        )
        return (x + 0.0, y + 0.0) if self._table.widths[action] == 2 else x + 0.0

    def drive(self, action: str, value: float | Pair, *, source: int) -> None:
        """For environments: gives an action a value, as one more binding would. A recording does not hold it."""
        self._driven[action] = {**self._driven.get(action, {}), source: as_pair(value)}
        self._update([action])

    def _given(self, action: str) -> Pair:
        """Only in a context that is active."""
        return (
            _longest(self._driven[action].values()) if action in self._driven and self._table.entries[action] else ZERO
        )

    @property
    def _now(self) -> _Timeline:
        return self.tick_edges if self._ticking else self._frames

    def _copy(self) -> "Actions":
        other = Actions(self._table)
        other._become(self)
        return other

    def _become(self, other: "Actions") -> None:
        self._table, self._time, self._ticking = other._table, other._time, other._ticking
        self.tick_edges, self._frames = other.tick_edges.copy(), other._frames.copy()
        self._controls, self._pointer, self._tapped = (
            other._controls.copy(),
            other._pointer.copy(),
            other._tapped.copy(),
        )
        self._progress = defaultdict(_Progress, {key: each.copy() for key, each in other._progress.items()})
        self._used, self._down, self._quiet = other._used.copy(), other._down.copy(), other._quiet.copy()
        self._driven = other._driven.copy()

    def _go_back(self, other: "Actions", *, keeps_devices: bool) -> None:
        """With `keeps_devices`, what real devices hold stays so. Or else a key let go since would stay down."""
        now, pointer = self._controls.values, self._pointer
        self._become(other)
        if keeps_devices:
            self._pointer |= pointer
            for control in now | self._controls.values:
                present, then = now.get(control, {}), self._controls.values.get(control, {})
                for device in present | then:
                    if device >= 0 and present.get(device, ZERO) != then.get(device, ZERO):
                        self._change(ControlChanged(control, present.get(device, ZERO), device))

    def _pass_time(self, seconds: float) -> None:
        self._time += seconds
        if self._table.timed:
            self._update(self._table.timed)

    def _change(self, event: ControlChanged) -> None:
        control, value = event.control, as_pair(event.value)
        if control == "mouse.wheel":
            control, value = WHEEL[value[0] < 0], (abs(value[0]), 0.0)
        affected = self._table.affected.get(control, ())
        if control in ("mouse.delta", *WHEEL):
            for timeline in (self.tick_edges, self._frames):
                so_far = timeline.moved.get(control, ZERO)
                timeline.moved[control] = (so_far[0] + value[0], so_far[1] + value[1])
            if control in WHEEL:  # a notch is a press and a release
                for name, press in product((control, "mouse.wheel") * bool(value[0]), (True, False)):
                    self._edge(name, press)
                self._update(affected, {control: value})
                self._update(affected)
        elif control == "mouse.position":
            self._pointer[control] = value
            self._forget_values()
        else:
            if self._controls.values.get(control, {}).get(event.device) == value and not self._table.timed:
                return
            names = _NAMES.get(control, (control,))
            before = [*map(self._controls.is_down, names)]
            self._controls.change(control, event.device, value)
            self._note_edges(names, before)
            if not self._controls.is_down(control):
                self._used.discard(control)
            self._update(affected)

    def _lose(self, device: int) -> None:
        names = [*filter(self._controls.is_down, (*self._controls.values, *EITHER_SIDE))]
        self._controls.lose(device)
        self._note_edges(names, [True] * len(names))
        self._used = set(filter(self._controls.is_down, self._used))
        self._update(self._table.entries, by_user=False)

    def _note_edges(self, controls: Sequence[str], were_down: Sequence[bool]) -> None:
        """A control can be read as an action is, with no input map."""
        for control, was_down in zip(controls, were_down, strict=True):
            if self._controls.is_down(control) != was_down:
                self._edge(control, not was_down)

    def _player_of(self, device: int) -> int | None:
        return None

    def _use(self, table: Table) -> None:
        self._table = table
        live = {entry.key for entries in table.entries.values() for entry in entries}
        for key in self._progress.keys() - live:
            del self._progress[key]
        self._down &= table.entries.keys()
        self._quiet &= table.entries.keys()
        self._update(table.entries, by_user=False)

    def _value_of(self, entry: Entry, movement: Mapping[str, Pair]) -> Pair:
        hidden, binding, controls = self._progress[entry.key].hidden, entry.binding, self._controls
        in_order, known = binding.is_button, {*controls.values, *movement, *self._pointer}

        def read(control: str) -> Pair:
            if control == "mouse.wheel":
                return strongest_of(WHEEL[0])[0] - strongest_of(WHEEL[1])[0], 0.0
            return ZERO if known.isdisjoint(PARTS[control]) else strongest_of(control)

        def strongest_of(control: str) -> Pair:
            strongest = ZERO
            for part in PARTS[control]:
                devices = controls.values.get(part) or {_MOUSE: movement.get(part) or self._pointer.get(part, ZERO)}
                for device, value in devices.items():
                    if math.hypot(*value) <= math.hypot(*strongest) or (part, device) in hidden:
                        continue
                    if entry.deaf_to and self._player_of(device) in entry.deaf_to:
                        continue
                    if not binding.held or controls.make_chord(binding.held, (part, device), in_order=in_order):
                        strongest = value
            return strongest

        return binding.value(read)

    def _update(self, actions: Iterable[str], movement: Mapping[str, Pair] = _STILL, *, by_user: bool = True) -> None:
        self._forget_values()
        used = frozenset() if by_user else frozenset(self._used)
        for action in actions:
            entries = self._table.entries[action]
            pressing = [entry for entry in entries if self._advance(action, entry, movement, by_user)]
            is_driven = bool(self._driven) and is_pressed(self._given(action), action in self._down)
            if (is_down := bool(pressing) or is_driven) == (action in self._down):
                continue
            self._down ^= {action}
            if action in self._quiet or (pressing and all(entry.binding.parts & used for entry in pressing)):
                self._quiet ^= {action}  # or else the key that opens a menu would also close it
            else:
                self._edge(action, is_down)

    def _forget_values(self) -> None:
        self.tick_edges.values.clear()
        self._frames.values.clear()

    def _advance(self, action: str, entry: Entry, movement: Mapping[str, Pair], by_user: bool) -> bool:
        """Returns whether the binding presses its action."""
        progress, timing = self._progress[entry.key], entry.binding.timing
        if entry.claims or progress.hidden:
            self._hide(entry, progress)
        value = self._value_of(entry, movement)
        engaged = is_pressed(value, progress.engaged)
        if engaged:
            progress.peak = value
            self._used.update(filter(self._controls.is_down, entry.binding.parts))
        if timing:
            let_go = engaged or self._controls.down.isdisjoint(progress.hidden)
            if progress.time(*timing, engaged, self._time, by_user=by_user and let_go) and action not in self._down:
                self._edge(action, True)
                self._edge(action, False)
                self._tapped[action] = progress.peak
        progress.engaged = engaged
        return progress.passing if timing else engaged

    def _hide(self, entry: Entry, progress: _Progress) -> None:
        controls = self._controls
        progress.in_chord &= controls.active.keys()
        progress.hidden = set(progress.in_chord)
        for claim in entry.claims:
            for device in controls.values.get(claim.part) or [_MOUSE]:
                source = (claim.part, device)
                if controls.make_chord(claim.held, source, in_order=claim.in_order):
                    progress.hidden.add(source)
                    # A direction that was held before the chord began is only lent to it.
                    pressed_for_it = source in controls.active and controls.make_chord(
                        claim.held, source, in_order=True
                    )
                    if claim.by_chord and pressed_for_it:
                        progress.in_chord.add(source)

    def _edge(self, action: str, press: bool) -> None:
        if press:
            self._tapped.pop(action, None)
        self.tick_edges.waiting[action, press] += 1
        self._frames.waiting[action, press] += 1


def as_pair(value: float | Pair) -> Pair:
    return value if isinstance(value, tuple) else (value, 0.0)


def _longest(values: Iterable[Pair]) -> Pair:
    return max(values, key=lambda value: math.hypot(*value), default=ZERO)
