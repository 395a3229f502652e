"""Making a binding out of the next control that the user presses."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from cinder.core.errors import InputError, suggest
from cinder.input.language import COMPOSITES, EITHER_SIDE, TIMINGS, WHEEL, Binding, Pair, is_pad
from cinder.platform.events import PAD_STICKS

_MODIFIER_KEYS = {side: key for key, sides in EITHER_SIDE.items() for side in sides}
_STICK_DEADZONE = 0.2


class Conflict(NamedTuple):
    """Another action that the same gesture sets off, with its binding."""

    context: str
    action: str
    binding: str


class Listeners(NamedTuple):
    """The players whose presses a rebinding takes, on each kind of device."""

    keyboard: Collection[int]
    pads: Collection[int]


def wants_pad(old: Binding | None, width: int, part: str | None) -> bool | None:
    """Whether a pad is heard, or else the keyboard and mouse. For a new button it is None, which is either."""
    place = _place_of(part, old)
    if place is None and width == 2:
        return True
    return None if old is None else is_pad(old.controls[place or 0])


class Rebinding:
    """What `Input.listen` returns."""

    def __init__(
        self,
        old: Binding | None,
        width: int,
        part: str | None,
        listeners: Listeners,
        apply: Callable[[Binding], list[Conflict]],
    ) -> None:
        self.waiting = True
        self.binding: str | None = None
        """The new binding, once it is made. It stays None if the user cancels."""
        self.conflicts: list[Conflict] = []
        self.cancelled_by = {"pad.start"}
        """Besides Escape: buttons that cancel it while it waits for the other kind of device."""
        self._listeners = listeners
        self._wants_pad = wants_pad(old, width, part)
        self._old = old
        self._width = width
        self._place = _place_of(part, old)
        self._apply = apply
        self._held: list[str] = []
        self._was_stick = old is not None and old.controls[0] in PAD_STICKS

    def cancel(self) -> None:
        self.waiting = False

    def _takes(self, control: str, player: int | None) -> bool:
        """Other players play on."""
        listeners = self._listeners.pads if is_pad(control) else self._listeners.keyboard
        return self.waiting and player in listeners

    def _press(self, control: str, value: Pair) -> None:
        wants_stick = self._place is None and (self._was_stick or self._width == 2)
        if control == "key.escape":
            self.cancel()
        elif self._wants_pad not in (None, is_pad(control)):
            self.waiting = control not in self.cancelled_by
        elif wants_stick != (control in PAD_STICKS):
            return
        elif wants_stick:
            self._finish(self._with_stick(control, value))
        elif self._place is not None:
            if control not in WHEEL:
                self._finish(self._with_part(control, self._place))
        elif control in _MODIFIER_KEYS:  # it may be the start of a chord
            self._held.append(control)
        else:
            self._finish(self._with_button(control))

    def _release(self, control: str) -> None:
        if control in self._held:
            self._held.remove(control)
            self._finish(self._with_button(control))

    def _finish(self, binding: Binding) -> None:
        self.waiting, self.binding, self.conflicts = False, str(binding), self._apply(binding)

    def _with_button(self, control: str) -> Binding:
        old = self._old
        modifiers = old.modifiers if old and old.is_button else ()
        kept = tuple(modifier for modifier in modifiers if control not in WHEEL or modifier[0] not in TIMINGS)
        return Binding(tuple(dict.fromkeys(_MODIFIER_KEYS[key] for key in self._held)), (control,), kept, 1)

    def _with_stick(self, control: str, value: Pair) -> Binding:
        if not (self._old and self._was_stick):
            return Binding((), (control,), (("deadzone", (_STICK_DEADZONE,)),), 2)
        axis = "x" if abs(value[0]) >= abs(value[1]) else "y"
        modifiers = tuple((axis if name in ("x", "y") else name, given) for name, given in self._old.modifiers)
        return replace(self._old, controls=(control,), modifiers=modifiers)

    def _with_part(self, control: str, place: int) -> Binding:
        """A button that already is another part swaps places with the old one."""
        assert self._old is not None
        controls = [self._old.controls[place] if each == control else each for each in self._old.controls]
        controls[place] = control
        return replace(self._old, controls=tuple(controls))


def _place_of(part: str | None, old: Binding | None) -> int | None:
    parts = COMPOSITES[old.composite] if old and old.composite else ()
    if part is None and not parts:
        return None
    if not parts:
        raise InputError(f"`part` is for a `dpad` or an `axis`, and the binding there is `{old or 'none'}`")
    if part not in parts:
        raise InputError(f"`part` must say which button of `{old}` to change; {suggest(part or '', parts)}")
    return parts.index(part)
