"""Imports the animations of a glTF file."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.assets.clip import Channel, Clip
from cinder.assets.gltf_file import GltfFile
from cinder.assets.gltf_pointers import POINTER, Aim, Pointers
from cinder.assets.model import MAX_MORPH_TARGETS

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}
_PARTS = {"STEP": 1, "LINEAR": 1, "CUBICSPLINE": 3}


def import_clips(file: GltfFile, place: Mapping[int, int], pointers: Pointers) -> tuple[Clip, ...]:
    """`place` maps the file's nodes to the model's. Channels for any other node are left out."""
    clips: dict[str, Clip] = {}
    for index, animation in enumerate(file.json.get("animations", [])):
        with file.part(f"animations[{index}]"):
            channels = [
                _channel(file, aim, file.item("samplers", each["sampler"], animation))
                for each in animation["channels"]
                for aim in _aims(file, each["target"], place, pointers)
            ]
            unique = name = str(animation.get("name") or f"clip{index}")
            while unique in clips:
                unique += f".{index}"
            if unique != name:
                file.warn(f"several animations are called `{name}`, so animations[{index}] is played as `{unique}`")
            clips[unique] = Clip(unique, tuple(channels))
    return tuple(clips.values())


def _aims(file: GltfFile, target: Any, place: Mapping[int, int], pointers: Pointers) -> list[Aim]:
    node, path = target.get("node"), target["path"]
    if path == "pointer":
        pointer = target["extensions"][POINTER]["pointer"]
        if not (found := re.fullmatch(rf"/nodes/(\d+)/({'|'.join(_WIDTHS)})", pointer)):
            return pointers.aims(pointer)
        node, path = int(found[1]), found[2]
    if node is not None:
        file.item("nodes", node)
    return [Aim(place[node], path, _WIDTHS[path])] if node in place and path in _WIDTHS else []


def _channel(file: GltfFile, aim: Aim, sampler: Any) -> Channel:
    interpolation = sampler.get("interpolation", "LINEAR")
    if interpolation not in _PARTS:
        raise ValueError(f"there is no interpolation {interpolation}")
    times = file.accessor(sampler["input"], 1)[:, 0].astype(np.float32)
    values = (file.accessor(sampler["output"], aim.width) * aim.factor).astype(np.float32)
    rows = len(times) * _PARTS[interpolation]
    if not rows or (np.diff(times) < 0).any():
        raise ValueError("its times are absent or out of order")
    if len(values) % rows if aim.path == "weights" else len(values) != rows:
        raise ValueError(f"it has {len(times)} times and {len(values)} values")
    values = values.reshape(len(times), _PARTS[interpolation], -1)[:, :, :MAX_MORPH_TARGETS]
    return Channel(aim.node, aim.path, interpolation, times, values)
