"""Writes a shape, or a figure with joints and clips, as binary glTF. It has no normals, which means flat shading."""

import json
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sample_game.art.palette import Array, Glow, linear
from sample_game.art.shapes import Shape, join, quaternion

Vector = tuple[float, float, float]
Pose = dict[str, ArrayLike]  # "JOINT": degrees about X, Y and Z; "JOINT.translation": from rest; "JOINT.scale"

MESH = "mesh"  # the node that a figure without joints animates
KEYS_A_SECOND = 40
_COMPONENTS = {"uint8": 5121, "uint16": 5123, "float32": 5126}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_VERTICES, _INDICES = 34962, 34963


@dataclass(frozen=True)
class Clip:
    seconds: float
    pose: Callable[[float], Pose]  # of the phase, from 0 to 1


@dataclass(frozen=True)
class Figure:
    """Each part follows the joints that it names, blending between them by height. A joint is (parent, place)."""

    parts: Sequence[tuple[Shape, str]]
    joints: Mapping[str, tuple[str, Vector]] = field(default_factory=dict)
    clips: Mapping[str, Clip] = field(default_factory=dict)


def encode_glb(model: Shape | Figure) -> bytes:
    figure = model if isinstance(model, Figure) else Figure([(model, "")])
    file = _File()
    file.add("nodes", name=MESH, mesh=_add_mesh(file, figure))
    file.add("scenes", nodes=[0, 1] if figure.joints else [0])
    if figure.joints:
        _add_skin(file, figure)
    _add_clips(file, figure)
    return file.packed()


def _snapped(values: ArrayLike, steps: int = 8192) -> Array:
    """Drops the last bits, in which one processor's sine differs from another's, and the sign of zero."""
    return np.asarray(np.round(np.multiply(values, steps) + 1e-4) / steps + 0.0, np.float32)


class _File:
    def __init__(self) -> None:
        self.document: dict[str, Any] = {"asset": {"version": "2.0", "generator": "sample_game.art"}, "scene": 0}
        self.buffer = bytearray()

    def add(self, kind: str, **entry: Any) -> int:
        self.document.setdefault(kind, []).append(entry)
        return len(self.document[kind]) - 1

    def accessor(self, rows: Array, target: int = 0, *, bounded: bool = False, **more: Any) -> int:
        rows = rows.reshape(len(rows), -1)
        use = {"target": target} if target else {}
        view = self.add("bufferViews", buffer=0, byteOffset=len(self.buffer), byteLength=rows.nbytes, **use)
        self.buffer += rows.tobytes() + bytes(-rows.nbytes % 4)
        if bounded:
            more |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        layout = {"componentType": _COMPONENTS[rows.dtype.name], "type": _TYPES[rows.shape[1]]}
        return self.add("accessors", bufferView=view, count=len(rows), **layout, **more)

    def packed(self) -> bytes:
        self.add("buffers", byteLength=len(self.buffer))
        text = json.dumps(self.document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.buffer), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.buffer)) + chunks + self.buffer


def _add_material(file: _File, glow: Glow) -> int:
    color, strength = glow.value
    light: dict[str, Any] = {"emissiveFactor": linear(color).round(4).tolist()}
    if strength != 1:
        light["extensions"] = {"KHR_materials_emissive_strength": {"emissiveStrength": strength}}
        file.document["extensionsUsed"] = list(light["extensions"])
    surface = {"metallicFactor": 0, "roughnessFactor": 0.85}
    return file.add("materials", name=glow.name.lower(), pbrMetallicRoughness=surface, **light)


def _binding(figure: Figure, shape: Shape, names: str) -> Array:
    """For each corner, four joints and then their four weights in 255ths."""
    chain = sorted(names.split(), key=lambda name: figure.joints[name][1][1])
    bound = np.zeros((len(shape.points), 3, 8))
    if chain:
        numbers = np.array([list(figure.joints).index(name) for name in chain])
        heights = [figure.joints[name][1][1] for name in chain]
        lower, share = np.divmod(_snapped(np.interp(shape.points[..., 1], heights, range(len(chain))) * 255, 1), 255)
        bound[..., 0] = numbers[lower.astype(int)]
        bound[..., 1] = numbers.take(lower.astype(int) + 1, mode="clip") * (share > 0)
        bound[..., 4], bound[..., 5] = 255 - share, share
    return bound


def _add_mesh(file: _File, figure: Figure) -> int:
    shape = join(part for part, _ in figure.parts)
    colors = _snapped(np.dstack([shape.colors.clip(0, 1), np.ones((len(shape.points), 3))]) * 65535, 1)
    corners = np.dstack([_snapped(shape.points), colors, np.vstack([_binding(figure, *part) for part in figure.parts])])
    primitives = []
    for glow in (glow for glow in Glow if glow.name in shape.glows):
        rows, indices = np.unique(corners[shape.glows == glow.name].reshape(-1, 15), axis=0, return_inverse=True)
        attributes = {
            "POSITION": file.accessor(rows[:, :3].astype(np.float32), _VERTICES, bounded=True),
            "COLOR_0": file.accessor(rows[:, 3:7].astype(np.uint16), _VERTICES, normalized=True),
        }
        if figure.joints:
            attributes["JOINTS_0"] = file.accessor(rows[:, 7:11].astype(np.uint8), _VERTICES)
            attributes["WEIGHTS_0"] = file.accessor(rows[:, 11:].astype(np.uint8), _VERTICES, normalized=True)
        order = file.accessor(indices.astype(np.uint16), _INDICES)
        primitives.append({"attributes": attributes, "indices": order, "material": _add_material(file, glow)})
    return file.add("meshes", primitives=primitives)


def _add_skin(file: _File, figure: Figure) -> None:
    nodes, numbers = file.document["nodes"], dict[str, int]()
    for name, (parent, place) in figure.joints.items():
        offset = np.subtract(place, figure.joints[parent][1] if parent else 0.0)
        numbers[name] = file.add("nodes", name=name, translation=offset.round(4).tolist())
        if parent:
            nodes[numbers[parent]].setdefault("children", []).append(numbers[name])
    inverses = np.tile(np.eye(4, dtype=np.float32), (len(numbers), 1, 1))
    inverses[:, 3, :3] -= [place for _, place in figure.joints.values()]
    nodes[0]["skin"] = file.add("skins", joints=list(numbers.values()), inverseBindMatrices=file.accessor(inverses))


def _add_clips(file: _File, figure: Figure) -> None:
    """Every clip keys whatever any of them moves, so that nothing is left over from the one before."""
    nodes = file.document["nodes"]
    tracks = sorted({track for clip in figure.clips.values() for track in clip.pose(0)})
    for name, clip in figure.clips.items():
        phases = np.linspace(0, 1, round(clip.seconds * KEYS_A_SECOND) + 1)
        poses = [clip.pose(phase) for phase in phases]
        times = file.accessor((phases * clip.seconds).astype(np.float32), bounded=True)
        samplers, channels = list[Any](), []
        for track in tracks:
            joint, path, *_ = *track.split("."), "rotation"
            node = [node["name"] for node in nodes].index(joint)
            values = np.array([pose.get(track, [float(path == "scale")] * 3) for pose in poses], float)
            if path == "rotation":
                values = np.array([quaternion(degrees) for degrees in values])
            elif path == "translation":
                values += nodes[node].get("translation", 0)
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append({"input": times, "output": file.accessor(_snapped(values, 2**18))})
        file.add("animations", name=name, samplers=samplers, channels=channels)
