"""Fits a game's arrays to a pipeline's resources. It needs no GPU. Whatever does not fit raises `GpuError`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import GpuError, suggest
from cinder.core.math3d import linear_to_srgb
from cinder.gfx.specs import FORMATS, BufferSpec, TextureSpec
from cinder.render.graph.pipeline import Pipeline, ResourceDecl
from cinder.render.graph.plan import Spec


def writable_resource(pipelines: list[Pipeline], name: str) -> tuple[Pipeline, ResourceDecl]:
    """From the first of them that has it."""
    pipeline = next((each for each in pipelines if name in each.resources), pipelines[0])
    if (resource := pipeline.resources.get(name)) is None:
        raise GpuError(f"the pipeline has no resource `{name}`; {suggest(str(name), pipeline.resources)}")
    if not resource.keep:
        reason = "it comes from a file or a query" if resource.given else "give it `keep = true`"
        raise GpuError(f"`{name}` cannot be written from Python; {reason}")
    if resource.is_depth or resource.type == "cube" or resource.layers:
        raise GpuError(f"`{name}` cannot be written from Python, since it is not a buffer or one colour texture")
    return pipeline, resource


def fitted(name: str, values: Any, spec: Spec, *, refuses_nan: bool = False) -> Array:
    """A new array, as the GPU stores it."""
    if isinstance(spec, BufferSpec):
        stored = _elements(name, values, spec)
        parts = [stored[member] for member, _ in spec.members] or [stored]
    else:
        parts = [_numbers(name, values)]
        stored = _texels(name, parts[0], spec)
    if refuses_nan and any(part.dtype.kind == "f" and np.isnan(part).any() for part in parts):
        raise GpuError(f"the values for `{name}` have a NaN")
    return stored


def _numbers(name: str, values: Any) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise GpuError(f"`{name}` is filled with an array, whose rows have one length") from None
    if array.dtype.kind not in "biuf":
        raise GpuError(f"`{name}` is filled with numbers, not {array.dtype}")
    return array


def _elements(name: str, values: Any, spec: BufferSpec) -> Array:
    """The first elements, with zeros after them. A struct's members may come as a dictionary, with 0 for the rest."""
    whole = np.zeros(spec.length, spec.dtype)
    if not spec.members:
        _put(name, str(spec), _numbers(name, values), whole)
        return whole
    members, given = dict(spec.members), values.keys() if isinstance(values, Mapping) else None
    if (given := given or getattr(getattr(values, "dtype", None), "names", None)) is None:
        raise GpuError(f"`{name}` holds structs, so it is filled with a dictionary of arrays: {', '.join(members)}")
    for member in given:
        if member not in members:
            raise GpuError(f"`{name}` has no member `{member}`; {suggest(str(member), members)}")
        label = f"{name}.{member}"
        _put(label, f"{spec.length} x {members[member]}", _numbers(label, values[member]), whole[member])
    return whole


def _put(name: str, described: str, values: Array, whole: Array) -> None:
    if values.size and (values.ndim == 0 or values.shape[1:] != whole.shape[1:] or len(values) > len(whole)):
        wanted = ", ".join([f"up to {len(whole)}", *map(str, whole.shape[1:])])
        raise GpuError(
            f"`{name}` is {described}, so it is filled with an array of shape ({wanted}), not {values.shape}"
        )
    if values.size:
        whole[: len(values)] = _within(name, values, whole.dtype)


def _within(name: str, values: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind == "f":
        return values.clip(-np.finfo(dtype).max, np.finfo(dtype).max) if values.dtype.kind == "f" else values
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    if not least <= values.min().item() <= values.max().item() <= most or (
        values.dtype.kind == "f" and (values % 1).any()
    ):
        raise GpuError(f"`{name}` holds whole numbers from {least:,} to {most:,}, and was given others")
    return values


def _texels(name: str, values: Array, spec: TextureSpec) -> Array:
    """Integers are stored as they are. Floats from 0 to 1 span the range of an 8-bit format. A channel that is left
    out is 0, and an alpha full."""
    format = FORMATS[spec.format]
    shape = (spec.height, spec.width, format.channels)
    if values.ndim not in (2, 3) or values.shape[:2] != shape[:2] or not 0 < np.atleast_3d(values).shape[2] <= shape[2]:
        raise GpuError(f"`{name}` is {spec}, so it is filled with an array of shape {shape}, not {values.shape}")
    values, texels = np.atleast_3d(values), np.zeros(shape, format.dtype)
    if format.dtype == "u1" and values.dtype.kind in "fb":
        values = np.nan_to_num(values.astype(np.float32)).clip(0, 1)
        if spec.format.endswith("srgb"):
            values[..., :3] = linear_to_srgb(values[..., :3])
        values = np.rint(values * 255)
    texels[..., 3:] = 255 if format.dtype == "u1" else 1
    texels[..., : values.shape[2]] = _within(name, values, texels.dtype)
    return texels
