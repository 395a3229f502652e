"""The animation, morphing and skinning formulas of glTF 2.0, straight from a file. It shares no code with Cinder."""

import base64
import json
import struct

import numpy as np

_TYPES = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class File:
    def __init__(self, path):
        data = path.read_bytes()
        if data[:4] == b"glTF":
            (length,) = struct.unpack_from("<I", data, 12)
            self.json, self.buffers = json.loads(data[20 : 20 + length]), [data[28 + length :]]
        else:
            self.json = json.loads(data)
            self.buffers = [
                base64.b64decode(uri.split(",")[1]) if uri.startswith("data:") else (path.parent / uri).read_bytes()
                for uri in (buffer["uri"] for buffer in self.json["buffers"])
            ]

    def read(self, index):
        accessor = self.json["accessors"][index]
        view, kind = self.json["bufferViews"][accessor["bufferView"]], np.dtype(_TYPES[accessor["componentType"]])
        width, offset = _WIDTHS[accessor["type"]], view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = view.get("byteStride", width * kind.itemsize), kind.itemsize
        values = np.ndarray((accessor["count"], width), kind, self.buffers[view["buffer"]], offset, strides)
        return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values.astype(float)

    def nodes_at(self, clip, time):
        """The file's nodes, with the animated properties replaced. `clip` is a name, or an index."""
        nodes, clips = [dict(node) for node in self.json["nodes"]], self.json["animations"]
        animation = clips[clip] if isinstance(clip, int) else next(each for each in clips if each["name"] == clip)
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            keys = self.read(sampler["input"])[:, 0], self.read(sampler["output"])
            value = sample(*keys, sampler.get("interpolation", "LINEAR"), target["path"] == "rotation", time)
            nodes[target["node"]][target["path"]] = value
        return nodes

    def vertices(self, clip, time):
        """Those of each primitive of each node, in the world."""
        nodes = self.nodes_at(clip, time)
        world = world_matrices(nodes)
        for index, node in enumerate(nodes):
            mesh = self.json["meshes"][node["mesh"]] if "mesh" in node else {"primitives": []}
            for primitive in mesh["primitives"]:
                attributes = primitive["attributes"]
                points = self.read(attributes["POSITION"])
                weights = node.get("weights", mesh.get("weights", []))
                for weight, target in zip(weights, primitive.get("targets", []), strict=False):
                    points = points + weight * self.read(target["POSITION"])
                matrices = world[index]
                if "skin" in node:
                    skin = self.json["skins"][node["skin"]]
                    binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
                    joints = (world[skin["joints"]] @ binds)[self.read(attributes["JOINTS_0"]).astype(int)]
                    matrices = np.einsum("vi,vijk->vjk", self.read(attributes["WEIGHTS_0"]), joints)
                yield (matrices[..., :3, :3] @ points[:, :, None])[:, :, 0] + matrices[..., :3, 3]


def sample(times, values, interpolation, is_rotation, time):
    values = np.reshape(values, (len(times), 3 if interpolation == "CUBICSPLINE" else 1, -1))
    middle = values.shape[1] // 2
    if not times[0] <= time < times[-1]:
        return values[0 if time < times[0] else -1, middle]
    k = np.searchsorted(times, time, "right") - 1
    span = times[k + 1] - times[k]
    t, a, b = (time - times[k]) / span, values[k, middle], values[k + 1, middle]
    if interpolation == "STEP":
        return a
    if interpolation == "CUBICSPLINE":
        value = (2 * t**3 - 3 * t**2 + 1) * a + span * (t**3 - 2 * t**2 + t) * values[k, 2]
        return value + (-2 * t**3 + 3 * t**2) * b + span * (t**3 - t**2) * values[k + 1, 0]
    angle = np.arccos(min(abs(a @ b), 1)) if is_rotation else 0
    b = -b if is_rotation and a @ b < 0 else b
    return (np.sin(angle * (1 - t)) * a + np.sin(angle * t) * b) / np.sin(angle) if angle else a + (b - a) * t


def rotation_matrix(quaternion):
    x, y, z, w = np.array(quaternion, float) / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def world_matrices(nodes):
    world = np.tile(np.eye(4), (len(nodes), 1, 1))
    children = {child for node in nodes for child in node.get("children", [])}
    pending = [(index, np.eye(4)) for index in range(len(nodes)) if index not in children]
    for index, above in pending:
        node, local = nodes[index], np.eye(4)
        local[:3, :3] = rotation_matrix(node.get("rotation", (0, 0, 0, 1))) * node.get("scale", 1)
        local[:3, 3] = node.get("translation", 0)
        world[index] = above @ (np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else local)
        pending += [(child, world[index]) for child in node.get("children", [])]
    return world
