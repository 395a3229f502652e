"""Turns a scene of ufbx's into glTF: its nodes and clips. Only a process that runs apart may import this."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import ufbx  # type: ignore[import-untyped]

from cinder.assets.fbx_held import Held
from cinder.assets.fbx_materials import FbxMaterials
from cinder.assets.fbx_meshes import FbxMeshes, channels_of
from cinder.assets.glb_writer import GlbWriter
from cinder.core.arrays import Array
from cinder.core.math3d import decompose

_LEAST_MEMORY, _MEMORY_A_BYTE = 2**28, 400  # a header that claims more than any file of its size holds is refused
_BAKED = {"translation": "translation_keys", "rotation": "rotation_keys", "scale": "scale_keys"}


def convert_fbx(data: bytes) -> bytes:
    """Blender scales its roots to centimetres, and other programs their vertices. Whichever it was is undone, so
    that a thing which a game hangs from a joint keeps its size."""
    options = {
        "file_format": ufbx.FileFormat.FBX,
        "target_axes": ufbx.axes_right_handed_y_up,
        "target_unit_meters": 1.0,
        "geometry_transform_handling": ufbx.GeometryTransformHandling.MODIFY_GEOMETRY,
        "inherit_mode_handling": ufbx.InheritModeHandling.HELPER_NODES,
        "pivot_handling": ufbx.PivotHandling.ADJUST_TO_PIVOT,
        "use_blender_pbr_material": True,
        "clean_skin_weights": True,
    }
    scene = _loaded(data, space_conversion=ufbx.SpaceConversion.MODIFY_GEOMETRY, **options)
    scale = np.median([abs(node.local_transform.scale.x) for node in scene.root_node.children] or 1) or 1
    if abs(math.log(scale * scene.metadata.geometry_scale)) < abs(math.log(scale)):
        scene = _loaded(data, space_conversion=ufbx.SpaceConversion.ADJUST_TRANSFORMS, **options)
    return _converted(scene, is_obj=False)


def convert_obj(data: bytes, libraries: bytes) -> bytes:
    more = {"obj_mtl_data": libraries} if libraries else {}
    return _converted(_loaded(data, file_format=ufbx.FileFormat.OBJ, **more), is_obj=True)


def _loaded(data: bytes, **options: Any) -> Any:
    limit: Any = {"memory_limit": _LEAST_MEMORY + _MEMORY_A_BYTE * len(data)}
    scene = ufbx.load_memory(
        data,
        generate_missing_normals=True,
        normalize_normals=True,
        index_error_handling=ufbx.IndexErrorHandling.ABORT_LOADING,
        temp_allocator=limit,
        result_allocator=limit,
        **options,
    )
    return Held(scene)


def _converted(scene: Any, *, is_obj: bool) -> bytes:
    glb, root = GlbWriter(), scene.root_node
    has_root = root.local_transform != ufbx.identity_transform or root.mesh is not None
    nodes = [node for node in scene.nodes if has_root or not node.is_root]
    numbers = {node.typed_id: number for number, node in enumerate(nodes)}
    meshes = FbxMeshes(glb, FbxMaterials(glb, is_obj=is_obj), numbers)
    bound = _bind_pose(scene)
    for node in nodes:
        own = dict(zip(_BAKED, bound.get(node.typed_id, node.local_transform), strict=True))
        own |= {"name": node.name, "children": [numbers[each.typed_id] for each in node.children]}
        glb.add("nodes", own | {"extras": _properties(node)} | (meshes.of(node) if _is_drawn(node) else {}))
    if len(scene.lights):
        glb.warn("the lights of an FBX file are not read; export it as glTF to keep them")
    stacks = [*scene.anim_stacks]
    names = [stack.name.rpartition("|")[2] for stack in stacks]  # Blender writes `OBJECT|ACTION`
    for stack, name in zip(stacks, names, strict=True):
        _add_clip(glb, scene, stack, name if names.count(name) == 1 else stack.name, numbers, bound)
    return glb.finished()


def _bind_pose(scene: Any) -> dict[int, list[Any]]:
    """The joints' transforms in which skins are as they were modelled. The file has whatever frame was showing."""
    wanted: dict[int, Array] = {}
    for node in (each for each in scene.nodes if each.mesh):
        for cluster in (each for skin in node.mesh.skin_deformers for each in skin.clusters if each.bone_node):
            to_bone = _matrix(cluster.geometry_to_bone)
            wanted.setdefault(cluster.bone_node.typed_id, _matrix(node.geometry_to_world) @ np.linalg.pinv(to_bone))
    worlds, found = dict[int, Array](), {}
    for node in scene.nodes if wanted else ():  # parents come first
        above = worlds[node.parent.typed_id] if node.parent else np.eye(4)
        own = worlds[node.typed_id] = wanted.get(node.typed_id, above @ _matrix(node.node_to_parent))
        if node.typed_id in wanted:
            found[node.typed_id] = [part.tolist() for part in decompose(np.linalg.pinv(above) @ own)]
    return found


