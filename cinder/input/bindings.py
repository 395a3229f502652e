"""The binding language, and the compiler from an input manifest to a binding table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cinder.core.errors import suggest
from cinder.manifest.diagnostics import Code
from cinder.manifest.grammar import Grammar, TextError
from cinder.manifest.manifest import Manifest, as_list
from cinder.platform import events

Pair = tuple[float, float]
"""Every value is held as two numbers. That of a button or an axis is the first."""
ZERO: Pair = (0.0, 0.0)
PRESS_THRESHOLD = 0.5

EITHER_SIDE = {f"key.{key}": (f"key.left_{key}", f"key.right_{key}") for key in ("ctrl", "shift", "alt", "super")}
MOVEMENTS = ("mouse.delta", "mouse.wheel")
_BUTTONS = [*events.KEYS.values(), *EITHER_SIDE, *events.MOUSE_BUTTONS.values(), *events.PAD_BUTTONS.values()]
WIDTHS = {
    **dict.fromkeys([*_BUTTONS, *events.PAD_TRIGGERS, "mouse.wheel"], 1),
    **dict.fromkeys([*events.PAD_STICKS, "mouse.delta", "mouse.position"], 2),
}
"""Every control, with its number of components."""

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
_COMPOSITES = {"dpad": "up, left, down, right", "axis": "negative, positive"}
_MODIFIERS = {"deadzone": (1,), "scale": (1, 2), "invert": (0,), "x": (0,), "y": (0,)}  # their numbers of arguments


@dataclass(frozen=True)
class Binding:
    held: tuple[str, ...]
    """The other buttons of a chord."""
    controls: tuple[str, ...]
    """One control, or the two of an `axis`, or the four of a `dpad`."""
    modifiers: tuple[tuple[str, tuple[float, ...]], ...]
    width: int

    def value(self, read: Callable[[str], Pair]) -> Pair:
        if not all(read(control)[0] >= PRESS_THRESHOLD for control in self.held):
            return ZERO
        x, y = read(self.controls[0])
        if len(self.controls) == 2:
            x = read(self.controls[1])[0] - x
        elif len(self.controls) == 4:
            up, left, down, right = (read(control)[0] for control in self.controls)
            length = max(math.hypot(right - left, up - down), 1.0)  # a diagonal is no faster
            x, y = (right - left) / length, (up - down) / length
        for name, numbers in self.modifiers:
            x, y = _modified(name, numbers, x, y)
        return x, y


def _modified(name: str, numbers: tuple[float, ...], x: float, y: float) -> Pair:
    if name == "deadzone":  # radial, and rescaled so that the output rises from 0 and is 1 at full tilt
        length = math.hypot(x, y)
        factor = (length - numbers[0]) / (1 - numbers[0]) / length if length > numbers[0] else 0.0
        return x * factor, y * factor
    if name == "scale":
        return x * numbers[0], y * numbers[-1]
    return (-x, -y) if name == "invert" else (x if name == "x" else y, 0.0)


@dataclass(frozen=True)
class InputMap:
    bindings: tuple[tuple[str, str, Binding], ...] = ()
    """Context, action and binding."""
    widths: Mapping[str, int] = field(default_factory=dict)
    """By action."""
    contexts: Mapping[str, bool] = field(default_factory=dict)
    """Whether each starts active."""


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
        controls, width = (_control(name, single=False),), WIDTHS[name.lower()]
    elif name not in _COMPOSITES:
        raise TextError(f"unknown function `{name}`", name.start_pos, suggest(name, _COMPOSITES))
    elif len(parts) != len(_COMPOSITES[name].split()):
        raise TextError(f"`{name}` takes ({_COMPOSITES[name]}), not {len(parts)} control(s)", name.start_pos)
    else:
        controls, width = tuple(_control(part, single=True) for part in parts), len(parts) // 2
    modifiers = []
    for node in nodes[len(chord) + 1 :]:
        modifiers.append(_modifier(node.children[0], tuple(map(float, node.children[1:])), width))
        width = 1 if modifiers[-1][0] in ("x", "y") else width
    # A dead zone is about the hardware, so it acts on the raw value wherever it is written.
    return Binding(held, controls, tuple(sorted(modifiers, key=lambda modifier: modifier[0] != "deadzone")), width)


def unknown_control(name: str) -> tuple[str, str]:
    """A message and a hint."""
    device = name.partition(".")[0]
    nearby = [control for control in WIDTHS if control.startswith(f"{device}.")]
    bare = next((control for control in WIDTHS if control.partition(".")[2] == name.lower()), None)
    return f"unknown control `{name}`", f"did you mean `{bare}`?" if bare else suggest(name, nearby or WIDTHS)


def _control(word: Any, *, single: bool) -> str:
    name = str(word).lower()
    if name not in WIDTHS:
        message, hint = unknown_control(str(word))
        raise TextError(message, word.start_pos, hint)
    if single and (WIDTHS[name] > 1 or name in MOVEMENTS):
        raise TextError(f"a button is needed here, and `{word}` is not one", word.start_pos)
    return name


def _modifier(name: Any, numbers: tuple[float, ...], width: int) -> tuple[str, tuple[float, ...]]:
    if name not in _MODIFIERS:
        raise TextError(f"unknown modifier `{name}`", name.start_pos, suggest(name, _MODIFIERS))
    if len(numbers) not in _MODIFIERS[name]:
        wanted = " or ".join(map(str, _MODIFIERS[name]))
        raise TextError(f"`{name}` takes {wanted} number(s), not {len(numbers)}", name.start_pos)
    if width == 1 and (name in ("x", "y") or len(numbers) == 2):
        raise TextError(f"this `{name}` needs a control with two axes", name.start_pos)
    if not all(map(math.isfinite, numbers)) or (name == "deadzone" and not 0 <= numbers[0] < 1):
        limit = "at least 0 and less than 1" if name == "deadzone" else "finite"
        raise TextError(f"`{name}` must be {limit}", name.start_pos, code=Code.RANGE)
    return str(name), numbers


def compile_input(manifest: Manifest) -> InputMap:
    contexts = manifest.data.get("contexts", {})
    bindings = []
    widths: dict[str, int] = {}
    for context, actions in contexts.items():
        for action, texts in actions.items():
            for index, text in enumerate(as_list(texts)):
                keys = ("contexts", context, action, *([index] if isinstance(texts, list) else []))
                try:
                    binding = parse_binding(text)
                    if widths.setdefault(action, binding.width) != binding.width:
                        message = f"action `{action}` mixes bindings of one axis and of two"
                        raise TextError(message, 0, "`| x` or `| y` takes one axis; `dpad(...)` makes two of buttons")
                    bindings.append((context, action, binding))
                except TextError as error:
                    manifest.fault(error.code or Code.BINDING, keys, str(error), error.hint, inside=error.offset)
    inactive = as_list(manifest.data.get("inactive", []))
    for index, name in enumerate(inactive):
        if name not in contexts:
            manifest.unknown(("inactive", index), "context", name, contexts)
    unbound = {action: 1 for actions in contexts.values() for action in actions}
    return InputMap(tuple(bindings), unbound | widths, {name: name not in inactive for name in contexts})
