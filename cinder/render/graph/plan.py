"""A frame's plan: what runs, in what order, on which memory. It is made without a GPU."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from cinder.gfx.specs import BufferSpec, TextureSpec, for_shaders
from cinder.render.graph.pipeline import Clear, Given, PassDecl

Spec = TextureSpec | BufferSpec
FIRST, MAIN, LAST = range(3)


class PassChoice(NamedTuple):
    """The values of a pass's expressions."""

    enabled: bool
    samples: int = 1
    defines: tuple[tuple[str, Any], ...] = ()
    threads: tuple[int, ...] | None = None
    occlusion: bool = False
    instances: int = 1
    marks: bool = False
    keeps_alpha: bool = False
    """Whether `hdr` keeps its alpha whatever the shader returns, since that says what the camera covers."""
    suns: int = 1
    """How many share the layers of `sun_shadows`, if it uses that."""


class Culling(NamedTuple):
    """Where a geometry step's draws come from."""

    by: str
    """The `cull` step that lists them."""
    tests: bool
    """False if the pipeline has switched culling off, so that everything is listed."""
    occluder: str = ""
    """The step, this or an earlier one, whose depth hides what is behind it. That step draws in two phases."""


class Choices(NamedTuple):
    """The values of every expression that shapes a plan, in the pipeline's order. Plans are cached under it."""

    specs: tuple[Spec, ...]
    passes: tuple[PassChoice, ...]
    material_reads: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    """Of opaque materials, and of blended ones."""


class Tenancy(NamedTuple):
    """A resource's stay in a slot, by the positions of the first and the last step that use it."""

    resource: str
    first: int
    last: int


@dataclass(frozen=True)
class Slot:
    """One real texture or buffer. Transient resources whose lifetimes do not overlap share one."""

    spec: Spec
    usage: str
    lifetime: str
    """`transient`, `keep`, `given`, `history`, or `camera` for a sun's shadows, which each camera keeps for itself."""
    clear: Clear
    tenants: tuple[Tenancy, ...]
    given: Given | None = None


class Binding(NamedTuple):
    name: str
    slot: int
    spec: Spec
    writable: bool = False


class Attachment(NamedTuple):
    name: str
    slot: int
    spec: TextureSpec
    clear: Clear | None
    """None where what is there is loaded."""
    store: bool = True


@dataclass(frozen=True, eq=False)
class Step:
    declared: PassDecl
    """Its `type` may also be `clear`, for a step that only has an attachment or a buffer to clear."""
    choice: PassChoice
    inserted: bool
    """True for a copy, a clear or a cull that the planner added."""
    needs: tuple[str, ...]
    """The passes whose results it uses."""
    bindings: tuple[Binding, ...]
    colors: tuple[Attachment, ...]
    """Those that something reads."""
    targets: tuple[tuple[str, TextureSpec], ...]
    """Every colour that the shader returns."""
    depth: Attachment | None
    writes_depth: bool
    culling: Culling | None = None
    for_materials: tuple[Binding, ...] = ()
    """What the materials that it draws may read."""
    turn: int = FIRST
    """With which camera it runs, if it runs once a frame."""

    @cached_property
    def name(self) -> str:
        return self.declared.name

    @cached_property
    def attachments(self) -> tuple[Attachment, ...]:
        return (*self.colors, self.depth) if self.depth else self.colors

    @cached_property
    def shape(self) -> tuple[Any, ...]:
        """All that its pipelines depend on. That leaves out its slots, and the sizes of its textures."""
        parts: list[Binding | Attachment] = [*self.bindings, *self.attachments]
        specs = [*(each.spec for each in parts), *(spec for _, spec in self.targets)]
        return (
            self.declared.name if self.inserted else self.declared,
            repr(self.choice._replace(instances=1)),  # in which 1 is not true
            (len(self.bindings), len(self.colors), self.writes_depth),
            tuple((each.name, isinstance(each, Binding) and each.writable) for each in parts),
            tuple(map(for_shaders, specs)),
        )

    @cached_property
    def extent(self) -> TextureSpec:
        """What a step that draws draws into."""
        return self.attachments[0].spec


@dataclass(frozen=True, eq=False)
class FramePlan:
    steps: tuple[Step, ...]
    slots: tuple[Slot, ...]
    outputs: Mapping[str, int]
    """The slots that hold resources' last versions when the frame ends."""
    histories: Mapping[str, int]
    """The slots that last frame's outputs are copied to."""
    culled: Mapping[str, str]
    """Why each pass that does not run does not."""

    @property
    def passes(self) -> list[str]:
        return [step.name for step in self.steps if not step.inserted]

    @property
    def bytes(self) -> int:
        return sum(slot.spec.bytes for slot in self.slots)

    @property
    def bytes_saved(self) -> int:
        """By aliasing."""
        return sum(slot.spec.bytes * (len(slot.tenants) - 1) for slot in self.slots)
