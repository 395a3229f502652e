"""KHR_animation_pointer: which nodes' fields a channel moves."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from cinder.assets.gltf_file import GltfFile, number, numbers
from cinder.assets.gltf_fittings import LIGHTS
from cinder.assets.gltf_materials import STRENGTH
from cinder.assets.model import FACTOR_FLOATS, MOST_FACTORED, Fitting, Node, Primitive

POINTER = "KHR_animation_pointer"
_DEGREES = math.degrees(1)
_OF_MATERIALS = {  # each with its place among a primitive's numbers, and its width
    "pbrMetallicRoughness/baseColorFactor": (0, 4),
    "emissiveFactor": (4, 3),
    f"extensions/{STRENGTH}/emissiveStrength": (7, 1),
    "pbrMetallicRoughness/metallicFactor": (8, 1),
    "pbrMetallicRoughness/roughnessFactor": (9, 1),
}
_OF_FITTINGS = {  # each with its field, its width and its factor
    "color": ("color", 3, 1.0),
    "intensity": ("intensity", 1, 1.0),
    "range": ("range", 1, 1.0),
    "spot/innerConeAngle": ("inner_angle", 1, _DEGREES),
    "spot/outerConeAngle": ("outer_angle", 1, _DEGREES),
    "perspective/yfov": ("fov", 1, _DEGREES),
    "orthographic/ymag": ("height", 1, 2.0),
    **{f"{lens}/z{end}": (end, 1, 1.0) for lens in ("perspective", "orthographic") for end in ("near", "far")},
}


class Aim(NamedTuple):
    node: int
    path: str
    width: int
    factor: float = 1.0


class Pointers:
    """It gives `MaterialFactors` to each of `nodes` whose material is animated."""

    def __init__(
        self, file: GltfFile, nodes: list[Node], place: Mapping[int, int], materials: Mapping[int, Any]
    ) -> None:
        """`place` maps the file's nodes to the model's, and `materials` has each primitive's by its `id`."""
        self._file, self._nodes, self._place, self._materials = file, nodes, place, materials

    def aims(self, pointer: str) -> list[Aim]:
        pointer = pointer.replace("/spot.", "/spot/")  # as Blender writes it
        if found := re.fullmatch(r"/materials/(\d+)/(.*)", pointer):
            if found[2] in _OF_MATERIALS:
                return self._of_material(int(found[1]), *_OF_MATERIALS[found[2]])
        elif (found := re.fullmatch(rf"/(cameras|extensions/{LIGHTS}/lights)/(\d+)/(.*)", pointer)) and found[
            3
        ] in _OF_FITTINGS:
            return self._of_fitting(found[1] == "cameras", int(found[2]), *_OF_FITTINGS[found[3]])
        self._file.warn(f"the animation of `{pointer[:100]}` is not played")
        return []

    def _of_fitting(self, is_camera: bool, index: int, field: str, width: int, factor: float) -> list[Aim]:
        aims = []
        for own, node in self._place.items():
            source = self._file.item("nodes", own)
            if index == (
                source.get("camera") if is_camera else source.get("extensions", {}).get(LIGHTS, {}).get("light")
            ):
                fittings = (each for each in self._nodes[node].fittings if (each.component == "Camera") == is_camera)
                aims += [
                    Aim(node, f"{each.component}.{field}.0", width, factor) for each in fittings if field in each.values
                ]
        return aims

    def _of_material(self, index: int, start: int, width: int) -> list[Aim]:
        aims = []
        for place, node in enumerate(self._nodes):
            for at in (at for at, each in enumerate(node.primitives) if self._materials[id(each)] == index):
                if len(node.primitives) > MOST_FACTORED:
                    self._file.warn(f"the materials of a node that has more than {MOST_FACTORED} are not animated")
                    continue
                if all(each.component != "MaterialFactors" for each in self._nodes[place].fittings):
                    fitting = Fitting("MaterialFactors", {"values": self._numbers(node.primitives)})
                    self._nodes[place] = replace(node, fittings=(*node.fittings, fitting))
                aims.append(Aim(place, f"MaterialFactors.values.{FACTOR_FLOATS * at + start}", width))
        return aims

    def _numbers(self, primitives: Sequence[Primitive]) -> list[float]:
        found: list[float] = []
        for each in primitives:
            source = {} if (index := self._materials[id(each)]) is None else self._file.item("materials", index)
            strength = (
                0 if each.look.unlit else number(source.get("extensions", {}).get(STRENGTH), "emissiveStrength", 1)
            )
            emissive = numbers(source.get("emissiveFactor", (0, 0, 0)), 3)
            found += [*each.factors.base_color, *emissive, strength, each.factors.metallic, each.factors.roughness]
        return found
