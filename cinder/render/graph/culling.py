"""Gives each geometry step of a plan the `cull` step that lists its draws, and finds what may hide what."""

from collections import Counter
from collections.abc import Sequence

from cinder.render.graph.pipeline import PassDecl, Pipeline
from cinder.render.graph.plan import Culling, PassChoice
from cinder.render.graph.versions import Node, Version
from cinder.render.pass_types import CULL


def with_culling(pipeline: Pipeline, nodes: Sequence[Node], live: Sequence[Node]) -> list[Node]:
    """The `live` nodes, with the cull nodes that they use. A step that has none before it gets one."""
    running, position = set(live), {each.name: number for number, each in enumerate(pipeline.passes)}
    declared = [each for each in pipeline.passes if each.is_cull]
    culls: dict[tuple[str, bool], Node] = {}  # the latest, by view and whether it tests
    occluders: dict[Version, Node] = {}  # by a depth that is at least as near as the one that each drew
    ordered = []
    for node in nodes:
        each = node.declared
        if each.is_cull:
            culls[each.view, True] = node
        elif node in running and each.draws_world:
            earlier = [one for one in declared if one.view == each.view and position[one.name] < position[each.name]]
            cull = culls.get((each.view, True))
            tests = not earlier or (cull is not None and not cull.inserted)
            if (each.view, tests) not in culls:
                inserted = PassDecl(f"{'cull' if tests else 'list'} for {each.name}", CULL, each.origin, view=each.view)
                ordered.append(culls.setdefault((each.view, tests), Node(inserted, PassChoice(True), True)))
            running.add(cull := culls[each.view, tests])
            node.culling = Culling(cull.declared.name, tests)
            if cull.choice.occlusion:
                _add_occlusion(node, node.culling, occluders)
        ordered.append(node)
    return [node for node in ordered if node in running]


def _add_occlusion(node: Node, culling: Culling, occluders: dict[Version, Node]) -> None:
    """A step leaves out only what its own depth test would refuse, so no picture can change."""
    each, depth = node.declared, node.written_depth
    tested = depth.base if depth else node.tested
    occluder = occluders.get(tested) if tested else None
    if each.draw in ("opaque", "all") and not (each.may_rest or each.wireframe or "vertex" in each.hooks):
        if occluder and each.view == "camera" and _lists(occluder) == _lists(node):
            node.culling = occluder.culling
        elif (
            depth
            and each.blend == "replace"
            and (each.view == "sun" or (not depth.storage.resource.layers and depth.storage.resource.type == "texture"))
        ):
            occluder, node.culling = node, culling._replace(occluder=each.name)
    if depth and occluder:
        occluders[depth] = occluder


def _lists(node: Node) -> tuple[object, ...]:
    return node.declared.draw, node.declared.query, node.culling and node.culling.by


def keep_sun_shadows(nodes: Sequence[Node]) -> None:
    """A depth that only the sun's view of the meshes goes into can be left as it is while they stand still."""
    writers = Counter(version.storage for node in nodes for version in node.outputs.values())
    kept = set()
    for node in nodes:
        each, depth = node.declared, node.written_depth
        if each.draws_world and each.view == "sun" and each.draw in ("opaque", "all") and not each.shader and depth:
            storage = depth.storage
            is_alone = writers[storage] == 1 and storage.resource.name not in kept
            if is_alone and storage.lifetime == "transient" and node.choice.samples == 1:
                storage.lifetime = "camera"
                kept.add(storage.resource.name)
