"""`ctx.input`: hands the events of keys, the mouse and pads to actions, players, text entry and rebinding."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from cinder.core.arrays import Array
from cinder.core.errors import InputError, suggest
from cinder.core.subsystems import Service, SubsystemContext
from cinder.input.actions import Actions, as_pair
from cinder.input.bindings import InputMap, Slot
from cinder.input.columns import InputColumns
from cinder.input.controls import Held, is_pressed
from cinder.input.keymap import AllChoices, Keymap, KeymapSnapshot
from cinder.input.labels import control_label, label_of
from cinder.input.language import (
    COMPOSITES,
    MOVEMENTS,
    PARTS,
    WHEEL,
    WIDTHS,
    Binding,
    unknown_control,
)
from cinder.input.players import MAX_PLAYERS
from cinder.input.rebinding import Conflict, Listeners, Rebinding, wants_pad
from cinder.input.table import Table
from cinder.input.variables import read_input
from cinder.manifest.expression import INPUTS_READ
from cinder.platform.events import (
    TYPING_KEYS,
    ControlChanged,
    DeviceEvent,
    DeviceLost,
    LayoutChanged,
    PadConnected,
    TextTyped,
    add_event,
)
from cinder.platform.window import Window

_LONGEST_RUMBLE = 60.0
_KEYBOARD = 0  # and the mouse. Pads count up from 1, and what is injected for each player counts down from -1.
_SPLIT = 1 << 40  # plus a player's number: their part of a split keyboard
_TYPING = frozenset(TYPING_KEYS.values())


class _Snapshot(NamedTuple):
    keymap: KeymapSnapshot
    everyone: Actions
    players: dict[int, Actions]
    keyboard_player: int
    last_player: int | None
    injected: list[DeviceEvent]
    pressed: dict[Held, bool]
    pads: dict[int, PadConnected]
    models: dict[int, str]
    pointer: tuple[bool, bool]
    text: tuple[bool, str, int]


class PlayerInput(Actions):
    """The actions as one player's devices drive them."""

    def __init__(self, owner: "Input", number: int) -> None:
        super().__init__(owner._table_of(number), owner._time, owner._ticking)
        self._owner = owner
        self._number = number

    def inject(self, control: str, value: float | Sequence[float] | Array = 1.0) -> None:
        add_event(self._owner._injected, _injection(control, value, self._number))

    def rumble(self, low: float, high: float | None = None, *, seconds: float = 0.2) -> None:
        self._owner._rumble([self._number], low, high, seconds)

    def listen(self, action: str, index: int = 0, *, part: str | None = None, context: str | None = None) -> Rebinding:
        """As `Input.listen`. This and the next three change this player's bindings alone."""
        return self._owner._listen(self._owner._slot(action, context), index, part, self._number, self._number)

    def bindings(self, action: str, *, context: str | None = None) -> list[str]:
        return [str(binding) for binding in self._owner.bound(self._owner._slot(action, context), self._number)]

    def rebind(self, action: str, bindings: str | Iterable[str], *, context: str | None = None) -> list[Conflict]:
        return self._owner._rebind(self._owner._slot(action, context), bindings, self._number)

    def reset_bindings(self, action: str | None = None) -> None:
        """Goes back to those that all players share."""
        self._owner._reset(action, self._number)


