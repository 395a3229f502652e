"""Handles in the view that move, turn and scale the selection."""

from dataclasses import dataclass, replace

import numpy as np
from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo  # type: ignore[import-not-found,unused-ignore]

from cinder import Transform
from cinder.extend import INDEX, Array, CameraView, math3d
from cinder.plugins.editor import live, projection
from cinder.plugins.editor.spelling import angles_of
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay.panel import Tools

_OPERATIONS = {
    "position": (im_guizmo.OPERATION.translate, 0.25),
    "rotation": (im_guizmo.OPERATION.rotate, 15.0),
    "scale": (im_guizmo.OPERATION.scale, 0.25),
}
"""By the field that each changes, with the step that Ctrl snaps to."""
_PIXELS = 85
_DIGITS = 3
_FAR, _NUDGE = 1e4, 3e-4


@dataclass
class _Drag:
    """The handles have no scale, and so no shear. What they do is carried into the parent's space."""

    entity: int
    local: dict[str, Array]
    parent: Array
    start: Array
    matrix: Array
    is_cancelled: bool = False

    def value(self, field: str) -> Array:
        first, start, matrix = self.local[field].astype(np.float64), self.start, self.matrix
        if field == "rotation":
            axes = projection.turn_of(self.parent)
            turn = axes.T @ matrix[:3, :3] @ start[:3, :3].T @ axes
            return np.round(angles_of(math3d.quat_from_matrix(turn @ math3d.quat_to_matrix(first))), _DIGITS - 1)
        if field == "position":
            value = first + np.linalg.pinv(self.parent[:3, :3]) @ (matrix[:3, 3] - start[:3, 3])
            sizes = np.linalg.norm(self.parent[:3, :3], axis=0)
        else:
            value, sizes = first * np.linalg.norm(matrix[:3, :3], axis=0), 1 / np.abs(first).clip(1e-9, 1)
        steps = 10.0 ** (_DIGITS + np.floor(np.log10(sizes.clip(1))))  # about a millimetre in the world
        return np.where(np.abs(value - first) * steps < 0.5, first, np.rint(value * steps) / steps)


class Gizmo:
    def __init__(self, tools: Tools) -> None:
        self.field = "position"
        self.is_local = False
        self.is_pointed_at = False
        self._editor = tools.get(SceneEditor).editor
        self._drag: _Drag | None = None

    @property
    def is_dragged(self) -> bool:
        return self._drag is not None

    def rest(self) -> None:
        self._drag, self.is_pointed_at = None, False
        im_guizmo.enable(False)  # which ends its drag

    def draw(self, camera: CameraView, density: float) -> None:
        editor, world, id = self._editor, self._editor.world, self._editor.selected
        if not id or Transform not in world.entity(id) or (self._drag and self._drag.entity != id):
            self.rest()
            return
        drag = self._drag or self._grip(id)
        if drag is None:
            return
        im_guizmo.begin_frame()
        im_guizmo.enable(True)
        im_guizmo.set_rect(*(side / density for side in camera.rect))
        im_guizmo.set_orthographic(camera.orthographic)
        im_guizmo.set_gizmo_size_clip_space(2 * _PIXELS * density / max(camera.rect[2:]))
        im_guizmo.allow_axis_flip(False)
        _style()
        (operation, step), matrix = _OPERATIONS[self.field], _packed(drag.matrix)
        mode = im_guizmo.MODE.local if self.is_local else im_guizmo.MODE.world
        snap = im_guizmo.Matrix3([step] * 3) if imgui.get_io().key_ctrl else None
        im_guizmo.manipulate(
            _packed(_view(camera, drag.start[:3, 3])), _packed(_projection(camera)), operation, mode, matrix, None, snap
        )
        self.is_pointed_at = im_guizmo.is_over()
        self._drag = drag if im_guizmo.is_using() else None
        if self._drag and imgui.is_key_pressed(imgui.Key.escape):
            drag.is_cancelled = True
            editor.cancel()
        moved = np.array(matrix.values, np.float64).reshape(4, 4).T
        if self._drag and not drag.is_cancelled and not np.allclose(moved, drag.matrix, rtol=0, atol=1e-5):
            drag.matrix = moved
            with editor.telling():
                editor.preview(id, Transform, self.field, drag.value(self.field))

    def _grip(self, id: int) -> _Drag | None:
        world = self._editor.world
        parent, own = (
            projection.matrix_of(world, index) for index in (world.hierarchy.parents[id & INDEX], id & INDEX)
        )
        if not np.isfinite(own).all():
            return None
        local = live.read(world, id, Transform)
        axes = projection.turn_of(parent) @ math3d.quat_to_matrix(local["rotation"].astype(np.float64))
        own[:3, :3] = axes * (np.sign(np.linalg.det(axes)), 1, 1)
        own = own.astype(np.float32).astype(np.float64)
        return _Drag(id, local, parent, own, own)


def _packed(matrix: Array) -> im_guizmo.Matrix16:
    return im_guizmo.Matrix16(matrix.T.ravel().tolist())


def _view(camera: CameraView, centre: Array) -> Array:
    """Off by under a pixel: ImGuizmo finds no handle when the eye is exactly in one of the gizmo's planes."""
    return replace(camera, position=camera.position + _NUDGE * np.linalg.norm(centre - camera.position)).view_matrix


def _projection(camera: CameraView) -> Array:
    """In OpenGL's convention, since ImGuizmo cannot cast a ray through a far plane at infinity."""
    (width, height), near = camera.half_extent, max(camera.near, 0.05)
    far = max(camera.far, 2 * near) if camera.orthographic else near * _FAR
    matrix = np.diag([1 / width, 1 / height, -2 / (far - near), 1])
    matrix[2, 3] = -(far + near) / (far - near)
    if not camera.orthographic:
        matrix[2:, 2:] = (matrix[2, 3], -2 * far * near / (far - near)), (-1, 0)
    return matrix


def _style() -> None:
    style = im_guizmo.get_style()
    style.rotation_line_thickness, style.hatched_axis_line_thickness = 3, 0
