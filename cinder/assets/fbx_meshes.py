"""Turns ufbx's meshes, skins and blend shapes into glTF's."""

from typing import Any

import numpy as np

from cinder.assets.fbx_materials import FbxMaterials
from cinder.assets.glb_writer import GlbWriter
from cinder.assets.mesh import same_rows
from cinder.assets.polygons import triangulated
from cinder.core.arrays import Array
from cinder.core.math3d import srgb_to_linear


def channels_of(mesh: Any) -> list[Any]:
    return [each for deformer in mesh.blend_deformers for each in deformer.channels if each.target_shape]


class FbxMeshes:
    def __init__(self, glb: GlbWriter, materials: FbxMaterials, numbers: dict[int, int]) -> None:
        """`numbers` has the glTF node for each of ufbx's."""
        self._glb, self._materials, self._numbers = glb, materials, numbers
        self._made: dict[tuple[int, ...], int | None] = {}

    def of(self, node: Any) -> dict[str, Any]:
        """The keys of its glTF node."""
        mesh, found = node.mesh, {}
        clusters = [each for skin in [*mesh.skin_deformers][:1] for each in skin.clusters if each.bone_node]
        if (key := (mesh.typed_id, *(each.typed_id for each in node.materials))) not in self._made:
            self._made[key] = self._mesh(mesh, [*node.materials], clusters) if mesh.num_triangles else None
        if clusters:  # a vertex with no weights follows the mesh's own node
            joints = [self._numbers[each.typed_id] for each in (*(each.bone_node for each in clusters), node)]
            binds = np.array([*(each.geometry_to_bone for each in clusters), node.geometry_to_node])
            columns = np.dstack([binds, np.tile((0, 0, 0, 1), (len(binds), 1))])
            found["skin"] = self._glb.add(
                "skins", {"joints": joints, "inverseBindMatrices": self._glb.accessor(columns)}
            )
        return {} if self._made[key] is None else found | {"mesh": self._made[key]}

    def _mesh(self, mesh: Any, materials: list[Any], clusters: list[Any]) -> int:
        glb, vertex_of, positions = self._glb, _whole(mesh.vertex_indices), _numbers(mesh.vertices)
        if not np.isfinite(positions).all():
            raise ValueError(f"the mesh `{mesh.name}` has a position that is not a finite number")
        triangles, faces = triangulated(positions[vertex_of], *_numbers(mesh.faces).astype(np.int64).T)
        of_corners = {"NORMAL": _by_corner(mesh.vertex_normal)}
        uv_sets = [*mesh.uv_sets][:2]
        for number, each in enumerate(uv_sets):
            of_corners[f"TEXCOORD_{number}"] = _by_corner(each.vertex_uv) * (1, -1) + (0, 1)
        colors = _by_corner(mesh.vertex_color)[:, :3] if mesh.vertex_color.exists else np.zeros(0)
        colors = colors / 255 if colors.max(initial=0) > 2 else colors  # as scanners write them
        of_vertices = {"POSITION": positions} | (_influences(clusters, len(positions)) if clusters else {})
        owners = _whole(mesh.face_material)[faces] if len(mesh.face_material) else np.zeros(len(faces), np.int64)
        channels, primitives, order = channels_of(mesh), [], np.argsort(owners, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
            material = materials[owners[rows[0]]] if owners[rows[0]] < len(materials) else None
            # Under a texture, they are mostly masks for some other engine's shader.
            is_colored = bool(colors.any()) and not (material and material.pbr.base_color.texture)
            own = of_corners | ({"COLOR_0": srgb_to_linear(colors.clip(0, 1))} if is_colored else {})
            corners = triangles[rows].ravel()
            firsts, indices = same_rows(vertex_of[corners], *(each[corners] for each in own.values()))
            corners = corners[firsts]
            columns = {name: each[corners] for name, each in own.items()}
            columns |= {name: each[vertex_of[corners]] for name, each in of_vertices.items()}
            primitives.append(
                {
                    "attributes": {name: glb.accessor(each) for name, each in columns.items()},
                    "indices": glb.accessor(indices),
                    "material": self._materials.of(material, [each.name for each in uv_sets], is_colored=is_colored),
                    "targets": [self._target(each, len(positions), vertex_of[corners]) for each in channels],
                }
            )
        return glb.add("meshes", {"primitives": primitives, "weights": [each.weight for each in channels]})

    def _target(self, channel: Any, count: int, vertices: Array) -> dict[str, int]:
        if len(channel.keyframes) > 1:
            self._glb.warn("a blend shape's in-between shapes are left out")
        shape, found = channel.target_shape, {}
        moved = _whole(shape.offset_vertices)
        for name, given in (("POSITION", shape.position_offsets), ("NORMAL", shape.normal_offsets)):
            if len(given) == len(moved) > 0:
                offsets = np.zeros((count, 3), np.float32)
                offsets[moved[moved < count]] = _numbers(given)[moved < count]
                found[name] = self._glb.accessor(offsets[vertices], sparse=True)
        return found


def _numbers(items: Any) -> Array:
    return np.array(memoryview(items.own))


def _whole(items: Any) -> Array:
    """Lists of integers offer no buffer."""
    return np.fromiter(items.own, np.int64, len(items))


def _by_corner(attribute: Any) -> Array:
    return np.asarray(_numbers(attribute.values).take(_whole(attribute.indices), axis=0, mode="clip"))


def _influences(clusters: list[Any], count: int) -> dict[str, Array]:
    """Each vertex's four heaviest joints."""
    vertices = np.concatenate([_whole(each.vertices) for each in clusters])
    shares = np.concatenate([_numbers(each.weights) if len(each.weights) else np.zeros(0) for each in clusters])
    owners = np.arange(len(clusters)).repeat([len(each.vertices) for each in clusters])
    order = np.lexsort((-shares, vertices))
    ranks = np.arange(len(order)) - np.searchsorted(vertices[order], vertices[order])
    is_kept = (ranks < 4) & (vertices[order] < count) & (shares[order] > 0)
    order, ranks = order[is_kept], ranks[is_kept]
    joints, weights = np.full((count, 4), len(clusters)), np.zeros((count, 4))
    joints[vertices[order], ranks], weights[vertices[order], ranks] = owners[order], shares[order]
    return {"JOINTS_0": joints, "WEIGHTS_0": weights}