class Input(Actions, Service):
    """Reads actions from every device together, and manages bindings. It is `ctx.input` and `app.input`."""

    id = "input"

    def __init__(self, input_map: InputMap, file: Path | None = None, replayed: AllChoices | None = None) -> None:
        """`file` is the user's. In a replay, `replayed` holds the recorded choices, and no real device is touched."""
        self._keymap, self._replaying = Keymap(input_map, file, replayed), replayed is not None
        self._just_switched: set[str] = set()  # by the game, in this frame
        super().__init__(self._keymap.table())
        self._window: Window | None = None
        self.players: dict[int, PlayerInput] = {}
        self._views: list[Actions] = [self]
        self._pads: dict[int, PadConnected] = {}  # by player
        self._models: dict[int, str] = {}  # of the pad that each player had last
        self._keyboard_player = 0
        self._injected: list[DeviceEvent] = []
        self._pressed: dict[Held, bool] = {}  # whether each press went to text or to rebinding
        self._last_player: int | None = None  # who last pressed or let go of anything in this frame
        self._rebindings: dict[int | None, Rebinding] = {}  # by the player whose own bindings each changes
        self._labels: dict[str, str] = {}
        self.interceptor: Callable[[DeviceEvent], bool] | None = None  # the UI's: whether it takes an event for itself
        self._relative_mouse = self.pointer_is_free = self._typing = False
        self._text, self._text_limit = "", 0

    @property
    def input_map(self) -> InputMap:
        return self._keymap.input_map

    @property
    def first_choices(self) -> AllChoices:
        """As the run began: the bindings that all share, and each player's own."""
        return self._keymap.first_choices

    def init(self, context: SubsystemContext) -> None:
        self._window = None if self._replaying else context.find(Window)
        if self._window:
            self._window.add_pad_mappings(self.input_map.pad_mappings)
        self.relative_mouse = self.input_map.relative_mouse
        if self._keymap.load(context.log):
            self._rebuild()

    def on_frame(self, dt: float) -> None:
        for file in self._keymap.files:
            file.poll()

    def shutdown(self) -> None:
        for file in self._keymap.files:
            file.flush()
        self.relative_mouse = False
        self._window = None

    def take_snapshot(self) -> _Snapshot:
        return _Snapshot(
            keymap=self._keymap.take_snapshot(),
            everyone=self._copy(),
            players={number: player._copy() for number, player in self.players.items()},
            keyboard_player=self._keyboard_player,
            last_player=self._last_player,
            injected=self._injected.copy(),
            pressed=self._pressed.copy(),
            pads=self._pads.copy(),
            models=self._models.copy(),
            pointer=(self._relative_mouse, self.pointer_is_free),
            text=(self._typing, self._text, self._text_limit),
        )

    def restore_snapshot(self, snapshot: _Snapshot | None) -> None:
        """In a window, real devices stay as they are."""
        if snapshot is None:
            return
        has_devices = self._window is not None
        self._go_back(snapshot.everyone, keeps_devices=has_devices)
        for number in [*snapshot.players, *(each for each in self.players if each not in snapshot.players)]:
            idle = snapshot.players.get(number) or Actions(self._table, self._time)
            self.player(number)._go_back(idle, keeps_devices=has_devices)
        self._keyboard_player, self._last_player = snapshot.keyboard_player, snapshot.last_player
        self._injected = snapshot.injected.copy()
        if has_devices:
            real = {held: taken for held, taken in self._pressed.items() if held[1] >= _KEYBOARD}
            self._pressed = {held: taken for held, taken in snapshot.pressed.items() if held[1] < _KEYBOARD} | real
        else:
            self._pressed, self._pads, self._models = (
                snapshot.pressed.copy(),
                snapshot.pads.copy(),
                snapshot.models.copy(),
            )
        self._cancel_rebindings()
        self._set_pointer(*snapshot.pointer)
        typing, self._text, self._text_limit = snapshot.text
        if typing != self._typing:
            self._set_typing(typing)
        if self._keymap.restore_snapshot(snapshot.keymap):
            self._rebuild()

    # Contexts

    def enable(self, context: str) -> None:
        """Switches on an input context, which is a named group of actions."""
        self.switch_context(context, True)
        self._just_switched.add(context)

    def disable(self, context: str) -> None:
        """Switches off an input context."""
        self.switch_context(context, False)
        self._just_switched.add(context)

    def is_enabled(self, context: str) -> bool:
        """Whether an input context is switched on."""
        if context not in self._keymap.active:
            raise InputError(f"there is no input context `{context}`; {suggest(context, self._keymap.active)}")
        return self._keymap.active[context]

    def switched_contexts(self) -> dict[str, bool]:
        """For a save: those that are not as the input map starts them."""
        return {name: active for name, active in self._keymap.active.items() if active != self.input_map.contexts[name]}

    def restore_contexts(self, switched: Mapping[str, bool], *, but: Collection[str], in_frame: bool) -> None:
        """From a save. What the game has switched in the frame that loads it stays."""
        for name in self._keymap.active.keys() - but - (self._just_switched if in_frame else set()):
            self.switch_context(name, switched.get(name, self.input_map.contexts[name]))

    def switch_context(self, context: str, active: bool) -> None:
        if self.is_enabled(context) != active:
            self._keymap.active[context] = active
            self._rebuild()

    def use_map(self, input_map: InputMap) -> None:
        """The user's bindings stay where they still fit, and contexts stay as the game has switched them."""
        old = self.input_map
        if input_map.key_owners != old.key_owners:  # or else a key that changes hands would never be let go
            self._handle(DeviceLost(_KEYBOARD))
        self._keymap.use_map(input_map)
        self._cancel_rebindings()
        if input_map.relative_mouse != old.relative_mouse:
            self.relative_mouse = input_map.relative_mouse
        if self._window:
            self._window.add_pad_mappings(input_map.pad_mappings)
        self._rebuild()

    def _cancel_rebindings(self) -> None:
        while self._rebindings:
            self._rebindings.popitem()[1].cancel()

    def _table_of(self, player: int) -> Table:
        return self._keymap.table(player) if self._keymap.differs_by_player else self._table

    def _rebuild(self) -> None:
        self._use(self._keymap.table())
        for number, view in self.players.items():
            view._use(self._table_of(number))

    def show_in(self, variables: dict[str, Any]) -> None:
        """Brings `input.NAME` up to date."""
        for name in INPUTS_READ.intersection(variables):
            with suppress(InputError):  # a reload has removed the action
                variables[name] = read_input(self, name, variables[name])

    # Devices and players

    def player(self, number: int) -> PlayerInput:
        """Returns one player's input. Players count from 0, and one with no device reads as idle."""
        if not (isinstance(number, int | Integral) and 0 <= number < MAX_PLAYERS):
            raise InputError(f"a player is a whole number from 0 to {MAX_PLAYERS - 1}, not {number!r}")
        if number not in self.players:
            self.players[int(number)] = PlayerInput(self, int(number))
            self._views = [self, *self.players.values()]
        return self.players[number]

    def each(self, players: ArrayLike) -> InputColumns:
        """For a column of players' numbers: `each(pilot.player).value("move")` has a row for each."""
        return InputColumns(self, self.player, players)

    @property
    def pads(self) -> dict[int, str]:
        """The name of each connected pad, by player."""
        return {player: self._pads[player].name for player in sorted(self._pads)}

    @property
    def keyboard_player(self) -> int:
        """The player that the keyboard and mouse belong to."""
        return self._keyboard_player

    @keyboard_player.setter
    def keyboard_player(self, number: int) -> None:
        if self.player(number) is not (previous := self.player(self._keyboard_player)):
            previous._lose(_KEYBOARD)
            self._keyboard_player = int(number)

    @property
    def relative_mouse(self) -> bool:
        """Whether the pointer is hidden and held in the window, so that `mouse.delta` never meets an edge."""
        return self._relative_mouse

    @relative_mouse.setter
    def relative_mouse(self, relative: bool) -> None:
        self._set_pointer(bool(relative), self.pointer_is_free)

    def free_pointer(self, free: bool) -> None:
        """A menu needs the pointer, whatever the game has asked for."""
        self._set_pointer(self._relative_mouse, free)

    def _set_pointer(self, relative: bool, free: bool) -> None:
        if self._window and (relative and not free) != (self._relative_mouse and not self.pointer_is_free):
            self._window.set_relative_mouse(relative and not free)
        self._relative_mouse, self.pointer_is_free = relative, free

    def rumble(self, low: float, high: float | None = None, *, seconds: float = 0.2) -> None:
        """Shakes every pad's heavy and light motor, each from 0 to 1. It replaces the rumble before it."""
        self._rumble(self._pads, low, high, seconds)

    def _rumble(self, players: Iterable[int], low: float, high: float | None, seconds: float) -> None:
        motors = [float(low), float(low if high is None else high)]
        if any(map(math.isnan, motors)) or not seconds >= 0:
            raise InputError(f"cannot rumble at {motors[0]} and {motors[1]} for {seconds} seconds")
        low, high = (min(max(motor, 0.0), 1.0) for motor in motors)
        for player in players:
            if self._window and player in self._pads:
                self._window.rumble(self._pads[player].device, low, high, min(float(seconds), _LONGEST_RUMBLE))

    def inject(self, control: str, value: float | Sequence[float] | Array = 1.0) -> None:
        """Sets a control from the next frame on, as a device would: `inject("key.w")`, then `inject("key.w", 0)`."""
        add_event(self._injected, _injection(control, value, 0))

    # Text

    def start_text(self, text: str = "", *, limit: int = 256) -> None:
        """Lets the user edit `text`, up to `limit` characters. Meanwhile the keys that type set off no actions."""
        self._text, self._text_limit = text, limit
        self._set_typing(True)

    def stop_text(self) -> str:
        """Ends the editing that `start_text` began, and returns the line."""
        self._set_typing(False)
        return self._text

    @property
    def text(self) -> str:
        """The line that the user has typed so far."""
        return self._text

    @property
    def typing(self) -> bool:
        """Whether the user is editing text."""
        return self._typing

    def inject_text(self, text: str) -> None:
        """Types text in the next frame. `\\b` is Backspace."""
        self._injected.append(TextTyped(str(text)))

    def _set_typing(self, on: bool) -> None:
        self._typing = on
        if self._window:
            self._window.set_text_entry(on)

    # Rebinding. `context` is needed only for an action that is in several.

    def bindings(self, action: str, *, context: str | None = None) -> list[str]:
        """Returns the action's present bindings, as they are written in a manifest."""
        return [str(binding) for binding in self.bound(self._slot(action, context))]

    def label(self, binding: str) -> str:
        """Returns a binding as the user would call it, with the letters on this keyboard: `Ctrl + Z`."""
        return label_of(self._keymap.parse(binding), self._labels)

    def rebind(self, action: str, bindings: str | Iterable[str], *, context: str | None = None) -> list[Conflict]:
        """Replaces the action's bindings, and returns those of other actions that they clash with."""
        return self._rebind(self._slot(action, context), bindings, None)

    def _rebind(self, slot: Slot, bindings: str | Iterable[str], owner: int | None) -> list[Conflict]:
        parsed = [self._keymap.parse(text, slot[1]) for text in ([bindings] if isinstance(bindings, str) else bindings)]
        self._bind(slot, parsed, owner)
        return self._keymap.conflicts(slot, parsed, owner)

    def listen(
        self,
        action: str,
        index: int = 0,
        *,
        part: str | None = None,
        context: str | None = None,
        player: int | None = None,
    ) -> Rebinding:
        """Waits for the next control that is pressed, and makes it the action's binding number `index`, or a new one.

        Escape cancels. Only the old binding's kind of device is heard, and only one player: by default whoever asked.
        """
        return self._listen(self._slot(action, context), index, part, player, None)

    def _listen(self, slot: Slot, index: int, part: str | None, player: int | None, owner: int | None) -> Rebinding:
        if not (isinstance(index, Integral) and index >= 0):
            raise InputError(f"`index` is a whole number from 0, not {index!r}")

        def apply(binding: Binding) -> list[Conflict]:
            before = self.bound(slot, owner)
            self._bind(slot, [*before[:index], binding, *before[index + 1 :]], owner)
            return self._keymap.conflicts(slot, [binding], owner)

        old, width = next(iter(self.bound(slot, owner)[index:]), None), self.input_map.widths[slot[1]]
        rebinding = Rebinding(old, width, part, self._listeners(player, wants_pad(old, width, part)), apply)
        for other in [other for other in self._rebindings if other == owner or None in (other, owner)]:
            self._rebindings.pop(other).cancel()
        self._rebindings[owner] = rebinding
        return rebinding

    def reset_bindings(self, action: str | None = None) -> None:
        """Puts back the manifest's bindings for every player, for one action or for all."""
        self._reset(action, None)

    def _reset(self, action: str | None, owner: int | None) -> None:
        if action is not None:
            self._table.known(action)
        self._keymap.reset(action, owner)
        self._rebuild()

    def save_bindings(self) -> None:
        """Writes this run's changes to the user's file, if there is one. A write that fails is tried again later."""
        self._keymap.save()

    def _listeners(self, player: int | None, for_pad: bool | None) -> Listeners:
        if player is not None:
            self.player(player)
            return Listeners([player], [player])
        asker = self._keyboard_player if self._last_player is None else self._last_player
        pads = self._pads if for_pad and self._pads and asker not in self._pads else [asker]
        keyboard = [asker] if for_pad else [self._keyboard_player, 0]  # `inject` counts as player 0
        return Listeners(keyboard, list(pads))

    def _slot(self, action: str, context: str | None) -> Slot:
        self._table.known(action)
        return self._keymap.slot(action, context)

    def bound(self, slot: Slot, player: int | None = None) -> tuple[Binding, ...]:
        return self._keymap.bound(slot, player)

    def _bind(self, slot: Slot, bindings: Sequence[Binding], owner: int | None) -> None:
        self._keymap.bind(slot, bindings, owner)
        self._rebuild()

    def caption(self, action: str, index: int, part: str | None, context: str | None, player: int | None = None) -> str:
        """The label of one binding, or of one of its parts, or "" if there is none. With -1 it is the first binding,
        or for a player the first that their keys or their pad can press."""
        slot = next(each for each in self.input_map.bindings if each[1] == action and context in (None, each[0]))
        bound = self.bound(slot, player)
        if index < 0:
            index = 0 if player is None else self._first_within_reach(bound, player)
        for binding in bound[index : index + 1]:
            parts = dict(zip(COMPOSITES.get(binding.composite or "", ()), binding.controls, strict=False))
            if part and part in parts:
                return control_label(parts[part], self._labels)
            return label_of(binding, self._labels)
        return ""

    def _first_within_reach(self, bound: Sequence[Binding], player: int) -> int:
        owners = self.input_map.key_owners
        has_keys = player == self._keyboard_player or (player in owners.values() and player not in self._pads)
        for index, binding in enumerate(bound):
            owner = owners.get(min(binding.parts, default=""), self._keyboard_player)
            if (not has_keys) if binding.controls[0].startswith("pad.") else (has_keys and owner == player):
                return index
        on_pads = (index for index, binding in enumerate(bound) if binding.controls[0].startswith("pad."))
        return 0 if player == self._keyboard_player else next(on_pads, 0)

    # The frame

    def take_injected(self) -> list[DeviceEvent]:
        injected, self._injected = self._injected, []
        return injected

    def begin_frame(self, events: Iterable[DeviceEvent], dt: float = 0.0) -> None:
        self._just_switched.clear()
        self._last_player = None
        for view in self._views:
            view._pass_time(dt)
        for event in events:
            self._handle(event)
        for view in self._views:
            view._frames.advance(one_each=False)
            view._ticking = False

    def begin_tick(self) -> None:
        for view in self._views:
            view.tick_edges.advance(one_each=True)
            view._ticking = True

    def end_tick(self) -> None:
        for view in self._views:
            view._ticking = False

    def views(self) -> list[Actions]:
        return self._views

    def _player_of(self, device: int) -> int | None:
        if device >= _SPLIT:
            return device - _SPLIT
        if device > _KEYBOARD:
            return next((player for player, pad in self._pads.items() if pad.device == device), None)
        return self._keyboard_player if device == _KEYBOARD else -1 - device

    def player_of(self, device: int) -> int:
        """Who an event's device belongs to."""
        return self._player_of(device) or 0

    def _views_of(self, device: int) -> list[Actions]:
        player = self._player_of(device)
        return [self] if player is None else [self, self.player(player)]

    def _handle(self, event: DeviceEvent) -> None:
        owners = self.input_map.key_owners
        if isinstance(event, ControlChanged) and event.control in owners:
            owner = owners[event.control]
            event = ControlChanged(event.control, event.value, -1 - owner if event.device < 0 else _SPLIT + owner)
        elif isinstance(event, DeviceLost) and event.device == _KEYBOARD:
            for owner in sorted(set(owners.values())):
                self._handle(DeviceLost(_SPLIT + owner))
        if isinstance(event, ControlChanged) and self._swallow(event):
            return
        if self.interceptor and self.interceptor(event):
            return
        match event:
            case ControlChanged():
                for view in self._views_of(event.device):
                    view._change(event)
            case DeviceLost(device):
                for view in self._views_of(device):
                    view._lose(device)
                self._pressed = {held: taken for held, taken in self._pressed.items() if held[1] != device}
                self._pads = {player: pad for player, pad in self._pads.items() if pad.device != device}
            case PadConnected() if free := [n for n in range(MAX_PLAYERS) if n not in self._pads]:
                player = min(free, key=lambda number: self._models.get(number) != event.model)
                self._pads[player], self._models[player] = event, event.model
            case TextTyped(text) if self._typing:
                for character in text:
                    if character == "\b":
                        self._text = self._text[:-1]
                    elif character >= " " and len(self._text) < self._text_limit:
                        self._text += character
            case LayoutChanged(labels):
                self._labels = labels

    def _swallow(self, event: ControlChanged) -> bool:
        """Whether rebinding or text entry takes the event. What they take stays theirs until it is let go."""
        control, value, held = event.control, as_pair(event.value), (event.control, event.device)
        player = self._player_of(event.device)
        rebinding = next((each for each in self._rebindings.values() if each._takes(control, player)), None)
        if control in (*MOVEMENTS, "mouse.position"):
            if rebinding and control.startswith("mouse.wheel") and value[0]:
                rebinding._press(control if control in WHEEL else WHEEL[value[0] < 0], value)
                return True
            return False
        was_pressed = held in self._pressed
        if is_pressed(value, was_pressed) == was_pressed:
            return self._pressed.get(held, False)
        self._last_player = player
        if was_pressed:
            del self._pressed[held]
            if rebinding:
                rebinding._release(control)
            return False
        shortcut = self._controls.is_down("key.ctrl") or self._controls.is_down("key.super")
        self._pressed[held] = bool(rebinding) or (self._typing and control in _TYPING and not shortcut)
        if rebinding:
            rebinding._press(control, value)
        return self._pressed[held]


def _injection(control: str, value: float | Sequence[float] | Array, player: int) -> ControlChanged:
    if control not in WIDTHS:
        raise InputError("; ".join(unknown_control(control)))
    numbers = [float(number) for number in value] if isinstance(value, Iterable) else [float(value)]
    if len(numbers) != WIDTHS[control] or not all(map(math.isfinite, numbers)):
        raise InputError(f"`{control}` takes {WIDTHS[control]} finite number(s), not {value!r}")
    given = (numbers[0], numbers[1]) if len(numbers) == 2 else numbers[0]
    return ControlChanged(control if control in MOVEMENTS else PARTS[control][0], given, -1 - player)
