"""Evaluates the expressions that shape a plan."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cinder.gfx.specs import MAX_BUFFER_BYTES, MAX_TEXTURE_SIDE, BufferSpec, TextureSpec, mip_count
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError
from cinder.manifest.expression import Expression
from cinder.render.graph.pipeline import (
    MATERIAL_READS,
    SUN_SHADOWS,
    FromFile,
    FromPlugin,
    PassDecl,
    Pipeline,
    ResourceDecl,
)
from cinder.render.graph.plan import Choices, PassChoice, Spec
from cinder.render.graph.tuning import TUNING, UNTUNED

LEAST_SCALE, _MOST_SCALE = 0.1, 2
_MOST_THREADS, _MOST_DEEP = 65535 * 8, 65535  # groups along an axis, by the size of one
_MOST_IN_A_ROW, _MOST_INSTANCES = 65535 * 64, 2**24
_PLAINLY = ("replace", "first")


def size_variables(width: int, height: int) -> dict[str, Any]:
    return {"size": (width, height), "width": width, "height": height}


def choose(pipeline: Pipeline, variables: Mapping[str, Any], *, enable_all: bool = False) -> Choices:
    """Raises `ManifestError` if a value is out of range."""
    values = dict(variables)
    if not LEAST_SCALE <= (scale := float(pipeline.scale(values))) <= _MOST_SCALE:
        message = f"`scale = {pipeline.scale.text}` comes to {scale:g}; the limit is {LEAST_SCALE} to {_MOST_SCALE}"
        raise ManifestError(Diagnostic(Code.RANGE, message, pipeline.origin))
    specs = tuple(spec_of(resource, values) for resource in pipeline.resources.values())
    passes, switches = [], values.get(TUNING, UNTUNED).switches
    for each in pipeline.passes:
        enabled = enable_all or switches.get(each, each.when(values))
        passes.append(_pass(each, values) if enabled else PassChoice(False))
        values[f"passes.{each.name}"] = passes[-1].enabled
    reads = values.get(MATERIAL_READS, ((), ()))
    opaque, blended = (tuple(name for name in names if name in pipeline.resources) for names in reads)
    return Choices(specs, tuple(passes), (opaque, blended))


def _counts(
    owner: ResourceDecl | PassDecl, key: str, values: Mapping[str, Any], most: int, *, least: int = 1
) -> list[int]:
    """Rounded up, and at least 1, so that a share of a tiny frame is never empty."""
    expression: Expression = getattr(owner, key)
    numbers = np.atleast_1d(expression(values))
    if not ((numbers >= 0) & (numbers <= most)).all():
        message = (
            f"`{key}` of `{owner.name}` comes to {', '.join(f'{n:g}' for n in numbers)}; the limit is {least} to {most}"
        )
        raise ManifestError(Diagnostic(Code.RANGE, message, owner.origin))
    return [max(int(count), least) for count in np.ceil(numbers)]


def _suns(values: Mapping[str, Any]) -> int:
    return max(int(values.get("scene.shadowed_suns", 0)), 1)


def spec_of(resource: ResourceDecl, values: Mapping[str, Any]) -> Spec:
    if isinstance(resource.given, FromFile):  # its size and format are the file's, and may change
        return TextureSpec(resource.format, 1, 1, resource.given.dimension)
    if isinstance(resource.given, FromPlugin):
        return TextureSpec(resource.format, 1, 1)
    if resource.type == "buffer":
        one = BufferSpec(resource.element, 1, resource.members, is_counted=resource.given is not None)
        return replace(one, length=_counts(resource, "length", values, MAX_BUFFER_BYTES // one.bytes)[0])
    size = _counts(resource, "size", values, MAX_TEXTURE_SIDE) if resource.size else values["size"]
    mips = min(_counts(resource, "mips", values, 16)[0], mip_count(size[0], size[-1]))
    if resource.type == "cube":
        return TextureSpec(resource.format, max(size), max(size), "cube", 6, mips)
    layers = _counts(resource, "layers", values, 256)[0] if resource.layers else 1
    if resource.name == SUN_SHADOWS and layers < _suns(values):
        message = f"`{SUN_SHADOWS}` has {layers} `layers`, and {_suns(values)} suns cast shadows"
        hint = "multiply its `layers` by `max(scene.shadowed_suns, 1)`"
        raise ManifestError(Diagnostic(Code.RANGE, message, resource.origin, hint))
    return TextureSpec(resource.format, size[0], size[-1], "2d-array" if resource.layers else "2d", layers, mips)


def _pass(each: PassDecl, values: Mapping[str, Any]) -> PassChoice:
    samples = float(each.samples(values))
    if samples not in (1, 4):
        message = f"`samples` of `{each.name}` comes to {samples:g}, and must be 1 or 4"
        raise ManifestError(Diagnostic(Code.RANGE, message, each.origin))
    defines = tuple((name, np.asarray(expression(values)).item()) for name, expression in each.defines.items())
    most = _MOST_IN_A_ROW if each.threads and each.threads.kind.width == 1 else _MOST_THREADS
    threads = tuple(_counts(each, "threads", values, most)) if each.threads else None
    if threads and len(threads) == 3 and threads[2] > _MOST_DEEP:
        message = f"the third of `threads` of `{each.name}` comes to {threads[2]}; the limit is {_MOST_DEEP}"
        raise ManifestError(Diagnostic(Code.RANGE, message, each.origin))
    replaces_hdr = each.type == "fullscreen" and "hdr" in each.modifies and (each.blend, each.levels) == _PLAINLY
    return PassChoice(
        enabled=True,
        samples=int(samples),
        defines=defines,
        threads=threads,
        occlusion=bool(each.occlusion(values)),
        instances=_counts(each, "instances", values, _MOST_INSTANCES, least=0)[0] if each.mesh else 1,
        marks=each.marks is not None and bool(values.get("scene.flat_surfaces")),
        keeps_alpha=replaces_hdr and not values.get("camera.clears", True),
        suns=_suns(values) if SUN_SHADOWS in (*each.reads, *each.optional, *each.outputs) else 1,
    )
