"""Writes small glTF files."""

import base64
import json

import numpy as np

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}

SQUARE = {
    "POSITION": [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]],
    "NORMAL": [[0, 0, 1]] * 4,
    "TEXCOORD_0": [[0, 1], [1, 1], [1, 0], [0, 0]],
}
SQUARE_INDICES = np.array([0, 1, 2, 0, 2, 3], np.uint16)


class Gltf:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.data = b""

    def add(self, section, **item):
        self.json.setdefault(section, []).append(item)
        return len(self.json[section]) - 1

    def accessor(self, values, **more):
        """Lists become floats; an array keeps its type."""
        array = values if isinstance(values, np.ndarray) and values.dtype != float else np.array(values, np.float32)
        rows = array.reshape(len(array), -1)
        view = self.add("bufferViews", buffer=0, byteOffset=len(self.data), byteLength=array.nbytes)
        self.data += array.tobytes() + b"\0" * (-array.nbytes % 4)
        described = {"componentType": _COMPONENTS[array.dtype.name], "type": _TYPES[rows.shape[1]], "count": len(rows)}
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.add("accessors", bufferView=view, **described, **bounds, **more)

    def mesh(self, attributes=SQUARE, indices=SQUARE_INDICES, targets=(), **more):
        def accessors(table):
            return {name: v if isinstance(v, int) else self.accessor(v) for name, v in table.items()}

        primitive = {"attributes": accessors(attributes), **more}
        primitive |= {} if indices is None else {"indices": self.accessor(indices)}
        primitive |= {"targets": [accessors(target) for target in targets]} if targets else {}
        return self.add("meshes", primitives=[primitive])

    def material(self, color=(1, 1, 1, 1), texture=None, **more):
        pbr = {"baseColorFactor": list(color), "metallicFactor": 0, **more.pop("pbr", {})}
        pbr |= {} if texture is None else {"baseColorTexture": self.texture(texture)}
        return self.add("materials", pbrMetallicRoughness=pbr, **more)

    def texture(self, uri, **more):
        return {"index": self.add("textures", source=self.add("images", uri=uri)), **more}

    def write(self, path):
        nodes = self.json.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", [])}
        scenes = [{"nodes": [index for index in range(len(nodes)) if index not in children]}]
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        buffers = [{"byteLength": len(self.data), "uri": uri}]
        path.write_text(json.dumps({"scene": 0, "scenes": scenes, "buffers": buffers} | self.json))
        return path


def square(path, **material):
    """Two metres across, facing +Z, on a node called `face`."""
    gltf = Gltf()
    gltf.add("nodes", name="face", mesh=gltf.mesh(material=gltf.material(**material)))
    return gltf.write(path)


def tentacle(path):
    """A tube two metres tall, skinned to the joints `root`, `middle` and `tip`, with a morph target that swells it."""
    rings, sides = 13, 12
    height, turn = np.meshgrid(np.linspace(0, 2, rings), np.arange(sides) * 2 * np.pi / sides, indexing="ij")
    height, turn = height.ravel(), turn.ravel()
    normals = np.column_stack([np.cos(turn), 0 * turn, -np.sin(turn)])
    positions = normals * (0.25 * np.sqrt(1 - height / 2))[:, None] + height[:, None] * (0, 1, 0)
    grid = np.arange(rings * sides).reshape(rings, sides)
    a, b, c, d = grid[:-1], np.roll(grid[:-1], -1, 1), np.roll(grid[1:], -1, 1), grid[1:]
    weights = np.maximum(1 - np.abs(np.clip(height[:, None] / 0.7 - 0.4, 0, 2) - np.arange(4)), 0)
    joints = np.tile(np.array([0, 1, 2, 0], np.uint8), (len(height), 1))
    gltf = Gltf()
    mesh = gltf.mesh(
        {"POSITION": positions, "NORMAL": normals, "JOINTS_0": joints, "WEIGHTS_0": weights},
        np.stack([a, b, c, a, c, d], axis=-1).ravel().astype(np.uint16),
        [{"POSITION": normals * (0.3 * np.exp(-12 * (height - 0.7) ** 2))[:, None]}],
        material=gltf.material((0.55, 0.12, 0.3, 1), pbr={"roughnessFactor": 0.4}),
    )
    gltf.add("nodes", name="root", children=[1])
    gltf.add("nodes", name="middle", translation=[0, 0.7, 0], children=[2])
    gltf.add("nodes", name="tip", translation=[0, 0.7, 0])
    binds = np.tile(np.eye(4), (3, 1, 1))
    binds[:, 3, 1] = 0, -0.7, -1.4
    skin = gltf.add("skins", joints=[0, 1, 2], inverseBindMatrices=gltf.accessor(binds))
    gltf.add("nodes", name="skin", mesh=mesh, skin=skin)
    return gltf.write(path)
