"""The first half of planning: passes in order become nodes that read and write versions of resources."""

from dataclasses import dataclass, field, replace

from cinder.gfx.specs import FORMATS, BufferSpec, TextureSpec
from cinder.gfx.wgsl import engine_shader
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError
from cinder.render.graph.material_reads import in_order
from cinder.render.graph.pipeline import PREVIOUS, PassDecl, Pipeline, ResourceDecl, name_in_wgsl
from cinder.render.graph.plan import Choices, Culling, PassChoice, Spec


@dataclass(eq=False)
class Storage:
    """The memory that one or more successive versions live in."""

    resource: ResourceDecl
    spec: Spec
    lifetime: str = "transient"


@dataclass(eq=False)
class Version:
    storage: Storage
    producers: tuple[str, ...] = ()
    base: "Version | None" = None
    """The version that it was drawn over, in the same storage."""
    twin: "Version | None" = None
    """The same picture with the other number of samples."""


@dataclass(eq=False)
class Node:
    declared: PassDecl
    choice: PassChoice
    inserted: bool = False
    inputs: dict[str, Version] = field(default_factory=dict)
    """By the name that the shader sees; likewise `outputs`."""
    outputs: dict[str, Version] = field(default_factory=dict)
    tested: Version | None = None
    culling: Culling | None = None
    for_materials: tuple[str, ...] = ()
    """Those of its inputs that materials may read."""
    only_for_materials: set[str] = field(default_factory=set)

    @property
    def is_occluder(self) -> bool:
        return self.culling is not None and self.culling.occluder == self.declared.name

    @property
    def written_depth(self) -> Version | None:
        return next((each for each in self.outputs.values() if each.storage.resource.is_depth), None)


