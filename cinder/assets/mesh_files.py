"""Reads STL and PLY, in their own units and axes. trimesh is not used, since it refuses a binary PLY whose faces
differ in size, which is what Blender writes."""

import re
import struct
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cinder.assets import mesh as meshes
from cinder.assets.beside import find_beside
from cinder.assets.gltf_textures import TextureMaker
from cinder.assets.handles import AssetSource
from cinder.assets.image_files import LFS_POINTER
from cinder.assets.imported import as_model
from cinder.assets.importer import ImportedMesh
from cinder.assets.model import ModelData
from cinder.assets.polygons import triangulated
from cinder.core.arrays import Array
from cinder.core.math3d import normalized, srgb_to_linear

SUFFIXES = (".stl", ".ply")
_GREY, _WHITE = (0.8, 0.8, 0.8), (1.0, 1.0, 1.0)
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_CODES = dict(zip(("char", "uchar", "short", "ushort", "int", "uint", "float", "double"), "bBhHiIfd", strict=True))
_CODES |= dict(
    zip(("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"), "bBhHiIfd", strict=True)
)
_CREASE = np.cos(np.radians(30))  # between a face and the mean of those round a vertex


class _Property(NamedTuple):
    name: str
    code: str
    length_code: str = ""
    """Of a list."""


def import_mesh(source: AssetSource, make_texture: TextureMaker) -> ModelData:
    data = source.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if data.startswith(LFS_POINTER):
        raise ValueError("this is a Git LFS pointer, not the model; run `git lfs pull`")
    if source.path.suffix.lower() == ".stl":
        return as_model(source.path, ImportedMesh(_stl_corners(data), name="mesh0", color=_GREY), make_texture)
    header, columns = _ply_columns(data)
    named = next(iter(re.findall(r"(?im)^comment\s+TextureFile\s+(.*\S)", header)), "")
    texture = find_beside(source.path, named, any_image=True)
    mesh = _ply_mesh(columns)
    mesh = replace(mesh, texture=str(texture), color=_WHITE) if texture and mesh.uvs is not None else mesh
    model = as_model(source.path, mesh, make_texture)
    if not len(columns.get("face corners", ())):
        (node,), (primitive,) = model.nodes, model.nodes[0].primitives
        dots = (meshes.Lod(np.arange(len(primitive.mesh.vertices), dtype=np.uint32)),)
        cloud = replace(primitive.mesh, lods=dots, topology=meshes.POINTS, has_normals="vertex nx" in columns)
        model = replace(model, nodes=(replace(node, primitives=(primitive._replace(mesh=cloud),)),))
    warning = f"the texture `{named}` is not beside the model, so it is drawn without"
    return replace(model, warnings=(warning,), sought=(named,)) if named and not texture else model


def _stl_corners(data: bytes) -> Array:
    count = int.from_bytes(data[80:84], "little")
    if len(data) != 84 + 50 * count and re.match(rb"(?is)\s*solid.{0,1000}?facet\s", data):
        if b"endsolid" not in data[-2000:].lower():
            raise ValueError("the file is cut short")
        return np.array(b" ".join(re.findall(rb"(?i)vertex\s+(\S+\s+\S+\s+\S+)", data)).split(), float).reshape(-1, 3)
    if len(data) < 84 + 50 * count:
        raise ValueError(f"the header claims {count:,} triangles, and the file has {len(data):,} bytes")
    return np.frombuffer(data, _FACET, count, 84)["corners"].reshape(-1, 3)


def _ply_columns(data: bytes) -> tuple[str, dict[str, Array]]:
    """The header, and each `ELEMENT PROPERTY`. A list's items are end to end, with their counts in `... lengths`."""
    if not data.startswith(b"ply") or not (end := re.search(rb"end_header[ \t]*(\r\n|\n|\r)", data)):
        raise ValueError("this has no PLY header")
    header, elements = data[: end.start()].decode(errors="replace"), []
    for words in map(str.split, header.splitlines()):
        if words[:1] == ["element"]:
            elements.append((words[1], int(words[2]), list[_Property]()))
        elif words[:1] == ["property"]:
            name = "corners" if words[-1] in ("vertex_indices", "vertex_index") else words[-1]
            elements[-1][2].append(_Property(name, _CODES[words[-2]], _CODES[words[2]] if words[1] == "list" else ""))
    body, order, at, columns = data[end.end() :], ">" if "binary_big_endian" in header else "<", 0, dict[str, Array]()
    if is_text := bool(re.search(r"(?m)^format\s+ascii", header)):
        body = np.array(body.split(), "<f8").tobytes()
    for element, count, declared in elements:
        if not 0 <= count * max(len(declared), 1) <= len(body) - at:
            raise ValueError(f"the header claims {count:,} of `{element}`, more than the file holds")
        stored = [_Property(each.name, "d", each.length_code and "d") for each in declared] if is_text else declared
        try:
            found, at = _ply_element(body, at, count, stored, order) if count and declared else ({}, at)
        except (struct.error, ValueError, OverflowError):
            raise ValueError(f"the file is damaged or cut short among its {count:,} of `{element}`") from None
        found |= {each.name: found[each.name].astype(each.code) for each in declared if found}
        columns |= {f"{element} {name}": column for name, column in found.items()}
    return header, columns


