"""Imports the default scene of a glTF file: its node tree, meshes, skins and morph targets."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets import mesh as meshes
from cinder.assets.gltf_clips import import_clips
from cinder.assets.gltf_file import GltfFile, numbers
from cinder.assets.gltf_materials import GltfMaterials
from cinder.assets.image import Image
from cinder.assets.material import Look
from cinder.assets.mesh import Lod, MeshData
from cinder.assets.model import MAX_MORPH_TARGETS, ModelData, Node, Primitive, Skin
from cinder.assets.simplify import with_lods
from cinder.core import math3d
from cinder.core.arrays import Array

EXTENSIONS = (
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)


def import_gltf(path: Path, load_image: Callable[[Path], Image]) -> ModelData:
    """Raises `AssetError`, naming the file and the part."""
    return _Importer(GltfFile(path), load_image).model()


class _Importer:
    def __init__(self, file: GltfFile, load_image: Callable[[Path], Image]) -> None:
        self._file = file
        self._materials = GltfMaterials(file, load_image)
        self._meshes: dict[int, tuple[Primitive, ...]] = {}
        self._skins: dict[int, Skin] = {}
        self._warnings: dict[str, None] = {}

    def model(self) -> ModelData:
        file = self._file
        with file.part("extensionsRequired"):
            if missing := [str(name) for name in file.json.get("extensionsRequired", []) if name not in EXTENSIONS]:
                raise ValueError(f"Cinder does not read {' or '.join(missing)}; export the model without it")
            for name in file.json.get("extensionsUsed", []):
                if name not in EXTENSIONS:
                    self._warnings[f"the extension {name} is ignored"] = None
        with file.part("the node tree"):
            parents, shown = self._tree()
        place = {index: position for position, index in enumerate(parents)}
        nodes: dict[str, Node] = {}
        for index, parent in parents.items():
            with file.part(f"nodes[{index}]"):
                node = self._node(file.item("nodes", index), place.get(parent, -1), place, index in shown)
                name = node.name or f"node{index}"
                while name in nodes:
                    name += f".{index}"
                nodes[name] = replace(node, name=name)
        return ModelData(tuple(nodes.values()), tuple(self._warnings), import_clips(file, place))

    def _tree(self) -> tuple[dict[int, int], set[int]]:
        """The parent of each node that is needed, parents first; and those in the scene. Joints may be outside it."""
        file = self._file
        nodes = file.json.get("nodes", [])
        parent_of: dict[int, int] = {}
        for index, node in enumerate(nodes):
            for child in node.get("children", []):
                file.item("nodes", child)
                if parent_of.setdefault(child, index) != index:
                    raise ValueError(f"nodes[{child}] has two parents")
        roots = [index for index in range(len(nodes)) if index not in parent_of]
        everything = self._descend(roots)
        if len(everything) < len(nodes):
            raise ValueError(f"nodes[{min(set(range(len(nodes))) - set(everything))}] is in, or under, a cycle")
        if file.json.get("scenes"):
            roots = file.item("scenes", file.json.get("scene", 0)).get("nodes", [])
        shown = set(self._descend(roots))
        needed = set(shown)
        for skin in {nodes[index]["skin"] for index in shown if "skin" in nodes[index]}:
            for joint in file.item("skins", skin)["joints"]:
                file.item("nodes", joint)
                while joint >= 0 and joint not in needed:
                    needed.add(joint)
                    joint = parent_of.get(joint, -1)
        return {index: parent_of.get(index, -1) for index in everything if index in needed}, shown

    def _descend(self, roots: list[int]) -> list[int]:
        found: dict[int, None] = {}
        stack = roots[::-1]
        while stack:
            index = stack.pop()
            if index not in found:
                stack += self._file.item("nodes", index).get("children", [])[::-1]
                found[int(index)] = None
        return list(found)

    def _node(self, node: Any, parent: int, place: dict[int, int], shown: bool) -> Node:
        if "matrix" in node:
            position, rotation, scale = math3d.decompose(np.reshape(numbers(node["matrix"], 16), (4, 4)).T)
        else:
            position = np.array(numbers(node.get("translation", (0, 0, 0)), 3))
            rotation = math3d.normalized(np.array(numbers(node.get("rotation", (0, 0, 0, 1)), 4)))
            scale = np.array(numbers(node.get("scale", (1, 1, 1)), 3))
        bare = Node(str(node.get("name") or ""), parent, position, rotation if rotation.any() else np.eye(4)[3], scale)
        if "mesh" not in node or not shown:
            return bare
        primitives = self._mesh(node["mesh"])
        skin = self._skin(node["skin"], place) if "skin" in node else None
        for mesh, _, _ in primitives:
            if skin and mesh.skin is not None and mesh.skin[:, :4].max() >= len(skin.joints):
                raise ValueError(f"its mesh uses joint {mesh.skin[:, :4].max():.0f} of a skin of {len(skin.joints)}")
        targets = max((len(primitive.mesh.morph_reach) for primitive in primitives), default=0)
        weights = node.get("weights") or self._file.item("meshes", node["mesh"]).get("weights") or []
        weights = numbers([*weights, *[0] * targets][:targets], targets)
        return replace(bare, primitives=primitives, skin=skin, weights=weights)

    def _skin(self, index: Any, place: dict[int, int]) -> Skin:
        skin = self._file.item("skins", index)
        if index not in self._skins:
            with self._file.part(f"skins[{index}]"):
                joints = np.array([place[joint] for joint in skin["joints"]], np.int64)
                matrices = np.tile(np.eye(4), (len(joints), 1, 1))
                if "inverseBindMatrices" in skin:
                    matrices = self._file.accessor(skin["inverseBindMatrices"], 16).reshape(-1, 4, 4).swapaxes(1, 2)
                if len(matrices) < len(joints):
                    raise ValueError(f"it has {len(joints)} joints and {len(matrices)} inverse bind matrices")
                self._skins[index] = Skin(joints, matrices[: len(joints), :3].astype(np.float32))
        return self._skins[index]

    def _mesh(self, index: Any) -> tuple[Primitive, ...]:
        source = self._file.item("meshes", index)
        if index not in self._meshes:
            primitives = []
            for number, primitive in enumerate(source["primitives"]):
                with self._file.part(f"meshes[{index}].primitives[{number}]"):
                    look, factors = self._materials.material(primitive.get("material"))
                    if "POSITION" in primitive["attributes"] and (mesh := self._geometry(primitive, look)):
                        primitives.append(Primitive(mesh, look, factors))
            self._meshes[index] = tuple(primitives)
        return self._meshes[index]

    def _geometry(self, primitive: Any, look: Look) -> MeshData | None:
        attributes = primitive["attributes"]
        vertices = meshes.blank_vertices(self._file.accessor(attributes["POSITION"], 3))

        def read(table: Any, name: str, *widths: int) -> Array:
            values = self._file.accessor(table[name], *widths)
            if len(values) != len(vertices):
                raise ValueError(f"it has {len(vertices)} positions but {len(values)} of {name}")
            return values

        slots = {"NORMAL": meshes.NORMAL, "TEXCOORD_0": meshes.UV0, "TEXCOORD_1": meshes.UV1, "TANGENT": meshes.TANGENT}
        for name, slot in slots.items():
            if name in attributes:
                vertices[:, slot] = read(attributes, name, slot.stop - slot.start)
        if "COLOR_0" in attributes:
            colors = read(attributes, "COLOR_0", 3, 4)
            vertices[:, meshes.COLOR][:, : colors.shape[1]] = colors
        if any(texture.uv_set > 1 for _, texture in look.textures):
            self._warnings["a texture uses a third set of uvs, and is given the second"] = None
        topology, indices = self._indices(primitive, len(vertices))
        if not len(indices):
            return None
        flat = topology == meshes.TRIANGLES and "NORMAL" not in attributes
        has_normals = flat or "NORMAL" in attributes
        skin, morphs = self._influences(attributes, read), self._morphs(primitive, read, len(vertices))
        mesh = MeshData(vertices, (Lod(indices),), topology, "COLOR_0" in attributes, has_normals, skin, morphs)
        if flat:
            mesh = meshes.with_flat_normals(mesh)
        normal_map = dict(look.textures).get("normal")
        if normal_map and topology == meshes.TRIANGLES and (flat or "TANGENT" not in attributes):
            mesh = meshes.with_tangents(mesh, meshes.UV1 if normal_map.uv_set else meshes.UV0)
        return with_lods(mesh)

    def _indices(self, primitive: Any, count: int) -> tuple[str, Array]:
        """Strips, loops and fans become lists."""
        indices = self._file.accessor(primitive["indices"], 1)[:, 0] if "indices" in primitive else np.arange(count)
        if len(indices) and not 0 <= indices.min() <= indices.max() < count:
            raise ValueError(f"it has the index {indices.max()} and only {count} vertices")
        mode, steps = primitive.get("mode", 4), np.arange(max(len(indices) - 2, 0))
        if mode not in range(7):
            raise ValueError(f"there is no primitive mode {mode}")
        if mode in (1, 4):
            indices = indices[: len(indices) - len(indices) % (2 if mode == 1 else 3)]
        elif mode in (2, 3):
            indices = np.stack([indices, np.roll(indices, -1)], axis=1)[: None if mode == 2 else -1]
        elif mode == 5:
            indices = indices[np.stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2], axis=1)]
        elif mode == 6:
            indices = indices[np.stack([steps + 1, steps + 2, 0 * steps], axis=1)]
        topology = meshes.POINTS if mode == 0 else meshes.LINES if mode < 4 else meshes.TRIANGLES
        return topology, indices.ravel().astype(np.uint32)

    def _influences(self, attributes: Any, read: Callable[..., Array]) -> Array | None:
        """The four heaviest joints of each vertex, with weights that total 1."""
        sets = [number for number in range(4) if f"JOINTS_{number}" in attributes]
        if not sets:
            return None
        joints = np.hstack([read(attributes, f"JOINTS_{number}", 4) for number in sets]).clip(0)
        weights = np.hstack([read(attributes, f"WEIGHTS_{number}", 4) for number in sets]).astype(np.float32).clip(0)
        heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
        joints, weights = np.take_along_axis(joints, heaviest, 1), np.take_along_axis(weights, heaviest, 1)
        weights[weights[:, 0] == 0, 0] = 1
        joints = np.where(weights > 0, joints, 0)
        return np.hstack([joints, weights / weights.sum(axis=1, keepdims=True)]).astype(np.float32)

    def _morphs(self, primitive: Any, read: Callable[..., Array], count: int) -> Array | None:
        targets = primitive.get("targets", [])
        if len(targets) > MAX_MORPH_TARGETS:
            self._warnings[f"morph targets after the first {MAX_MORPH_TARGETS} of a mesh are ignored"] = None
        morphs = np.zeros((count, min(len(targets), MAX_MORPH_TARGETS), 3, 3), np.float32)
        for number, target in enumerate(targets[:MAX_MORPH_TARGETS]):
            for part, name in enumerate(("POSITION", "NORMAL", "TANGENT")):
                if name in target:
                    morphs[:, number, part] = read(target, name, 3)
        return morphs.reshape(count, -1, 9) if targets else None
