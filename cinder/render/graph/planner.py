"""The second half of planning: cull what no output needs, share memory, and pick load and store operations."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from cinder.gfx.specs import FORMATS, BufferSpec, TextureSpec
from cinder.manifest.diagnostics import ManifestError, Report
from cinder.render.graph.choices import choose
from cinder.render.graph.culling import keep_sun_shadows, with_culling
from cinder.render.graph.limits import check_limits
from cinder.render.graph.pipeline import FRAME, PREVIOUS, Pipeline
from cinder.render.graph.plan import FIRST, LAST, MAIN, Attachment, Binding, Choices, FramePlan, Slot, Step, Tenancy
from cinder.render.graph.versions import Node, Storage, Version, VersionGraph

_ZERO = (0.0, 0.0, 0.0, 0.0)
_UNUSED = {False: "nothing reads what it writes", True: "nothing is drawn from its view"}


def make_plan(pipeline: Pipeline, choices: Choices, wanted: Collection[str] = (), *, cull: bool = True) -> FramePlan:
    """`wanted` names the resources to be read back besides the frame. Raises `ManifestError`."""
    graph = VersionGraph(pipeline, choices)
    outputs = {name: graph.latest(name) for name in (FRAME, *wanted)}
    roots = [
        version for node in graph.nodes for version in node.outputs.values() if not cull or _goes_on(node, version)
    ]
    while True:  # a pass that reads an earlier frame makes this frame's version an output too
        nodes, needed = _live(graph.nodes, [*outputs.values(), *roots])
        carried = {name for version, name in graph.carried.items() if version in needed} - outputs.keys()
        if not carried:
            break
        outputs |= {name: graph.latest(name) for name in sorted(carried)}
    for node in nodes:
        outputs |= {v.storage.resource.name: v for v in node.outputs.values() if v.storage.resource.stat}
    nodes = with_culling(pipeline, graph.nodes, nodes)
    keep_sun_shadows(nodes)
    slots, slot_of = _allot(nodes, needed, outputs.values())
    running = {node.declared.name for node in nodes}
    culled = {
        each.name: _UNUSED[each.is_cull] if choice.enabled else f"`when = {each.when.text}` is false"
        for each, choice in zip(pipeline.passes, choices.passes, strict=True)
        if each.name not in running
    }
    plan = FramePlan(
        tuple(_step(node, needed, slot_of, turn) for node, turn in zip(nodes, _turns(nodes), strict=True)),
        slots,
        {name: slot_of[version.storage] for name, version in outputs.items()},
        {storage.resource.name: slot for storage, slot in slot_of.items() if storage.lifetime == "history"},
        culled,
    )
    check_limits(pipeline, plan)
    return plan


def trial_steps(pipeline: Pipeline, variables: Mapping[str, Any], report: Report) -> list[Step]:
    """The steps of the plan as it is now, and of one with every pass enabled. Faults go to `report`."""
    steps: list[Step] = []
    variables = {**dict.fromkeys(pipeline.names, False), **variables}  # a pass with a fault is absent
    for enable_all in (True, False) if FRAME in pipeline.resources else ():
        try:
            steps += make_plan(pipeline, choose(pipeline, variables, enable_all=enable_all), cull=not enable_all).steps
        except ManifestError as error:
            report.add(*error.diagnostics)
    return steps


def _goes_on(node: Node, version: Version) -> bool:
    """Whether it builds on an earlier frame's result. That must not depend on whether anything looks at it."""
    each, name = node.declared, version.storage.resource.name
    if not version.storage.resource.keep or each.view == "lights" or node.inserted:
        return False
    if each.cache is not None:
        return name in each.modifies and bool(each.cache.names)
    return each.type == "compute" or not {name, PREVIOUS + name}.isdisjoint((*each.modifies, *each.reads))


def _turns(nodes: list[Node]) -> list[int]:
    """With which camera each pass that runs once a frame does so, such that all cameras see the same versions."""
    turns: list[int] = []
    earliest: dict[Storage, int] = {}
    read: set[Storage] = set()  # by passes that run for each camera
    for node in nodes:
        inputs = {each.storage for each in (*node.inputs.values(), node.tested) if each}
        outputs, turn = {each.storage for each in node.outputs.values()}, FIRST
        if node.declared.per == "frame":
            needs_camera = node.declared.type == "geometry" or not all(each.resource.lasts for each in inputs)
            turn = MAIN if needs_camera else FIRST if read.isdisjoint(outputs) else LAST
            turn = max(turn, *(earliest.get(each, FIRST) for each in inputs | outputs))
            earliest |= dict.fromkeys(inputs | outputs, turn)
        elif not node.inserted:
            read |= inputs
        turns.append(turn)
    return turns


def _kept_outputs(node: Node, needed: set[Version]) -> dict[str, Version]:
    """A colour that nothing reads is not drawn. Depth decides what is drawn, and a compute shader stores regardless."""
    return {
        name: version
        for name, version in node.outputs.items()
        if version in needed or node.declared.type == "compute" or version.storage.resource.is_depth
    }


