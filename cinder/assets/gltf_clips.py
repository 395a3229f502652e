"""Imports the animations of a glTF file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.assets.clip import Channel, Clip
from cinder.assets.gltf_file import GltfFile
from cinder.assets.model import MAX_MORPH_TARGETS

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}
_PARTS = {"STEP": 1, "LINEAR": 1, "CUBICSPLINE": 3}


def clip_names(file: GltfFile) -> list[str]:
    return [str(each.get("name") or f"clip{index}") for index, each in enumerate(file.json.get("animations", []))]


def import_clips(file: GltfFile, place: Mapping[int, int]) -> tuple[Clip, ...]:
    """`place` maps the file's nodes to the model's. Channels for any other node are left out."""
    clips: dict[str, Clip] = {}
    for index, (name, animation) in enumerate(zip(clip_names(file), file.json.get("animations", []), strict=True)):
        with file.part(f"animations[{index}]"):
            for each in animation["channels"]:
                if each["target"].get("node") is not None:
                    file.item("nodes", each["target"]["node"])
            channels = [
                _channel(file, place[node], each["target"]["path"], file.item("samplers", each["sampler"], animation))
                for each in animation["channels"]
                if (node := each["target"].get("node")) in place and each["target"]["path"] in _WIDTHS
            ]
            unique = name
            while unique in clips:
                unique += f".{index}"
            if unique != name:
                file.warn(f"several animations are called `{name}`, so animations[{index}] is played as `{unique}`")
            clips[unique] = Clip(unique, tuple(channels))
    return tuple(clips.values())


def _channel(file: GltfFile, node: int, path: str, sampler: Any) -> Channel:
    interpolation = sampler.get("interpolation", "LINEAR")
    if interpolation not in _PARTS:
        raise ValueError(f"there is no interpolation {interpolation}")
    times = file.accessor(sampler["input"], 1)[:, 0].astype(np.float32)
    values = file.accessor(sampler["output"], _WIDTHS[path]).astype(np.float32)
    rows = len(times) * _PARTS[interpolation]
    if not rows or (np.diff(times) < 0).any():
        raise ValueError("its times are absent or out of order")
    if len(values) % rows if path == "weights" else len(values) != rows:
        raise ValueError(f"it has {len(times)} times and {len(values)} values")
    values = values.reshape(len(times), _PARTS[interpolation], -1)[:, :, :MAX_MORPH_TARGETS]
    return Channel(node, path, interpolation, times, values)
