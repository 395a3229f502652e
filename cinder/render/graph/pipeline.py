"""A pipeline manifest as plain declarations. `declare` makes them and `planner` turns them into a frame's plan."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from cinder.assets.material import EntityField
from cinder.ecs.terms import QuerySpec
from cinder.gfx.specs import FORMATS
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.diagnostics import Location
from cinder.manifest.expression import Expression, constant
from cinder.render.pass_types import CULL, PassType

FRAME = "ldr"
"""The resource whose last version is the frame."""
OUTPUTS = (FRAME, "hdr", "depth", "linear_depth", "normals", "motion", "entity_id")
"""These mean the same in every pipeline, and to every plug-in."""
PREVIOUS = "previous_"
SCENE = "scene."
BACKGROUND = "background"
COVERAGE = "camera_coverage"
"""How much of each pixel a camera covers, where it draws over the cameras before it."""
SUN_SHADOWS = "sun_shadows"
"""The resource whose layers the suns share."""
MATERIAL_READS = "what materials read"
"""Among a frame's variables: the resources that opaque ones read, and those that blended ones do."""

SCENE_VARIABLES = {
    "scene.suns": 0,
    "scene.sun_shadows": False,
    "scene.shadowed_suns": 0,
    "scene.blended_shadows": False,
    "scene.wide_suns": False,
    "scene.wide_lamps": False,
    "scene.local_lights": False,
    "scene.local_shadows": False,
    "scene.environment_map": False,
    "scene.environment_revision": 0,
    "scene.fog": False,
    "scene.scattering_fog": False,
    "scene.debug_lines": False,
    "scene.triangles": 0,
    "scene.flat_surfaces": False,
    "scene.projected_surfaces": False,
    "scene.blended_surfaces": False,
    "scene.glass_surfaces": False,
    "scene.lit_blended_surfaces": False,
    "scene.glossy_surfaces": False,
    "camera.clears": True,
    "camera.auto_exposure": False,
}
"""What a pipeline's expressions can know of the world, as for an empty one. Plug-ins add more."""

Clear = tuple[float, ...] | str
"""Four numbers, or `BACKGROUND`."""
TRUE, FALSE, ONE = constant(True), constant(False), constant(1)


def name_in_wgsl(resource: str) -> str:
    """Without any scope."""
    scope, colon, name = resource.rpartition(":")
    return PREVIOUS + name if colon and scope.startswith(PREVIOUS) else name


class FromFile(NamedTuple):
    """A resource that is a picture in a file, or in memory."""

    path: Path
    use: str
    dimension: str


class FromQuery(NamedTuple):
    """A buffer with an element for each entity that matches."""

    query: QuerySpec
    fields: tuple[EntityField, ...]


class FromPlugin(NamedTuple):
    """A texture that an extractor supplies, under its own name for it."""

    plugin: str
    name: str


Given = FromFile | FromQuery | FromPlugin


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
    members: tuple[tuple[str, str], ...] = ()
    """Where `element` names a struct."""
    given: Given | None = None
    """No pass writes such a resource."""

    @property
    def lasts(self) -> bool:
        """Whether it is there before any pass has run."""
        return self.keep or self.given is not None

    @property
    def captured_channels(self) -> int:
        return min(self.channels, FORMATS[self.format].channels)

    @property
    def is_depth(self) -> bool:
        return self.type != "buffer" and self.format.startswith("depth")


@dataclass(frozen=True, kw_only=True, eq=False)
class Supplier:
    """A plug-in's type of pass. If the plug-in is dormant, it is imported only when such a pass is about to run."""

    plugin: str
    name: str
    is_compute: bool
    find: Callable[[], tuple[PassType, Path | None]]

    @cached_property
    def pass_type(self) -> PassType:
        return self.find()[0]

    @cached_property
    def shader(self) -> Path | None:
        return self.find()[1]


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
    members: frozenset[str] = frozenset()
    """The names that it reads from structs."""
    is_tested: bool = True
    """Whether it is as the engine ships it, so that `validate` need not open a GPU to see that it compiles."""
    borrows_shader: bool = False
    """Whether the file that last changed it is not the shader's author, and so takes the blame for a misfit."""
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
    occlusion: Expression = FALSE
    supplier: Supplier | None = None
    files: ShaderFiles | None = None
    """The texts of its shader, unless they are the project's."""
    per: str = "camera"
    keeps: tuple[str, ...] = ()
    """Those of its outputs that last from frame to frame, unless it decides for itself when to draw them."""
    marks: str | None = None
    """One more colour, which gets 1 where a flat surface is on top."""
    mesh: str | Path | None = None
    """A shape or a model, of which it draws `instances` in place of the world's meshes."""
    instances: Expression = ONE
    counted_by: str | None = None
    """The query whose entities it has a thread, or an instance, for."""

    @property
    def may_rest(self) -> bool:
        """Whether it sits out some of the times that a camera's plan is run."""
        return self.cache is not None or (bool(self.keeps) and len(self.keeps) == len(self.outputs))

    @property
    def draws_world(self) -> bool:
        return self.type == "geometry" and self.draw != "debug" and self.mesh is None

    @property
    def is_cull(self) -> bool:
        return self.type == CULL and self.supplier is None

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
    scale: Expression
    scene: Mapping[str, Any]
    """Every `scene.` variable, with its value for an empty world."""
    supplied_variables: Mapping[tuple[str, str], str]
    """The names of those that extractors set, by the plug-in and its own name for each."""
    supplied_resources: Mapping[tuple[str, str], str]
    """Likewise the resources that they fill."""
    added_types: tuple[PassType, ...]
    """Those of the listed plug-ins, for telling whether a reload has changed one."""
    own_settings: Mapping[str, Any] = field(default_factory=dict)
    """Of a camera's pipeline: the variables that take the place of the game's."""

    def _structural(self) -> Iterator[Expression | None]:
        yield self.scale
        for resource in self.resources.values():
            yield from (resource.size, resource.layers, resource.mips, resource.length)
        for each in self.passes:
            yield from (each.when, each.samples, each.threads, each.instances, each.occlusion, *each.defines.values())

    @property
    def names(self) -> set[str]:
        """What the expressions that shape a plan read."""
        return {name for expression in self._structural() if expression for name in expression.names}

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The variables that can change the plan."""
        return tuple(
            sorted(
                name
                for name in self.names | {"size", "camera.clears", "scene.flat_surfaces", "scene.shadowed_suns"}
                if not name.startswith("passes.")
            )
        )
