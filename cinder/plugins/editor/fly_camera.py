"""The camera of edit mode. It is no entity, so it is never saved."""

import math

import numpy as np
from imgui_bundle import imgui

from cinder.extend import INDEX, Array, CameraView, Rendering, math3d
from cinder.plugins.editor import projection
from cinder.plugins.editor.spelling import angles_of
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay.panel import Tools
from cinder.plugins.overlay.subsystem import DebugUi

WHOLE: Array = np.array([0.0, 0.0, 1.0, 1.0])
_ID = -1
_FOV, _NEAR = 55.0, 0.05
_DEGREES_A_PIXEL, _SHARE_A_NOTCH, _HURRY, _MARGIN = 0.25, 0.15, 4, 1.3
_KEYS = {"d": (1, 0, 0), "a": (-1, 0, 0), "e": (0, 1, 0), "q": (0, -1, 0), "s": (0, 0, 1), "w": (0, 0, -1)}
_RIGHT, _MIDDLE = 1, 2


class FlyCamera:
    def __init__(self, tools: Tools) -> None:
        self.position: Array | None = None
        self.angles = np.zeros(3)
        self.distance = 8.0
        """To what it turns round. It also sets the pace."""
        self.area = WHOLE
        """Left, top, right and bottom, as shares of the frame."""
        self.is_steered = False
        self._tools, self._editor = tools, tools.get(SceneEditor).editor
        self._exposure = 1.0

    @property
    def _basis(self) -> Array:
        return math3d.quat_to_matrix(math3d.quat_from_euler(self.angles))

    def follow_mode(self) -> None:
        """It starts where the game's camera last was."""
        rendering = self._tools.get(Rendering)
        if self._editor.is_editing and self.position is None and (camera := rendering.renderer.main_camera):
            self.position, self._exposure = camera.position.copy(), camera.exposure
            self.angles = np.array([*angles_of(math3d.quat_from_matrix(camera.rotation))[:2], 0])
            if not camera.position.any():  # left for the game's code to place, and probably in the floor
                self.angles[0] = -25
                self.position = self._basis[:, 2] * self.distance
        rendering.viewpoint = self._view if self._editor.is_editing and self.position is not None else None

    def _view(self, size: tuple[int, int]) -> CameraView:
        assert self.position is not None
        left, top, right, bottom = np.rint(np.reshape(self.area, (2, 2)) * size).astype(int).ravel().tolist()
        rect = (left, top, right - left, bottom - top) if right > left and bottom > top else (0, 0, *size)
        return CameraView(
            _ID, self.position.copy(), self._basis, rect, False, False, _FOV, 10, _NEAR, 1000, self._exposure
        )

    def ahead(self) -> Array:
        """A point in the middle of the picture."""
        camera = self._tools.get(Rendering).renderer.main_camera
        return camera.position - camera.rotation[:, 2] * self.distance if camera else np.zeros(3)

    def frame(self, id: int) -> None:
        """Stands back until the entity is all in view."""
        world = self._editor.world
        box = projection.box_round(world, self._tools.get(Rendering), id)
        centre = projection.matrix_of(world, id & INDEX)[:3, 3] if box is None else box.mean(axis=0)
        radius = 1.0 if box is None else max(float(np.linalg.norm(box[0] - centre)), 2 * _NEAR)
        if np.isfinite([*centre, radius]).all():
            self.distance = _MARGIN * radius / math.sin(math.radians(_FOV / 2))
            self.position = centre + self._basis[:, 2] * self.distance

    def steer(self, is_pointed_at: bool) -> None:
        io, down = imgui.get_io(), [imgui.is_mouse_down(button) for button in range(3)]
        orbiting, was_steered = down[0] and io.key_alt, self.is_steered
        starts = is_pointed_at and any(imgui.is_mouse_clicked(button) for button in range(3))
        self.is_steered = (was_steered or starts) and (orbiting or down[_RIGHT] or down[_MIDDLE])
        if self.position is None:
            return
        across, below = io.mouse_delta if self.is_steered and was_steered else (0, 0)
        if down[_MIDDLE]:
            metres_a_pixel = 2 * self.distance * math.tan(math.radians(_FOV / 2)) / io.display_size.y
            self.position += self._basis @ (-across, below, 0) * metres_a_pixel
        elif across or below:
            back = self._basis[:, 2]
            self.angles[:2] -= np.array([below, across]) * _DEGREES_A_PIXEL
            self.angles[0] = self.angles[0].clip(-89.9, 89.9)
            self.position += (self._basis[:, 2] - back) * self.distance * orbiting
        if self.is_steered and down[_RIGHT]:
            overlay = self._tools.get(DebugUi)
            way = np.sum([(0, 0, 0), *(way for key, way in _KEYS.items() if overlay.is_down(f"key.{key}"))], axis=0)
            self.position += self._basis @ way * self.distance * io.delta_time * (_HURRY if io.key_shift else 1)
        if is_pointed_at and io.mouse_wheel:
            nearer = float(np.clip(self.distance * (1 - _SHARE_A_NOTCH) ** io.mouse_wheel, 0.5, 1e5))
            self.position -= self._basis[:, 2] * ((self.distance - nearer) or io.mouse_wheel * _SHARE_A_NOTCH)
            self.distance = nearer