def _matrix(columns: Any) -> Array:
    return np.vstack([np.transpose(columns), (0, 0, 0, 1)])


def _is_drawn(node: Any) -> bool:
    """Of a group of levels of detail only the first is, since Cinder makes its own."""
    is_coarser = node.parent and node.parent.attrib_type == ufbx.ElementType.LOD_GROUP
    return bool(node.mesh and node.visible and not (is_coarser and node.parent.children[0].typed_id != node.typed_id))


def _properties(node: Any) -> dict[str, Any]:
    found = {}
    for each in (each for each in node.props.props if each.flags & ufbx.PropFlags.USER_DEFINED):
        plain = {
            "STRING": each.value_str,
            "BOOLEAN": bool(each.value_int),
            "INTEGER": each.value_int,
            "NUMBER": each.value_vec4.x,
        }
        found[each.name] = plain.get(ufbx.PropType(each.type).name, each.value_vec4[:3])
    return found


def _add_clip(
    glb: GlbWriter, scene: Any, stack: Any, name: str, numbers: dict[int, int], bound: Collection[int]
) -> None:
    """ufbx turns angles, pivots and curves into keys that can be joined by straight lines."""
    baked = Held(ufbx.bake_anim(scene.own, stack.anim.own, trim_start_time=True, resample_rate=60.0))
    clip: dict[str, Any] = {"name": name, "samplers": [], "channels": []}

    def add(node: int, path: str, times: Array, values: Array) -> None:
        if (times < 0).any():  # keys from before the take begins
            times, values = (each[max(np.searchsorted(times, 0, "right") - 1, 0) :] for each in (times, values))
        clip["channels"].append({"sampler": len(clip["samplers"]), "target": {"node": numbers[node], "path": path}})
        output = glb.accessor(values.ravel() if path == "weights" else values)
        clip["samplers"].append({"input": glb.accessor(times.clip(0)), "output": output})

    for node in (each for each in baked.nodes if each.typed_id in numbers):
        for path, keys in _BAKED.items():
            add(node.typed_id, path, *_columns(getattr(node, keys)))
    curves = {
        each.element_id: _columns(prop.keys)
        for each in baked.elements
        for prop in each.props
        if prop.name == "DeformPercent"
    }
    for node in filter(_is_drawn, scene.nodes) if curves else ():
        own = [
            curves.get(each.element_id, (np.zeros(1), np.full((1, 1), 100 * each.weight)))
            for each in channels_of(node.mesh)
        ]
        if any(each.element_id in curves for each in channels_of(node.mesh)):
            times = np.unique(np.concatenate([times for times, _ in own]))
            add(
                node.typed_id,
                "weights",
                times,
                np.column_stack([np.interp(times, at, values[:, 0]) / 100 for at, values in own]),
            )
    if clip["channels"]:
        for still in sorted({*bound} - {each.typed_id for each in baked.nodes}):
            for path, value in zip(_BAKED, scene.nodes[still].local_transform, strict=True):
                add(still, path, np.zeros(1), np.array([value]))
        glb.add("animations", clip)


def _columns(keys: Any) -> tuple[Array, Array]:
    rows = np.array([(key.time, *key.value) for key in keys.own])
    return rows[:, 0], rows[:, 1:]
