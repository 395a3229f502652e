"""A pipeline manifest as plain declarations. `declare` makes them and `planner` turns them into a frame's plan."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cinder.ecs.terms import QuerySpec
from cinder.gfx.specs import FORMATS
from cinder.manifest.diagnostics import Location
from cinder.manifest.expression import Expression, constant

FRAME = "ldr"
"""The resource whose last version is the frame."""
PREVIOUS = "previous_"
BACKGROUND = "background"

SCENE_VARIABLES = {
    "scene.suns": 0,
    "scene.sun_shadows": False,
    "scene.local_lights": False,
    "scene.local_shadows": False,
    "scene.environment_map": False,
    "scene.environment_revision": 0,
    "scene.fog": False,
    "scene.ui": False,
    "scene.debug_lines": False,
    "scene.particles": False,
    "scene.particle_revision": 0,
}
"""What a pipeline's expressions can know of the world, as for an empty one."""

Clear = tuple[float, ...] | str
"""Four numbers, or `BACKGROUND`."""
TRUE, ONE = constant(True), constant(1)


@dataclass(frozen=True)
class ResourceDecl:
    name: str
    origin: Location
    type: str = "texture"
    format: str = "rgba16float"
    size: Expression | None = None
    layers: Expression | None = None
    mips: Expression = ONE
    clear: Clear | None = None
    channels: int = 4
    keep: bool = False
    element: str = "f32"
    length: Expression = ONE
    stat: bool = False

    @property
    def captured_channels(self) -> int:
        return min(self.channels, FORMATS[self.format].channels)

    @property
    def is_depth(self) -> bool:
        return self.type != "buffer" and self.format.startswith("depth")


@dataclass(frozen=True, eq=False)
class PassDecl:
    name: str
    type: str
    origin: Location
    shader: Path | None = None
    words: frozenset[str] = frozenset()
    """Every name that the shader mentions."""
    hooks: frozenset[str] = frozenset()
    """The names that it declares."""
    builtin: bool = True
    """False if a game's manifest or shader has any part in it."""
    when: Expression = TRUE
    reads: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    modifies: tuple[str, ...] = ()
    depth_test: str | None = None
    params: Mapping[str, Expression] = field(default_factory=dict)
    defines: Mapping[str, Expression] = field(default_factory=dict)
    cache: Expression | None = None
    blend: str = "replace"
    samples: Expression = ONE
    levels: str = "first"
    threads: Expression | None = None
    view: str = "camera"
    draw: str = "opaque"
    query: QuerySpec | None = None
    cull: str = "material"
    wireframe: bool = False
    per_particle: bool = False

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.writes + self.modifies


@dataclass(frozen=True, eq=False)
class Pipeline:
    origin: Location
    resources: Mapping[str, ResourceDecl]
    passes: tuple[PassDecl, ...]
    jitter: Expression
    lod_error: Expression

    def _structural(self) -> Iterator[Expression | None]:
        for resource in self.resources.values():
            yield from (resource.size, resource.layers, resource.mips, resource.length)
        for each in self.passes:
            yield from (each.when, each.samples, each.threads, *each.defines.values())

    @property
    def names(self) -> set[str]:
        """What the expressions that shape a plan read."""
        return {name for expression in self._structural() if expression for name in expression.names}

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The variables that can change the plan."""
        return tuple(sorted(name for name in self.names | {"size"} if not name.startswith("passes.")))
