"""Imports one scene of a glTF file: its node tree, meshes, skins and morph targets."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets.gltf_clips import import_clips
from cinder.assets.gltf_compression import DRACO, MESHOPT
from cinder.assets.gltf_file import GltfFile, numbers
from cinder.assets.gltf_fittings import INSTANCING, LIGHTS, fittings_of, instances_of
from cinder.assets.gltf_geometry import GltfGeometry
from cinder.assets.gltf_materials import GLOSSINESS, GltfMaterials
from cinder.assets.gltf_optics import OPTICS_EXTENSIONS
from cinder.assets.gltf_pointers import POINTER, Pointers
from cinder.assets.gltf_textures import IMAGE_EXTENSIONS, TextureMaker
from cinder.assets.mesh import MeshData
from cinder.assets.model import ModelData, Node, Primitive, Skin
from cinder.core import math3d
from cinder.core.errors import suggest

SUFFIXES = (".gltf", ".glb")
_VARIANTS, _VISIBILITY = "KHR_materials_variants", "KHR_node_visibility"
EXTENSIONS = (
    *(DRACO, *MESHOPT, INSTANCING, LIGHTS, GLOSSINESS, POINTER, _VARIANTS, _VISIBILITY, *IMAGE_EXTENSIONS),
    *("KHR_materials_emissive_strength", "KHR_materials_unlit", "KHR_mesh_quantization", "KHR_texture_transform"),
    *OPTICS_EXTENSIONS.values(),
)
_ONLY_LOOKS = re.compile(r"[A-Z0-9]+_(materials?_|lights_|xmp|node_(selectability|hoverability)).*")
_MOST_NODES = 1_000_000


def import_gltf(file: GltfFile, make_texture: TextureMaker, scene: str = "") -> ModelData:
    """`scene` is a name, or "" for the default. Raises `AssetError`, naming the file and the part."""
    return _Importer(file, make_texture, scene).model()


def split_scene(path: Path) -> tuple[Path, str]:
    """`level.glb#night` names a scene of a file, and `moves.fbx#wave` a clip."""
    found = re.fullmatch(r"(.*\.(?:gltf|glb|fbx))#([^/\\]+)", path.name, re.IGNORECASE)
    return (path.with_name(found[1]), found[2]) if found and not path.is_file() else (path, "")


def scene_names(file: GltfFile) -> list[str]:
    with file.part("scenes"):
        return [str(each.get("name") or f"scene{index}") for index, each in enumerate(file.json.get("scenes", []))]


class _Importer:
    def __init__(self, file: GltfFile, make_texture: TextureMaker, scene: str) -> None:
        self._file = file
        self._scene = scene
        self._materials = GltfMaterials(file, make_texture)
        self._meshes: dict[int, tuple[Primitive, ...]] = {}
        self._skins: dict[int, Skin] = {}
        self._material_of: dict[int, Any] = {}  # by a primitive's `id`
        self._variants: dict[int, dict[int, tuple[Primitive, ...]]] = {}  # by the `id` of the usual primitives

    def model(self) -> ModelData:
        file = self._file
        with file.part("extensionsRequired"):
            unknown = [str(name) for name in file.json.get("extensionsRequired", []) if name not in EXTENSIONS]
            if missing := [name for name in unknown if not _ONLY_LOOKS.fullmatch(name)]:
                raise ValueError(f"Cinder does not read {' or '.join(missing)}; export the model without it")
            for name in file.json.get("extensionsUsed", []):
                if name not in EXTENSIONS:
                    file.warn(f"the extension {name} is ignored")
        with file.part("the node tree"):
            _split_shears(file)
            parents, shown = self._tree()
        place = {index: position for position, index in enumerate(parents)}
        nodes: list[Node] = []
        copies: list[Node] = []
        for index, parent in parents.items():
            with file.part(f"nodes[{index}]"):
                source = file.item("nodes", index)
                node = self._node(source, place.get(parent, -1), place, index in shown)
                node = replace(node, name=node.name or f"node{index}")
                if node.primitives and (columns := instances_of(file, source)):
                    if len(parents) + len(copies) + len(columns[0]) > _MOST_NODES:
                        raise ValueError(f"its instances take the model past the limit of {_MOST_NODES:,} nodes")
                    copies += [
                        Node(f"{node.name}.{n}", len(nodes), at, turn, size, node.primitives, None, node.weights, (), n)
                        for n, (at, turn, size) in enumerate(zip(*columns, strict=True))
                    ]
                    node = replace(node, primitives=(), skin=None, weights=())
                nodes.append(node)
        named: dict[str, Node] = {}
        for index, node in zip([*parents, *range(len(copies))], nodes + copies, strict=True):
            while node.name in named:
                node = replace(node, name=f"{node.name}.{index}")
            named[node.name] = node
        nodes = list(named.values())
        with file.part("animations"):
            clips = import_clips(file, place, Pointers(file, nodes, place, self._material_of))
        with file.part(_VARIANTS):
            others = {
                at: self._variants[id(n.primitives)] for at, n in enumerate(nodes) if id(n.primitives) in self._variants
            }
            variants = {
                str(each["name"]): {at: own[number] for at, own in others.items() if number in own}
                for number, each in enumerate(file.json.get("extensions", {}).get(_VARIANTS, {}).get("variants", []))
            }
        return ModelData(tuple(nodes), tuple(file.warnings), clips, variants, tuple(file.sought))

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
        if self._scene and self._scene not in (names := scene_names(file)):
            raise ValueError(f"there is no scene `{self._scene}`; {suggest(self._scene, names)}")
        if file.json.get("scenes"):
            chosen = names.index(self._scene) if self._scene else file.json.get("scene", 0)
            roots = file.item("scenes", chosen).get("nodes", [])
        shown = set(self._descend(roots))
        needed = set(shown)
        for skin in {nodes[index]["skin"] for index in shown if "skin" in nodes[index]}:
            for joint in file.item("skins", skin)["joints"]:
                file.item("nodes", joint)
                while joint >= 0 and joint not in needed:
                    needed.add(joint)
                    joint = parent_of.get(joint, -1)
        hidden = (
            index for index in shown if nodes[index].get("extensions", {}).get(_VISIBILITY, {}).get("visible") is False
        )
        shown -= set(self._descend([*hidden]))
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
            matrix = np.reshape(numbers(node["matrix"], 16), (4, 4)).T
            position, rotation, scale = math3d.decompose(matrix)
        else:
            position = np.array(numbers(node.get("translation", (0, 0, 0)), 3))
            rotation = math3d.normalized(np.array(numbers(node.get("rotation", (0, 0, 0, 1)), 4)))
            scale = np.array(numbers(node.get("scale", (1, 1, 1)), 3))
        bare = Node(str(node.get("name") or ""), parent, position, rotation if rotation.any() else np.eye(4)[3], scale)
        holders = [self._file.item("meshes", node["mesh"]), node] if "mesh" in node else [node]
        given = (each["extras"] for each in holders if isinstance(each.get("extras"), dict))
        bare = replace(bare, properties={k: v for each in given for k, v in each.items() if k != "targetNames"})
        bare = replace(bare, fittings=fittings_of(self._file, node)) if shown else bare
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
            found = []
            for number, primitive in enumerate(source["primitives"]):
                with self._file.part(f"meshes[{index}].primitives[{number}]"):
                    found += [self._versions(primitive)] if "POSITION" in primitive["attributes"] else []
            found = [each for each in found if each]
            usual = self._meshes[index] = tuple(each[-1] for each in found)
            if variants := {number for each in found for number in each} - {-1}:
                self._variants[id(usual)] = {n: tuple(each.get(n, each[-1]) for each in found) for n in variants}
        return self._meshes[index]

    def _versions(self, primitive: Any) -> dict[int, Primitive]:
        """By variant, with -1 for the usual one. Empty if it has nothing to draw."""
        mappings = primitive.get("extensions", {}).get(_VARIANTS, {}).get("mappings", [])
        materials = {-1: primitive.get("material")} | {
            int(n): each["material"] for each in mappings for n in each["variants"]
        }
        meshes: dict[Any, MeshData | None] = {}
        versions = {}
        for variant, material in materials.items():
            look, factors, uv_sets = self._materials.material(material)
            if (key := (*uv_sets, look.tangent_uv_set)) not in meshes:
                meshes[key] = GltfGeometry(self._file, primitive).mesh(look, uv_sets)
            if mesh := meshes[key]:
                versions[variant] = Primitive(mesh, look, factors)
                self._material_of[id(versions[variant])] = material
        return versions


def _split_shears(file: GltfFile) -> None:
    """No transform holds a shear, but two do: a node that has one gets a parent, called `NAME.shear`."""
    nodes, parents = file.json.get("nodes", []), {}
    for index, node in enumerate(nodes[:]):
        if "matrix" not in node:
            continue
        matrix = np.reshape(numbers(node["matrix"], 16), (4, 4)).T
        products = matrix[:3, :3].T @ matrix[:3, :3]
        if (np.triu(products, 1) ** 2 > 1e-7 * np.outer(*[products.diagonal()] * 2)).any():
            (left, scales, right), inner = np.linalg.svd(matrix[:3, :3]), np.eye(4)
            side = np.sign(np.linalg.det(right))
            matrix[:3, :3], inner[:3, :3] = left * scales * side, right * side
            name = f"{node.get('name') or f'node{index}'}.shear"
            parents[index], node["matrix"] = len(nodes), inner.T.ravel().tolist()
            nodes.append({"name": name, "matrix": matrix.T.ravel().tolist()})
    for holder, key in (
        [*((n, "children") for n in nodes), *((s, "nodes") for s in file.json.get("scenes", []))] if parents else ()
    ):
        holder[key] = [parents.get(each, each) for each in holder.get(key, [])]
    for index, parent in parents.items():
        nodes[parent]["children"] = [index]
