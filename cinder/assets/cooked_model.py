"""The cooked form of a model: a JSON table of contents, then arrays that are used where they lie."""

import json
import struct
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property
from math import prod
from typing import Any

import numpy as np

from cinder.assets.clip import Channel, Clip
from cinder.assets.image import Image
from cinder.assets.material import Factors, Look, LookTexture, Sampling
from cinder.assets.mesh import Lod, MeshData
from cinder.assets.model import Fitting, ModelData, Node, Primitive, Skin
from cinder.assets.morphs import Morphs
from cinder.assets.optics import Optics
from cinder.core.arrays import Array
from cinder.core.errors import AssetError

_MAGIC = b"CNDRMODL"
_HEADER = struct.Struct("<8sQ")
_ALIGNMENT = 16
_INTERPOLATIONS = ("STEP", "LINEAR", "CUBICSPLINE")
_PLAIN_LOOK = ("alpha", "alpha_cutoff", "double_sided", "unlit", "normal_scale", "occlusion_strength")


def encode_model(model: ModelData, images: Mapping[Image, Any]) -> bytes:
    """`images` says, in JSON's terms, where each image will be found."""
    body = bytearray()

    def put(array: Array | None) -> Any:
        if array is None:
            return None
        body.extend(bytes(-len(body) % _ALIGNMENT) + array.tobytes())
        return len(body) - array.nbytes, array.dtype.str, array.shape

    def geometry(mesh: MeshData) -> Any:
        morphs = mesh.morphs and (
            mesh.morphs.count,
            *map(put, (mesh.morphs.starts, mesh.morphs.targets, mesh.morphs.offsets)),
        )
        lods = [(put(lod.indices), lod.error) for lod in mesh.lods]
        return put(mesh.vertices), lods, (mesh.topology, mesh.has_colors, mesh.has_normals), put(mesh.skin), morphs

    def primitive(mesh: MeshData, look: Look, factors: Factors) -> Any:
        textures = [
            (name, images[each.image], *each[1:]) for name, each in look.textures if isinstance(each.image, Image)
        ]
        plain = {name: getattr(look, name) for name in _PLAIN_LOOK}
        return meshes[mesh], textures, plain, factors, look.effects, look.optics if look.effects else ()

    others = [group for variant in model.variants.values() for group in variant.values()]
    groups = _numbered([*(n.primitives for n in model.nodes), *others])
    meshes = _numbered([each.mesh for group in groups for each in group])
    skins = _numbered([None, *(n.skin for n in model.nodes)])
    paths = _numbered([channel.path for clip in model.clips for channel in clip.channels])
    contents = {
        "warnings": model.warnings,
        "meshes": [*map(geometry, meshes)],
        "groups": [[primitive(*each) for each in group] for group in groups],
        "variants": {name: [(at, groups[each]) for at, each in own.items()] for name, own in model.variants.items()},
        "paths": [*paths],
        "skins": [skin and (put(skin.joints), put(skin.inverse_binds)) for skin in skins],
        "poses": put(np.array([[*node.position, *node.rotation, *node.scale] for node in model.nodes], float)),
        "nodes": [
            (n.name, n.parent, groups[n.primitives], skins[n.skin], n.weights, n.fittings, n.instance, n.properties)
            for n in model.nodes
        ],
        "clips": [(clip.name, *map(put, _packed(clip, paths))) for clip in model.clips],
    }
    text = json.dumps(contents, separators=(",", ":")).encode()
    text += b" " * (-len(text) % _ALIGNMENT)
    return b"".join([_HEADER.pack(_MAGIC, len(text)), text, body])


