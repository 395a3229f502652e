"""The binding language."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cinder.core.errors import suggest
from cinder.manifest.diagnostics import Code
from cinder.manifest.grammar import Grammar, TextError
from cinder.manifest.typos import POINT
from cinder.platform import events

Pair = tuple[float, float]
"""Every value is held as two numbers. That of a button or an axis is the first."""
ZERO: Pair = (0.0, 0.0)

EITHER_SIDE = {f"key.{key}": (f"key.left_{key}", f"key.right_{key}") for key in ("ctrl", "shift", "alt", "super")}
WHEEL = ("mouse.wheel_up", "mouse.wheel_down")
MOVEMENTS = ("mouse.delta", "mouse.wheel", *WHEEL)
_BUTTONS = [*events.KEYS.values(), *EITHER_SIDE, *events.MOUSE_BUTTONS.values(), *events.PAD_BUTTONS.values()]
_NAMED = {
    **dict.fromkeys([*_BUTTONS, *events.PAD_TRIGGERS, "mouse.wheel", *WHEEL], 1),
    **dict.fromkeys([*events.PAD_STICKS, "mouse.delta", "mouse.position"], 2),
}
WIDTHS = _NAMED | dict.fromkeys(events.CODED_KEYS.values(), 1)
"""Every control, with its number of components."""
UNBOUND = ("key.none", "pad.none")
"""Buttons that are never pressed. Each holds a binding's place for its kind of device."""
_CODED = {events.CODED_KEYS[code]: (name,) for code, name in events.KEYS.items()}
PARTS: dict[str, tuple[str, ...]] = {
    **{control: (control,) for control in WIDTHS},
    **_CODED,
    **EITHER_SIDE,
    **dict.fromkeys(UNBOUND, ()),
    "mouse.wheel": WHEEL,
}
"""The physical controls that each name stands for."""


_GRAMMAR = Grammar(
    "binding",
    r"""
    start: source ("+" source)* ("|" modifier)*
    source: WORD ("(" WORD ("," WORD)* ")")?
    modifier: WORD ("(" (NUMBER ("," NUMBER)*)? ")")?
    WORD: /[^\W\d][\w.]*/
    NUMBER: /[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
    """,
    "a binding looks like `key.ctrl + key.s` or `pad.left_stick | deadzone(0.2)`",
)
COMPOSITES = {"dpad": ("up", "left", "down", "right"), "axis": ("negative", "positive")}
TIMINGS = {"hold": 0.4, "tap": 0.25, "double_tap": 0.3}
"""With their default seconds."""
_MODIFIERS: dict[str, tuple[int, ...]] = {
    "deadzone": (1,),
    "scale": (1, 2),
    "curve": (1,),
    "invert": (0,),
    "x": (0,),
    "y": (0,),
}
_MODIFIERS |= dict.fromkeys(TIMINGS, (0, 1))  # their numbers of arguments
_LARGEST = 1e30
Modifier = tuple[str, tuple[float, ...]]


def is_pad(control: str) -> bool:
    return control.startswith("pad.")


@dataclass(frozen=True)
class Binding:
    held: tuple[str, ...]
    """The other buttons of a chord."""
    controls: tuple[str, ...]
    """One control, or the two of an `axis`, or the four of a `dpad`."""
    modifiers: tuple[Modifier, ...]
    width: int

    @property
    def composite(self) -> str | None:
        return {2: "axis", 4: "dpad"}.get(len(self.controls))

    @cached_property
    def is_button(self) -> bool:
        """Whether its source is one button or trigger. In a chord, that must be pressed last."""
        return not self.composite and WIDTHS.get(self.controls[0], 1) == 1

    @cached_property
    def timing(self) -> tuple[str, float] | None:
        """`hold`, `tap` or `double_tap`, and its seconds."""
        return next(((name, (*given, TIMINGS[name])[0]) for name, given in self.modifiers if name in TIMINGS), None)

    @cached_property
    def parts(self) -> frozenset[str]:
        return frozenset(part for control in self.controls for part in PARTS[control])

    def shares_input_with(self, other: "Binding") -> bool:
        """Whether one gesture sets off both. The two axes of a stick are different gestures."""
        axes = [{name for name, _ in each.modifiers} & {"x", "y"} for each in (self, other) if not each.composite]
        same_chord = self.holds_all_of(other) and other.holds_all_of(self)
        apart = axes in ([{"x"}, {"y"}], [{"y"}, {"x"}])
        return same_chord and self.timing == other.timing and not apart and not self.parts.isdisjoint(other.parts)

    def holds_all_of(self, other: "Binding") -> bool:
        """Whether each held button of the other's chord is also in this one's, on either side."""
        own = {part for control in self.held for part in PARTS[control]}
        return all(own.intersection(PARTS[control]) for control in other.held)

    def __str__(self) -> str:
        source = f"{self.composite}({', '.join(self.controls)})" if self.composite else self.controls[0]
        modifiers = [
            name + (f"({', '.join(repr(number).removesuffix('.0') for number in numbers)})" if numbers else "")
            for name, numbers in self.modifiers
        ]
        return " | ".join([" + ".join([*self.held, source]), *modifiers])

    def value(self, read: Callable[[str], Pair]) -> Pair:
        """`read` gives 0 for a control while the chord is not made."""
        x, y = read(self.controls[0])
        if len(self.controls) == 2:
            x = read(self.controls[1])[0] - x
        elif len(self.controls) == 4:
            up, left, down, right = (read(control)[0] for control in self.controls)
            length = max(math.hypot(right - left, up - down), 1.0)  # a diagonal is no faster
            x, y = (right - left) / length, (up - down) / length
        for name, numbers in self.modifiers:
            x, y = (min(max(part, -_LARGEST), _LARGEST) for part in _modified(name, numbers, x, y))
        return x, y


