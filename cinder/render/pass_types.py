"""A type of pass that a plug-in adds. It is plain data, so a pipeline that uses it is checked without a GPU."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

CORE_TYPES = ("fullscreen", "compute", "geometry")
CULL = "cull"
"""The engine's too, but a plug-in's type of this name wins in other files than the engine's."""
_TOPOLOGIES = ("triangle-list", "triangle-strip", "line-list", "line-strip", "point-list")
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_BINDING = re.compile(r"(uniform|storage|writable) +(\S.*)|texture_2d(_array)?<f32>|sampler")
_BUFFERS = {
    "uniform": ("var<uniform>", {}),
    "storage": ("var<storage>", {"type": "read-only-storage"}),
    "writable": ("var<storage, read_write>", {"type": "storage"}),
}


@dataclass(frozen=True, kw_only=True)
class PassType:
    """Adds a type of pass. Such a pass runs the draws or dispatches that the plug-in's extractors ask for."""

    name: str
    """What a pipeline calls the type."""
    runs: Literal["draw", "overlay", "compute"] = "draw"
    """"draw" runs for each camera, and "overlay" on the finished frame. A pass of either has `type = NAME`.

    For "compute", a pass has `type = "compute"` and `threads = NAME`.
    """
    shader: str | None = None
    """WGSL beside the plug-in's module, which goes before each pass's own. To draw, it has a `@vertex` function."""
    wgsl: str = ""
    """Declarations that Python has written."""
    bindings: Mapping[str, str] = field(default_factory=dict)
    """What each draw brings, by its name in WGSL: `uniform TYPE`, `storage TYPE`, `writable TYPE`, `texture_2d<f32>`,
    `texture_2d_array<f32>`, or `sampler`, which is linear and needs no value."""
    varyings: str = ""
    """The struct that the vertex function returns, and that a pass's `fragment` takes."""
    finish: str = ""
    """A function of its `shader`, which takes the varyings and a pass's colour, and returns the one to draw."""
    topology: str = "triangle-list"
    """How vertices join up: as a list or a strip of triangles or of lines, or as points."""
    may_write_depth: bool = True
    threads: str = ""
    """For `compute`: WGSL for the number of threads in a dispatch, since the GPU rounds it up."""

    @property
    def is_compute(self) -> bool:
        return self.runs == "compute"

    @property
    def signature(self) -> str:
        if self.runs == "overlay":
            return f"@fragment fn fragment(in: {self.varyings}) -> @location(0) vec4f"
        return "fn compute(id: vec3u)" if self.is_compute else f"fn fragment(in: {self.varyings}) -> vec4f"

    @cached_property
    def given(self) -> dict[str, str]:
        """The bindings that each draw or dispatch gives a value for."""
        return {name: text for name, text in self.bindings.items() if text != "sampler"}

    @cached_property
    def layout(self) -> list[tuple[str, dict[str, Any]]]:
        """Each binding's declaration, with its layout entry."""
        stages, found = {"visibility": "COMPUTE" if self.is_compute else "VERTEX|FRAGMENT"}, []
        for name, text in self.bindings.items():
            space, _, kind = text.partition(" ")
            if space in _BUFFERS:
                found.append((f"{_BUFFERS[space][0]} {name}: {kind}", stages | {"buffer": _BUFFERS[space][1]}))
            else:
                entry = {"view_dimension": "2d-array"} if "_array" in text else {}
                found.append((f"var {name}: {text}", stages | {text.partition("_")[0]: entry}))
        return found


def fault_in_pass_type(kind: PassType) -> str:
    """What is wrong with its declaration, or ""."""
    if not (isinstance(kind.name, str) and _NAME.fullmatch(kind.name)) or kind.name in (*CORE_TYPES, "clear"):
        return "needs a `name` of letters, digits and underscores, which is not one of the engine's types"
    if kind.runs not in ("draw", "overlay", "compute"):
        return f'has `runs` {kind.runs!r}, which is not "draw", "overlay" or "compute"'
    if kind.topology not in _TOPOLOGIES:
        return f"has `topology` {kind.topology!r}, which is not one of {', '.join(_TOPOLOGIES)}"
    if not all(
        isinstance(text, str) for text in (kind.shader or "", kind.wgsl, kind.varyings, kind.finish, kind.threads)
    ):
        return "must have strings for `shader`, `wgsl`, `varyings`, `finish` and `threads`"
    for key in ("threads",) if kind.is_compute else ("shader", "varyings"):
        if not getattr(kind, key):
            return f"needs `{key}`"
    if not isinstance(kind.bindings, Mapping):
        return "must have a dictionary for `bindings`"
    for name, text in kind.bindings.items():
        found = isinstance(text, str) and _NAME.fullmatch(str(name)) and _BINDING.fullmatch(text)
        if not found:
            forms = "`uniform TYPE`, `storage TYPE`, `writable TYPE`, `texture_2d<f32>`, `texture_2d_array<f32>`"
            forms += " or `sampler`"
            return f"binds `{name}` as {text!r}, which is not {forms}"
        if found[1] == "writable" and not kind.is_compute:
            return f"binds `{name}` as writable, which only a compute pass can"
    return ""