def _numbered(items: Sequence[Hashable]) -> dict[Any, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _packed(clip: Clip, paths: Mapping[str, int]) -> tuple[Array, Array]:
    """A row for each channel, and all their times and values end to end."""
    rows = [(c.node, paths[c.path], _INTERPOLATIONS.index(c.interpolation), *c.values.shape) for c in clip.channels]
    keys = [array.ravel() for channel in clip.channels for array in (channel.times, channel.values)]
    return np.array(rows, np.int64), np.concatenate([np.zeros(0, np.float32), *keys])


class _Channels(Sequence[Channel]):
    """Made when first asked for, since a character has thousands and plays few."""

    def __init__(self, rows: Array, keys: Array, paths: Sequence[str]) -> None:
        self._rows, self._keys, self._paths = rows, keys, paths

    @cached_property
    def _made(self) -> tuple[Channel, ...]:
        made, at = [], 0
        for node, path, interpolation, count, *shape in self._rows.tolist():
            middle, end = at + count, at + count * (1 + prod(shape))
            times, values = self._keys[at:middle], self._keys[middle:end].reshape(count, *shape)
            made.append(Channel(node, self._paths[path], _INTERPOLATIONS[interpolation], times, values))
            at = end
        return tuple(made)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._made[index]


def contents_of(name: str, data: memoryview) -> tuple[Any, memoryview]:
    """The table of contents, and the arrays' bytes."""
    if (
        len(data) < _HEADER.size
        or data[:8] != _MAGIC
        or (end := _HEADER.size + _HEADER.unpack_from(data)[1]) > len(data)
    ):
        raise AssetError(f"{name}: the header is damaged or cut short")
    try:
        return json.loads(bytes(data[_HEADER.size : end])), data[end:]
    except ValueError as error:
        raise AssetError(f"{name}: the table of contents is damaged: {error}") from error


def _with_tuples(values: list[Any]) -> list[Any]:
    return [tuple(each) if isinstance(each, list) else each for each in values]


def decode_model(name: str, data: memoryview, image_at: Callable[[Any], Image]) -> ModelData:
    contents, body = contents_of(name, data)

    def get(place: Any) -> Any:
        return place and np.frombuffer(body, place[1], prod(place[2]), place[0]).reshape(place[2])

    @cache
    def geometry(number: int) -> MeshData:
        vertices, lods, (topology, has_colors, has_normals), skin, morphs = contents["meshes"][number]
        levels, morphs = (
            tuple(Lod(get(place), error) for place, error in lods),
            morphs and Morphs(morphs[0], *map(get, morphs[1:])),
        )
        return MeshData(get(vertices), levels, topology, has_colors, has_normals, get(skin), morphs)

    def primitive(mesh: int, textures: Any, plain: Any, factors: Any, effects: Any, optics: Any) -> Primitive:
        slots = tuple(
            (slot, LookTexture(image_at(image).flat, Sampling(*sampling), uv_set, tuple(transform)))
            for slot, image, sampling, uv_set, transform in textures
        )
        look = Look(slots, **plain, optics=Optics(*_with_tuples(optics)), effects=tuple(effects))
        return Primitive(geometry(mesh), look, Factors(*_with_tuples(factors)))

    def node(pose: Array, name: str, parent: int, group: int, skin: int, weights: Any, fitted: Any, *rest: Any) -> Node:
        fittings = tuple(Fitting(*each) for each in fitted)
        return Node(
            name, parent, pose[:3], pose[3:7], pose[7:], groups[group], skins[skin], (*weights,), fittings, *rest
        )

    try:
        groups = [tuple(primitive(*each) for each in group) for group in contents["groups"]]
        skins = [skin and Skin(*map(get, skin)) for skin in contents["skins"]]
        nodes = tuple(node(pose, *rest) for pose, rest in zip(get(contents["poses"]), contents["nodes"], strict=True))
        clips = tuple(
            Clip(title, _Channels(get(rows), get(keys), contents["paths"])) for title, rows, keys in contents["clips"]
        )
        variants = {title: {at: groups[each] for at, each in own} for title, own in contents["variants"].items()}
        return ModelData(nodes, tuple(contents["warnings"]), clips, variants)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise AssetError(f"{name}: the table of contents does not fit the data: {error}") from error
