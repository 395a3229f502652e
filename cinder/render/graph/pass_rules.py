"""What each type of pass asks of its keys, its shader and its resources."""

from collections.abc import Iterator, Mapping
from typing import Any

from cinder.render.graph.pipeline import FRAME, PassDecl, ResourceDecl, name_in_wgsl
from cinder.render.pass_types import CULL

DRAWING_KEYS = {"blend", "depth_test", "samples"}
PASS_KEYS = {
    "fullscreen": {*DRAWING_KEYS, "levels"},
    "compute": {"threads"},
    "geometry": {*DRAWING_KEYS, "view", "draw", "query", "cull", "wireframe", "marks", "mesh", "instances"},
    CULL: {"view", "occlusion"},
}
"""The keys that only some types take."""
_SIGNATURES = {
    "fullscreen": "fn fragment(uv: vec2f) -> vec4f",
    "compute": "fn compute(id: vec3u)",
    "geometry": "fn fragment(in: Fragment, surface: Surface) -> vec4f",
}


def signature_of(declared: PassDecl) -> str:
    return declared.supplier.pass_type.signature if declared.supplier else _SIGNATURES[declared.type]


def problems_of(
    each: PassDecl,
    table: Mapping[str, Any],
    resources: Mapping[str, ResourceDecl],
    *,
    is_overlay: bool,
    follows_overlay: bool,
) -> Iterator[tuple[str, str, str]]:
    """For each way that a pass does not fit its resources: the key at fault, a message and a hint."""
    if each.is_cull:
        for key in table.keys() & {
            "shader",
            "reads",
            "optional",
            "writes",
            "modifies",
            "params",
            "defines",
            "cache",
            "per",
        }:
            yield key, f"only decides what geometry passes draw, so it takes no `{key}`", ""
        if each.view == "lights" and "occlusion" in table:
            yield "occlusion", "culls for lamps, whose shadows are kept and have no `occlusion`", ""
        return
    outputs = [resources[name] for name in each.outputs]
    depths = [resource for resource in outputs if resource.is_depth]
    colors = [resource for resource in outputs if not resource.is_depth and resource.type != "buffer"]
    role = "writes" if each.writes else "modifies"
    hook = "compute" if each.type == "compute" else "fragment"
    if not outputs:
        yield "type", "writes nothing, so it would never run", "give it `writes` or `modifies`"
    if "shader" not in table and (each.type != "geometry" or colors):
        yield "type", "needs the key `shader`", ""
    if each.shader and hook not in each.hooks and (each.type != "geometry" or colors):
        yield "shader", f"has a shader with no function `{hook}`", f"write `{signature_of(each)}`"
    for name in {*each.writes} & {*each.modifies}:
        yield (
            "modifies",
            f"both writes and modifies `{name}`",
            "`modifies` alone reads it and writes its next version",
        )
    named = {*each.reads, *each.optional, *each.outputs}
    for name in sorted(named):
        if (bare := name_in_wgsl(name)) != name and bare in named:
            yield role, f"uses both `{name}` and `{bare}`, which a shader knows by one name", "rename your own"
    if each.cache is not None and not all(resource.keep for resource in outputs):
        yield "cache", "is cached, so all that it writes must have `keep = true`", ""
    for resource in outputs:
        if resource.given:
            yield role, f"writes `{resource.name}`, which comes from a file or a query", "write another resource"
    yield from _problems_of_counts(each, table, resources)
    if is_overlay:
        for key in table.keys() & {"reads", "optional", "writes", "params"}:
            yield key, f"is an overlay, which takes no `{key}`", ""
        if each.modifies != (FRAME,):
            yield "modifies", f"is an overlay, so it modifies `{FRAME}` alone", ""
    elif follows_overlay:
        yield "after", f"cannot follow `{table['after']}`", "overlays come last, once all cameras have drawn"
    if each.type == "compute":
        if depths:
            yield role, f"is a compute pass, which cannot write the depth `{depths[0].name}`", ""
        if outputs and not colors and "threads" not in table:
            yield role, "writes no texture, so it needs `threads`", "say how many times to call its function"
        return
    if len(colors) + len(depths) < len(outputs):
        yield role, "writes a buffer, which only a compute pass can", ""
    if len(depths) + bool(each.depth_test) > 1:
        yield role, "has two depths", "a depth that it writes is also the one that it tests against"
    if each.depth_test and not resources[each.depth_test].is_depth:
        yield (
            "depth_test",
            f"tests against `{each.depth_test}`, which is not a depth",
            'it needs `format = "depth32float"`',
        )
    if each.blend != "replace" and outputs and not colors:
        yield "blend", "writes no colour, so it has nothing to blend", ""
    if depths and each.supplier and not each.supplier.pass_type.may_write_depth:
        yield role, f"has the type `{each.type}`, which writes no depth", "use `depth_test`"
    if each.type == "fullscreen" and depths and colors:
        yield role, "writes depth and colour, and a fullscreen pass can write only one of the two", ""
    if each.levels in ("down", "up") and (len(each.modifies) != 1 or each.writes):
        yield "levels", f"goes {each.levels} a mip chain, so it must modify one resource and write no other", ""
    if each.blend != "replace" and any(resource.format.startswith(("r32", "rg32", "rgba32")) for resource in colors):
        yield "blend", "blends into a 32-bit format, which not every GPU can", "use a 16-bit float format"
    if each.view == "lights" and (colors or len(depths) != 1):
        yield "view", "looks from the lights, so it must write one depth and nothing else", ""


def _problems_of_counts(
    each: PassDecl, table: Mapping[str, Any], resources: Mapping[str, ResourceDecl]
) -> Iterator[tuple[str, str, str]]:
    """Of how often it runs, and for what."""
    if each.per == "frame" and not all(resources[name].keep for name in each.outputs):
        yield "per", "runs once a frame, so all that it writes must have `keep = true`", ""
    if each.per == "camera" and "per" in table and (each.cache is not None or each.view == "lights"):
        yield "per", "runs only when what it writes is out of date, and so not for each camera", "remove `per`"
    if each.counted_by and each.counted_by not in each.reads:
        key = "threads" if each.type == "compute" else "instances"
        yield key, f"counts `{each.counted_by}`, which it does not read", "add that to `reads`"
    if "instances" in table and "mesh" not in table and each.type == "geometry":
        yield "instances", "has `instances` and no `mesh` to draw them with", 'add `mesh = "cube"`, or a model'
    if each.mesh:
        for key in table.keys() & {"draw", "query", "marks", "wireframe"}:
            yield key, f"draws its own `mesh`, so it takes no `{key}`", ""
        if each.view == "lights":
            yield "view", "draws its own `mesh`, which the camera or the sun can see, but not lamps", ""
        if "vertex" not in each.hooks and (each.shader or "shader" not in table):
            yield "mesh", "needs a shader that places each instance", "write `fn vertex(v: Vertex) -> Vertex`"
    if each.marks and (each.marks in each.outputs or resources[each.marks].format != "r8unorm"):
        yield "marks", f"marks `{each.marks}`, which must be an r8unorm texture that it does not also write", ""
