"""What each type of element takes, and how it looks when its manifest says nothing."""

from collections.abc import Mapping
from typing import Any

from cinder.plugins.ui.plan import CONTAINERS, CONTROLS, as_color

SIZE = (1280, 720)
THEME: dict[str, Any] = {
    "font_size": 22.0,
    "radius": 9.0,
    "color": as_color("#f3f0ea"),
    "accent": as_color("#ffb454"),
    "panel": as_color("#14161ff0"),
    "control": as_color("#ffffff14"),
    "shadow": as_color("#000000b0"),
    "bold": False,
    "enabled": True,
    "player": None,
}
COMMANDS = {
    "up": ["key.up", "key.w", "pad.dpad_up"],
    "down": ["key.down", "key.s", "pad.dpad_down"],
    "left": ["key.left", "key.a", "pad.dpad_left"],
    "right": ["key.right", "key.d", "pad.dpad_right"],
    "accept": ["key.enter", "key.numpad_enter", "key.space", "pad.a"],
    "back": ["key.escape", "pad.b"],
}
CLEAR = (0.0, 0.0, 0.0, 0.0)

TAKERS: dict[str, set[str] | frozenset[str]] = {
    **dict.fromkeys(("layout", "gap", "columns"), CONTAINERS),
    **dict.fromkeys(("min", "max"), frozenset({"bar", "slider"})),
    **dict.fromkeys(("options", "labels"), frozenset({"choice"})),
    **dict.fromkeys(("rebind", "index", "part", "context"), frozenset({"binding"})),
    **dict.fromkeys(("back", "backdrop"), frozenset({"menu"})),
    **dict.fromkeys(("step", "caption"), frozenset({"slider"})),
    **dict.fromkeys(("source", "tint"), frozenset({"image"})),
    "align": CONTAINERS | {"text", "button"},
    "text": CONTROLS | {"text"},
    "enabled": CONTROLS | CONTAINERS,
    "action": CONTROLS | {"menu", "list"},
    "bind": {"slider", "toggle", "choice", "field"},
    "prompt": {"binding", "field"},
    "limit": {"field"},
    **dict.fromkeys(("set", "event", "sound", "volume"), frozenset({"button"})),
    **dict.fromkeys(("plural", "count"), CONTROLS | {"text"}),
    **dict.fromkeys(("each", "pin", "drag"), (CONTAINERS | CONTROLS | {"text", "image", "bar"}) - {"menu"}),
    "value": {"bar"},
    "items": {"list"},
}
"""The keys that only some types take."""
REQUIRED = {
    "text": ("text",),
    "image": ("source",),
    "bar": ("value",),
    "slider": ("bind",),
    "toggle": ("bind",),
    "choice": ("bind",),
    "binding": ("rebind",),
    "field": ("bind",),
}


def look_of(type: str, theme: Mapping[str, Any]) -> dict[str, Any]:
    radius, hairline = theme["radius"], as_color("#ffffff1f")
    look = {"background": CLEAR, "border": CLEAR, "border_width": 0.0, "radius": 0.0, "opacity": 1.0, "grow": False}
    look |= {"padding": (0.0, 0.0), "offset": (0.0, 0.0), "align": "left", "layout": "column", "gap": 8.0}
    panel = {"background": theme["panel"], "border": hairline, "border_width": 1.0, "shadow": CLEAR}
    control = {"background": theme["control"], "radius": radius, "padding": (18.0, 8.0), "text": "", "shadow": CLEAR}
    own: dict[str, dict[str, Any]] = {
        "panel": panel | {"radius": 1.4 * radius, "padding": (18.0, 12.0)},
        "menu": panel | {"radius": 2 * radius, "padding": (28.0, 28.0), "backdrop": as_color("#05060a80")},
        "image": {"tint": (1.0, 1.0, 1.0, 1.0)},
        "bar": {"background": as_color("#00000080"), "border": hairline, "border_width": 1.0, "radius": radius}
        | {"min": 0.0, "max": 1.0},
        "button": control | {"align": "center"},
        "binding": control | {"prompt": "Press a key"},
        "field": control | {"prompt": "", "limit": 64},
        "slider": control | {"min": 0.0, "max": 1.0},
    }
    return look | own.get(type, control if type in CONTROLS else {})