def _ply_element(
    body: bytes, at: int, count: int, properties: list[_Property], order: str
) -> tuple[dict[str, Array], int]:
    steps = [
        (each.length_code and struct.Struct(order + each.length_code), struct.calcsize(each.code))
        for each in properties
    ]
    size = sum(item for _, item in steps)
    if not any(length for length, _ in steps):
        rows = np.frombuffer(body, [(each.name, order + each.code) for each in properties], count, at)
        return {each.name: rows[each.name] for each in properties}, at + count * size
    spans = []
    for _ in range(count):
        for length, item in steps:
            items, at = (int(length.unpack_from(body, at)[0]), at + length.size) if length else (1, at)
            spans += [at, items]
            at += items * item
    table, found = np.reshape(spans, (count, -1, 2)), {}
    if at > len(body) or table.min() < 0:
        raise ValueError("the file is cut short")
    for each, (starts, lengths), (_, item) in zip(properties, table.transpose(1, 2, 0), steps, strict=True):
        places = (starts - item * (lengths.cumsum() - lengths)).repeat(lengths) + item * np.arange(lengths.sum())
        found[each.name] = np.ndarray(len(body) - item + 1, order + each.code, body, strides=1)[places]
        found[f"{each.name} lengths"] = lengths
    return found, at


def _ply_mesh(columns: dict[str, Array]) -> ImportedMesh:
    def rows(element: str, *spellings: str) -> Any:
        found = ([columns.get(f"{element} {name}") for name in each.split()] for each in spellings)
        return next((np.column_stack(each) for each in found if all(part is not None for part in each)), None)  # type: ignore[arg-type]

    if (positions := rows("vertex", "x y z")) is None:
        raise ValueError("it has no vertices")
    vertices = columns.get("face corners", np.zeros(0)).astype(np.int64)
    if len(vertices) and not 0 <= vertices.min() <= vertices.max() < len(positions):
        raise ValueError(f"a face has the vertex {vertices.max()}, and there are {len(positions)}")
    lengths = columns.get("face corners lengths", vertices)
    corners, faces = triangulated(positions[vertices].astype(float), lengths.cumsum() - lengths, lengths)
    picked = vertices[corners.ravel()] if len(vertices) else np.arange(len(positions))
    given = {
        "positions": positions,
        "normals": rows("vertex", "nx ny nz"),
        "colors": rows("vertex", "red green blue", "r g b"),
    }
    given["uvs"] = rows("vertex", "s t", "u v", "texture_u texture_v")
    own = {name: column[picked] for name, column in given.items() if column is not None}
    if len(columns.get("face texcoord", ())) == 2 * len(vertices) > 0:
        own["uvs"] = columns["face texcoord"].reshape(-1, 2)[corners.ravel()]
    if "colors" not in own and (colors := rows("face", "red green blue")) is not None:
        own["colors"] = colors[faces.repeat(3)]
    if "colors" in own:
        full = (
            np.iinfo(own["colors"].dtype).max
            if own["colors"].dtype.kind == "u"
            else 255
            if own["colors"].max() > 1
            else 1
        )
        own["colors"] = srgb_to_linear(own["colors"].clip(0) / full)
    if "uvs" in own:
        own["uvs"] = own["uvs"] * (1, -1) + (0, 1)
    if "normals" not in own or not own["normals"].any():
        own["normals"] = _smoothed(own["positions"].astype(float)) if len(vertices) else np.zeros((len(picked), 3))
    firsts, indices = meshes.same_rows(*own.values())
    color, indices = _WHITE if "colors" in own else _GREY, indices if len(vertices) else np.zeros(3, np.int64)
    return ImportedMesh(
        indices=indices, name="mesh0", color=color, **{name: each[firsts] for name, each in own.items()}
    )


def _smoothed(corners: Array) -> Array:
    """For each corner of some triangles, the mean normal of the faces that meet there, or its own at a crease."""
    a, b, c = corners.reshape(-1, 3, 3).swapaxes(0, 1)
    own, places = np.cross(b - a, c - a).repeat(3, axis=0), meshes.same_rows(corners)[1]
    means, own = normalized(np.column_stack([np.bincount(places, part) for part in own.T]))[places], normalized(own)
    is_creased = np.bincount(places, ((means * own).sum(axis=1) < _CREASE) & own.any(axis=1))[places] > 0
    return np.where(is_creased[:, None], own, means)
