"""What a glTF node may carry besides a mesh: a light, a camera, and instances."""

import math
from typing import Any

import numpy as np

from cinder.assets.gltf_file import GltfFile, number, numbers
from cinder.assets.model import Fitting
from cinder.core import math3d
from cinder.core.arrays import Array

LIGHTS, INSTANCING = "KHR_lights_punctual", "EXT_mesh_gpu_instancing"
_LIGHTS = {"directional": "DirectionalLight", "point": "PointLight", "spot": "SpotLight"}
_FAINTEST_LUX = 0.001  # where a light with no range is taken to end
_INSTANCE_DEFAULTS = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}


def fittings_of(file: GltfFile, node: Any) -> tuple[Fitting, ...]:
    found = [_camera(file, node["camera"])] if "camera" in node else []
    if light := node.get("extensions", {}).get(LIGHTS):
        found.append(_light(file, light["light"]))
    return tuple(found)


def _light(file: GltfFile, index: Any) -> Fitting:
    light = file.item("lights", index, file.json.get("extensions", {}).get(LIGHTS, {}))
    with file.part(f"lights[{index}]"):
        color, intensity = numbers(light.get("color", (1, 1, 1)), 3), max(number(light, "intensity", 1), 0)
        values: dict[str, Any] = {"color": [*(max(part, 0) for part in color), 1], "intensity": intensity}
        if light["type"] != "directional":
            values["range"] = max(number(light, "range", 0), 0) or range_of(intensity)
        if light["type"] == "spot":
            values["inner_angle"] = _degrees(number(light.get("spot"), "innerConeAngle", 0), 0, 90)
            values["outer_angle"] = _degrees(number(light.get("spot"), "outerConeAngle", math.pi / 4), 0.01, 90)
        return Fitting(_LIGHTS[light["type"]], values)


def range_of(intensity: float) -> float:
    return math.sqrt(intensity / _FAINTEST_LUX)


def _camera(file: GltfFile, index: Any) -> Fitting:
    """It is inactive, so that a model never takes over the frame."""
    camera = file.item("cameras", index)
    with file.part(f"cameras[{index}]"):
        lens = camera[{"perspective": "perspective", "orthographic": "orthographic"}[camera["type"]]]
        values = {"projection": camera["type"], "active": False, "near": max(number(lens, "znear", 0.1), 1e-4)}
        values["far"] = max(number(lens, "zfar", 1000), 1e-3)
        if camera["type"] == "perspective":
            return Fitting("Camera", values | {"fov": _degrees(number(lens, "yfov", 1), 0.01, 179)})
        return Fitting("Camera", values | {"height": max(2 * abs(number(lens, "ymag", 1)), 1e-3)})


def _degrees(radians: float, least: float, most: float) -> float:
    return min(max(math.degrees(radians), least), most)


def instances_of(file: GltfFile, node: Any) -> list[Array] | None:
    """Columns of positions, rotations and scales, relative to the node."""
    attributes = node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {})
    given = {
        name: file.accessor(attributes[name], len(default)).astype(float)
        for name, default in _INSTANCE_DEFAULTS.items()
        if name in attributes
    }
    if not given:
        return None
    count, *others = {len(column) for column in given.values()}
    if others:
        raise ValueError("its instances' attributes differ in length")
    positions, rotations, scales = (given.get(n, np.tile(v, (count, 1))) for n, v in _INSTANCE_DEFAULTS.items())
    rotations[~rotations.any(axis=1), 3] = 1
    return [positions, math3d.normalized(rotations), scales]