def _modified(name: str, numbers: tuple[float, ...], x: float, y: float) -> Pair:
    if name == "deadzone":  # radial, and rescaled so that the output rises from 0 and is 1 at full tilt
        length = math.hypot(x, y)
        factor = (length - numbers[0]) / (1 - numbers[0]) / length if length > numbers[0] else 0.0
        return x * factor, y * factor
    if name == "scale":
        return x * numbers[0], y * numbers[-1]
    if name == "curve":  # raises the length to a power and keeps the direction
        length = math.hypot(x, y)
        curved = math.exp(min(numbers[0] * math.log(length), math.log(_LARGEST))) if length else 0.0
        return (x / length * curved, y / length * curved) if length else ZERO
    if name in ("x", "y"):
        return (x if name == "x" else y), 0.0
    return (-x, -y) if name == "invert" else (x, y)


def parse_binding(text: str) -> Binding:
    """Raises `TextError`."""
    nodes = _GRAMMAR.parse(text).children
    *chord, last = [node.children for node in nodes if node.data == "source"]
    for source in chord:
        if len(source) > 1:
            raise TextError(f"`{source[0]}(...)` must come last in a chord", source[0].start_pos)
    held = tuple(_control(source[0], single=True) for source in chord)
    name, *parts = last
    controls: tuple[str, ...]
    if not parts:
        controls, width = (_control(name, single=False),), WIDTHS.get(name.lower(), 1)
    elif name not in COMPOSITES:
        raise TextError(f"unknown function `{name}`", name.start_pos, suggest(name, COMPOSITES))
    elif len(parts) != len(COMPOSITES[name]):
        raise TextError(f"`{name}` takes ({', '.join(COMPOSITES[name])}), not {len(parts)} control(s)", name.start_pos)
    else:
        controls, width = tuple(_control(part, single=True) for part in parts), len(parts) // 2
    modifiers = []
    for node in nodes[len(chord) + 1 :]:
        modifiers.append(_modifier(node.children[0], tuple(map(float, node.children[1:])), width))
        width = 1 if modifiers[-1][0] in ("x", "y") else width
        if modifiers[-1][0] in TIMINGS:
            _check_timing(node.children[0], controls[0], [name for name, _ in modifiers[:-1]])
    # A dead zone is about the hardware, so it acts on the raw value wherever it is written.
    return Binding(held, controls, tuple(sorted(modifiers, key=lambda modifier: modifier[0] != "deadzone")), width)


def _check_timing(name: Any, control: str, earlier: list[str]) -> None:
    if TIMINGS.keys() & earlier:
        raise TextError("a binding takes only one of `hold`, `tap` and `double_tap`", name.start_pos)
    if control in (*MOVEMENTS, "mouse.position"):
        raise TextError(f"`{name}` needs a control that can be held, and `{control}` cannot", name.start_pos)


_OTHER_NAMES = {"esc": "escape", "return": "enter", "del": "delete", "ins": "insert", "control": "ctrl"}
_OTHER_NAMES |= {"spacebar": "space", "pgup": "page_up", "pgdn": "page_down", "option": "alt", "bksp": "backspace"}


def unknown_control(name: str) -> tuple[str, str]:
    """A message and a hint."""
    device = name.partition(".")[0]
    nearby = [control for control in _NAMED if control.startswith(f"{device}.")]
    bare = next((control for control in _NAMED if control.partition(".")[2] == name.lower()), None)
    if (usual := name.lower().rpartition(".")[2]) in _OTHER_NAMES and device.lower() in ("key", usual):
        bare = f"key.{_OTHER_NAMES[usual]}"
    return f"unknown control `{name}`", f"did you mean `{bare}`?" if bare else suggest(name, nearby or _NAMED)


def _control(word: Any, *, single: bool) -> str:
    name = str(word).lower()
    if name in UNBOUND:
        return name
    if name not in WIDTHS:
        message, hint = unknown_control(str(word))
        raise TextError(message, word.start_pos, hint)
    if single and (WIDTHS[name] > 1 or name in MOVEMENTS):
        raise TextError(f"a button is needed here, and `{word}` is not one", word.start_pos)
    return name


def _modifier(name: Any, numbers: tuple[float, ...], width: int) -> Modifier:
    if name not in _MODIFIERS:
        raise TextError(f"unknown modifier `{name}`", name.start_pos, suggest(name, _MODIFIERS))
    hint = POINT if len(numbers) > 1 and all(number.is_integer() for number in numbers) else ""
    if len(numbers) not in _MODIFIERS[name]:
        wanted = " or ".join(map(str, _MODIFIERS[name]))
        raise TextError(f"`{name}` takes {wanted} number(s), not {len(numbers)}", name.start_pos, hint)
    if width == 1 and (name in ("x", "y") or len(numbers) == 2):
        raise TextError(f"this `{name}` needs a control with two axes", name.start_pos, hint)
    if not all(map(math.isfinite, numbers)) or (name == "deadzone" and not 0 <= numbers[0] < 1):
        limit = "at least 0 and less than 1" if name == "deadzone" else "finite"
        raise TextError(f"`{name}` must be {limit}", name.start_pos, code=Code.RANGE)
    if name in ("curve", *TIMINGS) and numbers and numbers[0] <= 0:
        raise TextError(f"`{name}` must be more than 0", name.start_pos, code=Code.RANGE)
    return str(name), numbers