class VersionGraph:
    def __init__(self, pipeline: Pipeline, choices: Choices) -> None:
        self.nodes: list[Node] = []
        self.carried: dict[Version, str] = {}
        """The versions that an earlier frame made, with the resource whose last version each is."""
        self._resources = pipeline.resources
        self._specs = dict(zip(pipeline.resources, choices.specs, strict=True))
        self._current: dict[str, Version] = {}
        self._written: set[str] = set()
        self._stand_ins: dict[str, Version] = {}  # the inputs of disabled passes, by what they would have written
        self._material_reads = choices.material_reads
        for position in in_order(pipeline.passes, {*choices.material_reads[0], *choices.material_reads[1]}):
            each, choice = pipeline.passes[position], choices.passes[position]
            if choice.enabled:
                self._add(each, choice)
            else:
                self._bypass(each)

    def latest(self, name: str, samples: int = 1) -> Version:
        """The resource as it stands after the passes so far. This may add a node that clears or converts it."""
        if name not in self._current:
            self._current[name] = self._first_version(name)
        version = self._current[name]
        spec = version.storage.spec
        if isinstance(spec, BufferSpec) or spec.samples == samples:
            return version
        if version.twin is None:
            version.twin = self._copy(version, Storage(version.storage.resource, replace(spec, samples=samples)))
        return version.twin

    def _first_version(self, name: str) -> Version:
        resource = self._resources[name.removeprefix(PREVIOUS)]
        storage = Storage(resource, self._specs[resource.name])
        if resource.given:
            return Version(Storage(resource, storage.spec, "given"))
        if resource.keep or name != resource.name:
            storage.lifetime = "keep" if name == resource.name else "history"
            self.carried[version := Version(storage)] = resource.name
            return version
        return self._copy(self._stand_ins[name], storage) if name in self._stand_ins else self._cleared(storage)

    def _bypass(self, each: PassDecl) -> None:
        """A disabled pass hands its first input on, unless what it writes says how it is cleared."""
        source = self._current.get(each.reads[0]) if each.reads and each.type != "geometry" else None
        for name in each.writes:
            if (
                source
                and self._resources[name].clear is None
                and _plain(source.storage.spec)
                and _plain(self._specs[name])
            ):
                self._stand_ins[name] = source

    def _cleared(self, storage: Storage) -> Version:
        name = storage.resource.name
        version = Version(storage)
        declared = PassDecl(f"clear {name}", "clear", storage.resource.origin)
        self.nodes.append(Node(declared, PassChoice(True), True, outputs={name: version}))
        return version

    def _copy(self, source: Version, storage: Storage) -> Version:
        resource, spec, source_spec = storage.resource, storage.spec, source.storage.spec
        assert isinstance(spec, TextureSpec) and isinstance(source_spec, TextureSpec)
        traits = {"multisampled": source_spec.samples > 1, "depth": spec.is_depth, "dimension": spec.dimension}
        declared = PassDecl(
            f"copy {resource.name}", "fullscreen", resource.origin, engine_shader("copy.wgsl"), levels="each"
        )
        version = Version(storage, source.producers)
        choice = PassChoice(True, spec.samples, (*traits.items(), ("integer", spec.scalar == "u32")))
        self.nodes.append(Node(declared, choice, True, {"source": source}, {resource.name: version}))
        return version

    def _add(self, each: PassDecl, choice: PassChoice) -> None:
        node = Node(each, choice)
        if each.draws_world:
            opaque, blended = self._material_reads
            blended = blended if each.view == "camera" else ()  # those that read anything cast no shadows
            node.for_materials = {"opaque": opaque, "all": (*opaque, *blended)}.get(each.draw, blended)
        for name in (*each.reads, *filter(self._is_present, each.optional), *node.for_materials):
            node.inputs[name] = self.latest(name)
        if each.depth_test:
            node.tested = self.latest(each.depth_test, choice.samples)
        results = {name: self._output(node, name) for name in (*each.outputs, *[each.marks] * choice.marks) if name}
        if each.type != "compute":
            _check_attachments(node)
        own = {*each.reads, *filter(self._is_present, each.optional)}
        own |= {name for name in each.modifies if name_in_wgsl(name) in each.words}
        node.only_for_materials = set(node.for_materials) - own
        self._current |= results
        self._written.update(results)
        self.nodes.append(node)

    def _is_present(self, name: str) -> bool:
        return name in self._written or name.startswith(PREVIOUS) or self._resources[name].given is not None

    def _output(self, node: Node, name: str) -> Version:
        each, resource, spec = node.declared, self._resources[name], self._specs[name]
        carries_on = name in each.modifies or resource.keep
        if isinstance(spec, BufferSpec):
            base = self.latest(name) if carries_on else self._cleared(Storage(resource, spec))
            node.inputs.pop(name, None)
        elif each.type == "compute":
            base = self._storable(node, resource, spec)
        else:
            draws_over = (
                each.type != "fullscreen" or each.blend != "replace" or each.depth_test or each.levels != "first"
            )
            is_read = name_in_wgsl(name) in each.words or (name == "hdr" and node.choice.keeps_alpha)
            if name in each.modifies and is_read and each.levels not in ("down", "up"):
                node.inputs[name] = self.latest(name)
            if not (carries_on and (draws_over or resource.keep or name not in node.inputs)):
                node.outputs[name] = Version(
                    Storage(resource, replace(spec, samples=node.choice.samples)), (each.name,)
                )
                return node.outputs[name]
            base = self.latest(name, node.choice.samples)
        shown = f"{name}_out" if each.type == "compute" and name in node.inputs else name
        if name in node.inputs and node.inputs[name].storage is base.storage:  # it cannot sample what it draws into
            node.inputs[name] = self._copy(base, Storage(resource, base.storage.spec))
        node.outputs[shown] = Version(base.storage, (each.name,), base)
        return node.outputs[shown]

    def _storable(self, node: Node, resource: ResourceDecl, spec: TextureSpec) -> Version:
        """What a compute pass writes into. It starts as the last version, or cleared, since pixels may be skipped."""
        name = resource.name
        if name in node.declared.modifies:
            node.inputs[name] = self.latest(name)
        if resource.keep and not FORMATS[spec.format].storable:
            raise _misfit(node, f"cannot store to `{name}`, a kept {spec.format} texture; make it rgba16float")
        if resource.keep:
            return self.latest(name)
        storage = Storage(resource, spec if FORMATS[spec.format].storable else replace(spec, format="rgba16float"))
        return self._copy(node.inputs[name], storage) if name in node.declared.modifies else self._cleared(storage)


def _plain(spec: Spec) -> bool:
    return isinstance(spec, TextureSpec) and spec.dimension == "2d" and not spec.is_depth and spec.scalar == "f32"


def _misfit(node: Node, problem: str) -> ManifestError:
    return ManifestError(Diagnostic(Code.PASS, f"pass `{node.declared.name}` {problem}", node.declared.origin))


def _check_attachments(node: Node) -> None:
    shapes = {}
    for version in filter(None, (*node.outputs.values(), node.tested)):
        resource, spec = version.storage.resource, version.storage.spec
        assert isinstance(spec, TextureSpec)
        shapes[spec.width, spec.height, spec.layers, spec.mips if node.declared.levels != "first" else 1] = (
            resource,
            spec,
        )
        wide = "32" in spec.format and not spec.is_depth
        if spec.samples > 1 and (wide or spec.dimension != "2d" or spec.mips > 1 or resource.keep):
            raise _misfit(node, f"cannot multisample `{resource.name}`: it is 32-bit, kept, or has layers or mips")
    if len(shapes) > 1:
        listed = " and ".join(f"`{resource.name}` ({spec})" for resource, spec in shapes.values())
        raise _misfit(node, f"draws into resources of different sizes: {listed}")