def _sources(node: Node, needed: set[Version]) -> list[Version]:
    bases = [version.base for version in _kept_outputs(node, needed).values()]
    return [version for version in (*node.inputs.values(), node.tested, *bases) if version]


def _live(nodes: list[Node], roots: Iterable[Version]) -> tuple[list[Node], set[Version]]:
    needed, live = set(roots), []
    for node in reversed(nodes):
        if not needed.isdisjoint(node.outputs.values()):
            needed.update(_sources(node, needed))
            live.append(node)
    return live[::-1], needed


def _allot(
    nodes: list[Node], needed: set[Version], outputs: Iterable[Version]
) -> tuple[tuple[Slot, ...], dict[Storage, int]]:
    """Gives each storage a slot: the first of its description whose last tenant has left."""
    spans: dict[Storage, list[int]] = {}
    usages: dict[Storage, set[str]] = defaultdict(set)

    def use(version: Version, position: int, usage: str) -> None:
        spans.setdefault(version.storage, [position, position])[1] = position
        usages[version.storage].update(usage.split())

    for position, node in enumerate(nodes):
        for version in node.inputs.values():
            use(version, position, "TEXTURE_BINDING")
        for version in filter(None, (*_kept_outputs(node, needed).values(), node.tested)):
            use(version, position, "STORAGE_BINDING" if node.declared.type == "compute" else "RENDER_ATTACHMENT")
            if node.declared.levels in ("down", "up") or (node.is_occluder and version is node.written_depth):
                use(version, position, "TEXTURE_BINDING")
    for version in outputs:
        use(version, len(nodes), "COPY_SRC TEXTURE_BINDING")
    slots: list[Slot] = []
    slot_of = {}
    for storage, (first, last) in spans.items():
        transient = storage.lifetime == "transient"
        free = (
            number
            for number, slot in enumerate(slots)
            if transient and (slot.lifetime, slot.spec) == ("transient", storage.spec) and slot.tenants[-1].last < first
        )
        slot_of[storage] = number = next(free, len(slots))
        if number == len(slots):
            slots.append(
                Slot(storage.spec, "", storage.lifetime, storage.resource.clear or _ZERO, (), storage.resource.given)
            )
        usage = usages[storage] | set(filter(None, slots[number].usage.split("|")))
        if isinstance(storage.spec, BufferSpec):
            usage = {"STORAGE", "COPY_SRC", "COPY_DST"}
        elif not transient:  # it outlives this plan, and another may use it differently
            usage |= {"COPY_SRC", "COPY_DST", "RENDER_ATTACHMENT", "TEXTURE_BINDING"}
            usage |= {"STORAGE_BINDING"} if FORMATS[storage.spec.format].storable else set()
        tenants = (*slots[number].tenants, Tenancy(storage.resource.name, first, last))
        slots[number] = replace(slots[number], usage="|".join(sorted(usage)), tenants=tenants)
    return tuple(slots), slot_of


def _step(node: Node, needed: set[Version], slot_of: dict[Storage, int], turn: int) -> Step:
    def binding(name: str, version: Version, writable: bool = False) -> Binding:
        return Binding(name, slot_of[version.storage], version.storage.spec, writable)

    bindings = [binding(name, version) for name, version in node.inputs.items() if name not in node.only_for_materials]
    colors, depth = [], None
    for name, version in _kept_outputs(node, needed).items():
        storage = version.storage
        if node.declared.type == "compute" or isinstance(storage.spec, BufferSpec):
            bindings.append(binding(name, version, writable=True))
            continue
        if node.declared.levels in ("down", "up"):
            bindings.append(binding(name, version))
        clear = None if version.base else storage.resource.clear or _ZERO
        is_stored = version in needed or storage.resource.keep or node.is_occluder
        attachment = Attachment(name, slot_of[storage], storage.spec, clear, is_stored)
        if storage.spec.is_depth:
            depth = attachment
        else:
            colors.append(attachment)
    if node.tested is not None:
        storage = node.tested.storage
        assert isinstance(storage.spec, TextureSpec)
        depth = Attachment(storage.resource.name, slot_of[storage], storage.spec, None)
    specs = [(name, version.storage.spec) for name, version in node.outputs.items() if name != node.declared.marks]
    needs = [name for version in _sources(node, needed) for name in version.producers]
    needs += [node.culling.by] if node.culling and " " not in node.culling.by else []  # an inserted one is no pass
    return Step(
        node.declared,
        node.choice,
        node.inserted,
        tuple(dict.fromkeys(needs)),
        tuple(bindings),
        tuple(colors),
        tuple((name, spec) for name, spec in specs if isinstance(spec, TextureSpec) and not spec.is_depth),
        depth,
        depth is not None and node.tested is None,
        node.culling,
        tuple(binding(name, node.inputs[name]) for name in dict.fromkeys(node.for_materials)),
        turn,
    )
